"""Which barcode a box should wear, and how often the printed labels name their box.

Every frame is full size, and is read by the station's own reader and filing rules.

    python -m tests.benchmarks.labels choose [--boxes 30]
    python -m tests.benchmarks.labels printed [--boxes 600]
    python -m tests.benchmarks.labels speed
"""

import argparse
import time
from collections import Counter
from datetime import datetime
from itertools import islice

from rig.labels.pages import arrange
from rig.labels.proof import render_strips
from rig.labels.sheet import labels_pdf
from rig.labels.strip import BoxLabel, barcode, lay_out, strip_sizes
from rig.protocol.aarhus import SPECIES
from rig.protocol.filing import Roster, file_photo
from rig.protocol.payload import MAX_BOX, encode_payload
from rig.protocol.settings import Settings
from rig.simulator.chance import chance
from rig.simulator.frame import photograph_wearing
from rig.simulator.scene import Scene, Shot, Tray
from rig.simulator.strips import Sticker, print_strip
from rig.vision.checks.inspection import inspect_photo

SETTINGS = Settings()
STUDY = "4821"
PX_PER_MM = 10.5
# Symbology, module in mm, quiet zone in modules. The QR code is the largest that fits the rim.
CANDIDATES = (
    ("Code128", 0.4, 10),
    ("Code128", 0.5, 10),
    ("Code128", 0.6, 10),
    ("Code128", 0.8, 10),
    ("Code39", 0.5, 10),
    ("QRCode", 12.5 / 21, 4),
)
# Leaves over the rim, and blur in px. A photo is refused for blur from a little under 3 px.
CONDITIONS = ((25, 0), (100, 0), (25, 2.7), (25, 4))


def some_labels(count, purpose):
    numbers = chance("labels", purpose).choice(MAX_BOX, count, replace=False) + 1
    return [BoxLabel(int(n), SPECIES[n % len(SPECIES)].english) for n in numbers]


def outcome(label, worn, leaves, blur_px):
    random = chance("scene", label.number)
    tray = Tray(label.number, label.species, age_days=random.uniform(2, 21))
    scene = Scene(
        tray, label.number, random.uniform(0, 360), leaves_over_rim=leaves, blur_px=blur_px
    )
    photo = photograph_wearing(worn, scene, Shot(datetime(2027, 3, 1)), SETTINGS)
    box = file_photo(inspect_photo(photo, SETTINGS), Roster(range(MAX_BOX + 1), STUDY)).box
    return "missed" if box is None else "read" if box == label.number else "wrong"


def choose(boxes):
    print("label, repeats on a box, then boxes read (wrong) with leaves/blur:", CONDITIONS)
    for symbology, module_mm, quiet in CANDIDATES:
        tallies = [Counter() for _ in CONDITIONS]
        for label in some_labels(boxes, "choose"):
            code = barcode(encode_payload(STUDY, label.number), symbology, module_mm)
            strips = [
                lay_out(size, code, quiet * module_mm, label, STUDY)
                for size in strip_sizes(SETTINGS.box)
            ] * 2
            worn = [print_strip(strip, PX_PER_MM) for strip in strips]
            for tally, condition in zip(tallies, CONDITIONS, strict=True):
                tally[outcome(label, worn, *condition)] += 1
        repeats = sum(len(strip.barcode_lefts_mm) for strip in strips)
        cells = "  ".join(f"{tally['read']:3}/{boxes} ({tally['wrong']})" for tally in tallies)
        print(f"{symbology:8}{module_mm:.2f} mm  {repeats:2}  {cells}", flush=True)


def printed_outcomes(boxes):
    labels = some_labels(boxes, "printed")
    pdf = labels_pdf(labels, STUDY, "", SETTINGS.box, "a4")
    strips = render_strips(pdf, arrange(labels, STUDY, SETTINGS.box, "a4"), PX_PER_MM)
    for label in labels:
        cut = [Sticker(pixels, PX_PER_MM) for _, pixels in islice(strips, 4)]
        yield label, outcome(label, [cut[0], cut[2], cut[1], cut[3]], leaves=25, blur_px=0)


def printed(boxes):
    tally = Counter()
    for label, result in printed_outcomes(boxes):
        tally[result] += 1
        if result != "read":
            print(result, label, flush=True)
    print(f"{tally['read']} of {boxes} read ({tally['read'] / boxes:.2%}), {tally['wrong']} wrong")


def speed():
    for boxes in (56, 560):
        labels = some_labels(boxes, "speed")
        start = time.process_time()
        pdf = labels_pdf(labels, STUDY, "", SETTINGS.box, "a4")
        print(f"{boxes} boxes: {time.process_time() - start:.2f} s of CPU, {len(pdf) // 1000} kB")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("measure", choices=["choose", "printed", "speed"])
    parser.add_argument("--boxes", type=int)
    arguments = parser.parse_args()
    if arguments.measure == "choose":
        choose(arguments.boxes or 30)
    elif arguments.measure == "printed":
        printed(arguments.boxes or 600)
    else:
        speed()


if __name__ == "__main__":
    main()

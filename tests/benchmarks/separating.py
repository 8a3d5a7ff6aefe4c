"""How well plants are kept apart: simulated, composed from real crops, and in a real series.

python -m tests.benchmarks.separating DATA [--seed N] [--shrink N] [--plantcv PYTHON] [--out DIR]

DATA holds seedlings/, seedling-sizes.csv and tray-series/. PYTHON is that of an environment with
PlantCV. Overlays of the real series go to DIR.
"""

import argparse
import hashlib
import json
import os
import subprocess
import tempfile
import time
from collections import Counter
from datetime import datetime
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from rig.analysis.pipeline.cache import MeasurementCache
from rig.analysis.pipeline.inputs import cache_of, read_snapshot
from rig.analysis.pipeline.jobs import DayJob, PhotoJob, Recipe
from rig.analysis.pipeline.worker import Worker
from rig.analysis.plants.days import Tracked
from rig.analysis.plants.rows import measure_box
from rig.api import Study
from rig.base.child import ONE_THREAD
from rig.protocol.settings import Settings
from rig.protocol.settings_checks import changed_settings
from rig.simulator.forms import FORMS
from rig.simulator.frame import truth
from rig.study.creation import create_study
from rig.study.folder import StudyFolder
from rig.study.intake.importing import Import
from rig.study.photos.captures import list_captures
from rig.study.plans.file import PlannedBox
from rig.vision.plants.registration import Move
from rig.vision.plants.segmenter import DEFAULT_SEGMENTER
from tests.analysis.composed import LAST_RADIUS_MM, composed_series
from tests.analysis.series import START, handled, photo_of
from tests.benchmarks.tracking import DAYS, series

COMPOSED = ("Charlock", "Cleavers", "Fat Hen", "Maize", "Small-flowered Cranesbill", "Sugar beet")
WITHIN, OPEN_COVER = 0.15, 0.5
TRAY_PX_PER_MM = 1.65  # by its pots
HUES = np.array(
    [(255, 0, 0), (0, 255, 0), (0, 90, 255), (255, 255, 0), (255, 0, 255), (0, 255, 255)]
)


def simulated_series(species, seed, settings):
    for moment in series(1, species, seed, 1):
        with handled(moment):
            ids = truth(moment.scene, settings).plant_ids
        yield photo_of(moment, settings), ids


def numbers_of(photo, shape):
    numbers = np.zeros(shape, np.uint16)
    for plant in photo.plants:
        numbers[plant.shape.window][plant.shape.mask] = plant.measurement.plant
    return numbers


def crossed(numbers, ids):
    """The pixels that each number holds of each true plant."""
    held = np.zeros((int(numbers.max()) + 1, int(ids.max()) + 1), int)
    either = np.nonzero(numbers | ids)
    np.add.at(held, (numbers[either], ids[either]), 1)
    return held


def judged(held, first):
    """For each true plant: the number that holds most of it, its area's error, and whether right.

    `first` gathers the number that each had when it was first told apart.
    """
    for true in np.flatnonzero(held[:, 1:].any(axis=0)) + 1:
        number = int(held[1:, true].argmax()) + 1 if held[1:, true].any() else 0
        if number and held[number, 1:].argmax() + 1 == true and number not in first.values():
            first.setdefault(true, number)
        error = abs(held[number].sum() / held[:, true].sum() - 1) if number else 1
        yield number, error, first.get(true) == number and error <= WITHIN


def kept_series(folder, species, frames, settings):
    """A study of the frames, through real intake, beside their truths. It is made only once."""
    if not folder.exists():
        (making := folder.with_suffix(".part")).mkdir(parents=True)
        for day, (jpeg, ids) in zip(DAYS, frames, strict=True):
            (making / f"{day:02}.jpg").write_bytes(jpeg)
            cv2.imwrite(str(making / f"{day:02}.png"), ids)
        plan = [PlannedBox(1, species)]
        with create_study(making / "study", settings, plan, practice=True) as study:
            list(Import(study, sorted(making.glob("*.jpg"))).run())
        making.rename(folder)


def measured_series(folder):
    """Each photo with its file and truth, and the CPU time of following one."""
    with StudyFolder(folder / "study") as study:
        if unfiled := [photo.id for photo in list_captures(study) if photo.box is None]:
            Study(study).file(unfiled, box=1)  # leaves hide their labels
        snapshot, worker = read_snapshot(study), Worker(study.root, cache_of(study))
        (box,), segmented = snapshot.boxes, snapshot.cache.segmented()
        for job in (job for job in box.jobs if job.key not in segmented):
            worker.segment(job)
        snapshot.cache.keep_box(1, Tracked([], {}))
        start = time.process_time()
        tracked = worker.follow(1, box.days, {})
        seconds = (time.process_time() - start) / len(box.days)
    photos = measure_box(box, tracked, snapshot.calibrations).photos
    files = [folder / f"{(photo.capture.session - START.date()).days:02}.jpg" for photo in photos]
    truths = (cv2.imread(str(file.with_suffix(".png")), cv2.IMREAD_UNCHANGED) for file in files)
    return list(zip(photos, files, truths, strict=True)), seconds


def tally(photos, soil_mm2):
    """Keys that end in "_found" judge only the true plant pixels that segmentation found."""
    counts, first = {"open": Counter(), "dense": Counter(), "last": Counter()}, {}
    for photo, _, ids in photos:
        rows, numbers = {row.plant: row for row in photo.rows}, numbers_of(photo, ids.shape)
        held = crossed(numbers, ids)
        plants = list(judged(held, first))
        held[0] = held[:, 0] = 0
        found = list(judged(held, first))
        right, right_found = ({n for n, _, good in each if good} for each in (plants, found))
        cropped = {n for n, _, _ in plants if n and rows[n].apart and not rows[n].withheld}
        sure = {row.plant for row in photo.rows if row.sure}
        day = Counter(
            plants=len(plants),
            plants_found=len(found),
            right=len(right),
            right_found=len(right_found),
            error=sum(min(error, 1) for _, error, _ in plants),
            crops=len(cropped),
            sure=len(sure),
            wrong=len(sure - right),
            wrong_found=len(sure - right_found),
        )
        if np.count_nonzero(ids) / photo.scale.px_per_mm**2 <= OPEN_COVER * soil_mm2:
            counts["open"] += day
            counts["last"] = day
        else:
            counts["dense"] += day
    return counts


def by_plantcv(python, photos, folder):
    """It gets our masks, laid over each other as it cannot, and a region on each true plant."""
    shape, to_first = photos[0][2].shape, Move(*photos[0][0].pose).back
    left, top, *size = cv2.boundingRect((photos[0][2] > 0).view(np.uint8))
    margin = round(LAST_RADIUS_MM * 1.2 * photos[0][0].scale.px_per_mm)  # it gets only that part
    to_part = to_first.then(Move(1, complex(margin - left, margin - top)))
    size, truths = [side + 2 * margin for side in size], []
    for index, (photo, file, ids) in enumerate(photos):
        matrix = Move(*photo.pose).then(to_part).matrix
        mask = (numbers_of(photo, shape) > 0) * np.uint8(255)
        picture, mask, ids = (
            cv2.warpAffine(each, matrix, size, flags=cv2.INTER_NEAREST)
            for each in (cv2.imread(str(file)), mask, ids)
        )
        cv2.imwrite(str(folder / f"picture-{index:02}.png"), picture)
        cv2.imwrite(str(folder / f"mask-{index:02}.png"), mask)
        truths.append(ids)
    radius = round(7 * photos[0][0].scale.px_per_mm)
    middles = [np.argwhere(truths[0] == true).mean(axis=0) for true in np.unique(truths[0])[1:]]
    regions = json.dumps([(round(x), round(y), radius) for y, x in middles])
    peer = [python, "-P", Path(__file__).with_name("plantcv_series.py"), folder, regions]
    seconds = float(subprocess.check_output(peer, env=os.environ | ONE_THREAD))
    labels, first = np.load(folder / "labels.npy"), {}
    held = (crossed(labels[..., n], ids) for n, ids in enumerate(truths))
    plants = [plant for each in held for plant in judged(each, first)]
    right, error = sum(each[2] for each in plants), sum(min(each[1], 1) for each in plants)
    return Counter(plants=len(plants), right=right, error=error), seconds / len(photos)


def real_series(data, out):
    """The tray stands still. Each plant of the first photo is followed to the last."""
    settings = changed_settings(Settings(), {"box": {"never_moves": True}}, "benchmark")
    recipe, jobs = Recipe(settings, DEFAULT_SEGMENTER), []
    for index, file in enumerate(sorted((data / "tray-series/images").iterdir())):
        sha256 = hashlib.sha256(file.read_bytes()).hexdigest()
        taken_at = datetime.strptime(file.stem[5:], "%Y-%m-%d-%H-%M")
        jobs.append(
            DayJob(PhotoJob(str(file), sha256, TRAY_PX_PER_MM, None, recipe), index, taken_at)
        )
    with tempfile.TemporaryDirectory() as folder:
        tracked = Worker(data, MeasurementCache(Path(folder, "cache.db"))).follow(1, jobs, {})
    for index, (job, day) in enumerate(zip(jobs, tracked.days, strict=True)):
        overlay = np.array(Image.open(job.photo.path)) // 2
        for seen, shape in zip(day.plants, tracked.shapes[index].found.plants, strict=True):
            overlay[shape.window][shape.mask] = HUES[seen.identity.number % len(HUES)]
            cv2.putText(
                overlay, str(seen.identity.number), np.int32(shape.centroid), 0, 0.8, (255,) * 3, 2
            )
        if out:
            out.mkdir(exist_ok=True)
            Image.fromarray(overlay).save(out / f"{Path(job.photo.path).stem}.png")
    large = [{s.identity.number for s in day.plants if s.area_px > 300} for day in tracked.days]
    always, ever = set.intersection(*large), set.union(*large)
    print(f"Real series: plants {always} in all {len(large)} photos, of {ever}")


def report(name, counts):
    def share(part, key, of="plants"):
        return f"{100 * counts[part][key] / counts[part][of]:5.1f}" if counts[part][of] else "    -"

    sparse, dense = counts["open"], counts["dense"]
    as_found = share("open", "right_found", "plants_found")
    print(
        f"{name:36} right {share('open', 'right')} % of {sparse['plants']:4} "
        f"(last {share('last', 'right')}, as found {as_found})  "
        f"crops {share('open', 'crops')} % (last {share('last', 'crops')})  "
        f"sure but wrong {sparse['wrong']}/{sparse['sure']} (as found {sparse['wrong_found']})  "
        "denser: right "
        f"{share('dense', 'right')} % of {dense['plants']}, {dense['wrong']}/{dense['sure']}",
        flush=True,
    )


def compare(who, counts, seconds):
    right, error = (counts[key] / counts["plants"] for key in ("right", "error"))
    print(f"  {who:8} right {right:.1%}, mean error {error:.1%}, {seconds:.3f} s a photo")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=83)
    parser.add_argument("--shrink", type=int, default=1, help="divide the frame's sides by this")
    parser.add_argument("--only", nargs="+", default=[""], help="series with these in their name")
    parser.add_argument("--plantcv", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder for the series, to use them again")
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    size = {"image_width_px": 5184 // options.shrink, "image_height_px": 3456 // options.shrink}
    settings = changed_settings(Settings(), {"optics": size}, "benchmark")

    def wanted(name):
        return any(part in name for part in options.only)

    if wanted("real"):
        real_series(options.data, options.out)
    makers = {
        "composed": (
            COMPOSED,
            lambda s: composed_series(options.data, s, options.seed, settings, DAYS),
        ),
        "simulated": (FORMS, lambda s: simulated_series(s, options.seed + len(s), settings)),
    }
    for kind, (names, make) in makers.items():
        total, times = {"open": Counter(), "dense": Counter(), "last": Counter()}, []
        for species in (name for name in names if wanted(f"{kind} {name}")):
            with tempfile.TemporaryDirectory() as scratch:
                name = f"{kind} {species} {options.seed} {options.shrink}"
                folder = Path(options.keep or scratch, name)
                kept_series(folder, species, make(species), settings)
                photos, seconds = measured_series(folder)
                report(f"{kind} {species}", counts := tally(photos, settings.box.soil_mm2))
                if options.plantcv and kind == "composed":
                    compare("ours", counts["open"] + counts["dense"], seconds)
                    compare("PlantCV", *by_plantcv(options.plantcv, photos, Path(scratch)))
            total, times = {part: total[part] + counts[part] for part in total}, [*times, seconds]
        if times:
            report(f"All {kind}, {np.mean(times):.3f} s a photo", total)


if __name__ == "__main__":
    main()

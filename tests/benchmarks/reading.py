"""How often simulated full-size frames get the right box and verdict.

python -m tests.benchmarks.reading [FRAMES] [SEED]
"""

import random
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from rig.protocol.aarhus import PLAN
from rig.protocol.facts import PhotoFacts
from rig.protocol.filing import Roster, file_photo
from rig.protocol.picture_checks import picture_problems
from rig.protocol.problems import Effect
from rig.protocol.settings import Settings
from rig.simulator.frame import photograph
from rig.simulator.scene import Scene, Shot, Tray
from rig.simulator.view import corners, rim_view, soil_view
from rig.vision.checks.inspection import inspect_photo

SETTINGS = Settings()


def good_scene(dice: random.Random) -> Scene:
    """Any species, label kind and day of a series, up to 20° askew either way round."""
    box = dice.choice(list(PLAN))
    schedule = SETTINGS.schedule
    age = dice.choice([None, *range(schedule.start_after_days + schedule.series_days + 1)])
    label = dice.choice(["aarhus", "coded", "code128", "qr"])
    return Scene(
        Tray(box, PLAN[box].english, age, label, seed=dice.getrandbits(30)),
        placement=dice.getrandbits(30),
        angle_deg=dice.uniform(-20, 20) + dice.choice([0, 180]),
        scale=dice.uniform(0.96, 1.05),
    )


def jpeg_of(scene: Scene) -> bytes:
    return photograph(scene, Shot(datetime(2027, 3, 1, 9)), SETTINGS)


def judge(data: bytes) -> tuple[PhotoFacts, int | None, set[str]]:
    """The facts, the box, and the codes of the problems that keep a photo from being accepted."""
    facts = inspect_photo(data, SETTINGS)
    filing = file_photo(facts, Roster(range(10_000)))  # any misread number would be filed
    problems = (*filing.problems, *picture_problems(facts, SETTINGS.picture))
    return facts, filing.box, {p.code for p in problems if p.effect != Effect.WARNS}


def pushed_out(scene: Scene, dice: random.Random) -> Scene:
    """With 2 to 150 mm of soil beyond one edge of the frame."""
    box = SETTINGS.box
    view = soil_view(scene, SETTINGS)
    soil = corners(*box.soil_mm) * view.turn
    out, sign, aside = 2 * 75 ** dice.random(), dice.choice([-1, 1]), dice.uniform(-60, 60)
    x = view.width_px / 2 / view.px_per_mm - soil.real.max() + out
    y = view.height_px / 2 / view.px_per_mm - soil.imag.max() + out
    return replace(scene, offset_mm=dice.choice([(sign * x, aside), (aside, sign * y)]))


FAULTS: dict[str, Callable[[Scene, random.Random], Scene]] = {
    "blurred": lambda scene, dice: replace(scene, blur_px=dice.choice([4, 4, 4, 6, 10, 25])),
    "too_dark": lambda scene, _: replace(scene, exposure_stops=-1.5),
    "too_bright": lambda scene, _: replace(scene, exposure_stops=1.5),
    "no_box": lambda scene, _: replace(scene, tray=None),
    "cut_off": pushed_out,
    "two_boxes": lambda scene, _: replace(scene, stray_label=scene.tray.number % len(PLAN) + 1),
}


def naming(frames: int, dice: random.Random) -> None:
    outcomes = Counter()
    for _ in range(frames):
        angle, leaves = dice.uniform(0, 360), dice.randint(0, 25)
        scene = replace(good_scene(dice), angle_deg=angle, leaves_over_rim=leaves)
        _, box, _ = judge(jpeg_of(scene))
        outcomes["named" if box == scene.tray.number else "wrong" if box else "unfiled"] += 1
        if box != scene.tray.number:
            print(f"  read as {box}: {scene}")
    named, wrong = outcomes["named"], outcomes["wrong"]
    print(f"any angle, up to 25 leaves: {named} of {frames} named, {wrong} wrongly")


def accepting(frames: int, dice: random.Random) -> None:
    accepted, errors = 0, []
    for _ in range(frames):
        scene = good_scene(dice)
        facts, box, problems = judge(jpeg_of(scene))
        if box == scene.tray.number and not problems:
            accepted += 1
        else:
            print(f"  {problems}: {scene}")
        if facts.box and facts.box.rim_px_per_mm:
            true_scale = rim_view(soil_view(scene, SETTINGS), SETTINGS).px_per_mm
            errors.append(abs(facts.box.rim_px_per_mm / true_scale - 1))
    print(f"good: {accepted} of {frames} accepted")
    print(f"scale: measured in {len(errors)}, largest error {max(errors, default=0):.2%}")


def refusing(frames: int, dice: random.Random) -> None:
    for code, spoil in FAULTS.items():
        refused = 0
        for _ in range(frames):
            scene = spoil(good_scene(dice), dice)
            _, _, problems = judge(jpeg_of(scene))
            refused += code in problems
            if code not in problems:
                print(f"  {problems}: {scene}")
        print(f"{code}: {refused} of {frames} refused as such")


def main() -> None:
    frames = int(sys.argv[1]) if len(sys.argv) > 1 else 500
    dice = random.Random(sys.argv[2] if len(sys.argv) > 2 else "1")
    naming(frames, dice)
    accepting(max(1, frames * 3 // 5), dice)
    refusing(max(1, frames // 10), dice)


if __name__ == "__main__":
    main()

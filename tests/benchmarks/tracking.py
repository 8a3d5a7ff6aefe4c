"""Scale, area and identity on simulated three-week studies at full size, through real intake.

python -m tests.benchmarks.tracking [--seed N] [--species NAME ...] [--photos FOLDER] [--slips]
"""

import argparse
import resource
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from rig.analysis.calibration import calibrate
from rig.analysis.measurements import measure_study
from rig.protocol.settings import Settings
from rig.simulator.scene import Scene, Target, Tray
from rig.study.corrections.history import Author
from rig.study.creation import create_study
from rig.study.plans.file import aarhus_plan
from tests.analysis.series import Moment, Score, photo_of, score, take_in

DAYS = (0, 2, 4, 7, 9, 11, 14, 16, 18, 21)
FIRST_AGE_DAYS = 2
THINNED_ON, THINNED = 7, 3


def series(box: int, species: str, seed: int, scale: float) -> list[Moment]:
    random = np.random.default_rng([seed, box])
    pulled = tuple(random.choice(np.arange(1, 26), THINNED, replace=False).tolist())
    return [
        Moment(
            day,
            Scene(
                Tray(box, species, day + FIRST_AGE_DAYS, seed=seed), 100 * seed + day, scale=scale
            ),
            pulled if day >= THINNED_ON else (),
        )
        for day in DAYS
    ]


def cpu_s() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def report(name: str, found: Score) -> None:
    errors = 100 * np.abs(found.area_errors or [np.nan])
    print(
        f"{name:26} registered {found.registered}/{found.photos}"
        f"  identity {found.kept}/{found.lone} ({found.kept / max(1, found.lone):.1%})"
        f"  sure but wrong {found.sure_but_wrong}/{found.sure}"
        f"  area within 3 % {(errors <= 3).sum()}/{len(found.area_errors)}"
        f" (median {np.median(errors):.2f} %, worst {errors.max():.1f} %)"
        f"  count off by {np.abs(found.count_errors).mean():.2f}",
        flush=True,
    )


def main() -> None:
    plan = aarhus_plan()
    boxes = {box.species: box.number for box in plan}
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=71)
    parser.add_argument("--species", nargs="+", choices=boxes, default=list(boxes))
    parser.add_argument("--photos", type=Path, help="keep the rendered photos here")
    parser.add_argument("--slips", action="store_true", help="list every miss")
    options = parser.parse_args()
    seed, settings = options.seed, Settings()
    scale = float(np.random.default_rng(seed).uniform(1.02, 1.06))
    with (
        tempfile.TemporaryDirectory() as folder,
        create_study(Path(folder, "study"), settings, plan, practice=True) as study,
    ):
        for target in (Target(10, False, 0.96), Target(tilt_deg=0.8), Target()):
            scene = Scene(Tray(1, age_days=None), seed, scale=scale, target=target)
            (file := Path(folder, "target.jpg")).write_bytes(photo_of(Moment(0, scene), settings))
            made = calibrate(study, Author("benchmark"), file, bar_mm=200 * target.print_scale)
            error = made.px_per_mm / (scale * settings.optics.px_per_mm) - 1
            print(f"scale {scale:.4f} of nominal, {target}: off by {error:+.3%}")
        wanted = [m for name in options.species for m in series(boxes[name], name, seed, scale)]
        moments = take_in(study, wanted, options.photos or Path(folder, "photos"))
        for run in ("first", "second"):
            start = cpu_s()
            photos = len(measure_study(study).boxes)
            print(f"{run} run: {photos} of {len(wanted)} photos in {cpu_s() - start:.2f} s of CPU")
        total = Score()
        for name in options.species:
            report(name, found := score(study, moments, [boxes[name]]))
            total = replace(total, **{k: v + getattr(total, k) for k, v in vars(found).items()})
        report("All", total)
        for what, row in total.slips if options.slips else ():
            print(what, row and (row.box, str(row.day), row.plant, row.doubt, row.area_mm2))


if __name__ == "__main__":
    main()

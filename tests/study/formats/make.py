"""Packs a small study of today's format, with a row in every table, and what it must read as.

python -m tests.study.formats.make
"""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic_core import to_jsonable_python

from rig.analysis.dismissing import dismiss_plant
from rig.analysis.editing import edit_plants
from rig.analysis.plants.gestures import Gesture, Tool
from rig.release.export import export_study
from rig.release.versions.frozen import list_versions
from rig.simulator.frame import photograph
from rig.simulator.scene import Scene, Shot, Tray
from rig.study.corrections.history import Author, list_history
from rig.study.corrections.labels import refile_box
from rig.study.corrections.notes import add_note, list_notes
from rig.study.corrections.photos import file_photos
from rig.study.db.migrations import revisions
from rig.study.db.models import Calibration, Dismissal, LabelledPixel, Origin, ScheduleRules
from rig.study.intake.inspector import Inspector
from rig.study.intake.live import LiveShot, take_in
from rig.study.photos.calibrations import add_calibration, list_calibrations
from rig.study.photos.captures import list_captures
from rig.study.photos.dating import record_camera_clock
from rig.study.plans.file import PlannedBox
from rig.study.schedule.agenda import read_agenda
from rig.study.schedule.sessions import list_sessions, set_operator
from tests.kit import MONDAY, TravellingClock, make_study
from tests.release.reading import cited

FOLDER = Path(__file__).parent
READ_AT = MONDAY + timedelta(days=10)


def reading(study):
    study.clock.wait_until(READ_AT)
    lists = (
        list_captures,
        list_sessions,
        list_history,
        list_notes,
        list_calibrations,
        list_versions,
    )
    found = {read.__name__.removeprefix("list_"): read(study) for read in lists}
    return to_jsonable_python(
        found
        | {"boxes": read_agenda(study).boxes, "settings": study.settings, "id": study.identity}
    )


def fill(study, inspector):
    author, today = Author("Technician", "a reason"), study.today()
    set_operator(study, author.who)
    record_camera_clock(study, "000000000001", MONDAY.replace(tzinfo=None))
    for box, label in ((1, "aarhus"), (2, "none")):
        scene = Scene(Tray(box, label=label), angle_deg=0)
        data = photograph(scene, Shot(MONDAY.replace(tzinfo=None)), study.settings)
        files = [("a.jpg", data), ("a.cr2", b"raw")]
        take_in(study, inspector, LiveShot(files, MONDAY, Origin.PEDAL, study.settings), True)
    file_photos(study, author, [2], 2)
    refile_box(study, author, 1, 2, both_ways=True)
    add_note(study, author, "Fuglegræs", box=1, plant_count=20)
    scales = dict.fromkeys(("px_per_mm", "nominal_px_per_mm", "thin_lens_px_per_mm"), 1.8)
    target = {"long_side_px": 864, "focal_length_mm": 50, "height_mm": 0, "bar_mm": 200}
    photo = {"taken_on": today, "photo": "target.jpg", "sha256": "0" * 64}
    add_calibration(study, author, Calibration(first_day=today, **scales, **target, **photo))
    export_study(study, study.root.parent / "release", cited(), version="1.0", author=author)
    edit_plants(study, author, 1, Gesture(Tool.CONFIRM, plant=2))
    dismiss_plant(study, author, 1, 1, Dismissal.STRAY_WEED)
    with study.write() as db:
        db.add(LabelledPixel(capture_id=1, x=1, y=1, red=9, green=99, blue=9, plant=True))
        db.merge(ScheduleRules(first_day=today, rules=study.settings.schedule.model_dump_json()))


def main():
    plan = [
        PlannedBox(n, "Charlock", sown_on=date(2026, 2, 20), extra={"soil": "sand"}) for n in (1, 2)
    ]
    frame = {"image_width_px": 864, "image_height_px": 576}
    with TemporaryDirectory() as scratch, closing(Inspector()) as inspector:
        root = Path(scratch, "study")
        with make_study(root, TravellingClock(), plan=plan, optics=frame) as study:
            fill(study, inspector)
            expected = reading(study)
        with closing(sqlite3.connect(root / "rig.db")) as db:
            for (table,) in db.execute(
                "SELECT name FROM sqlite_master WHERE type = 'table'"
            ).fetchall():
                assert db.execute(f'SELECT 1 FROM "{table}"').fetchone(), f"{table} has no row"
        for spare in ("derived", ".locks"):
            shutil.rmtree(root / spare)
        (root / "expected.json").write_text(json.dumps(expected, indent=1))
        shutil.make_archive(FOLDER / revisions()[-1], "zip", root)


if __name__ == "__main__":
    main()

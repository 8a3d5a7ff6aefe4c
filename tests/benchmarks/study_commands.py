"""The commands of the `study` benchmark. What each is given grows with the study."""

import csv
import json
import os
import shutil
import subprocess
import sys
import time

import typer

from rig.cli.main import app
from rig.study.settings_file import change_settings_file
from tests.benchmarks.cards import give_label_code
from tests.kit import RIG, ready_station

CITED = ("--title", "Benchmark", "--author", "Nobody", "--licence", "CC0")
ONE_CROP_IN = 25  # for the commands that learn species
# A small process in between, since a child's peak memory starts at its parent's.
STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
print(time.perf_counter() - start, peak, file=sys.stderr)
"""


class Commands:
    def __init__(self, work, note):
        self.work, self.note, self.timed = work, note, set()

    def __call__(self, line, *more, name=None):
        """Notes the seconds, and the peak memory of the largest process."""
        words = [*line.split(), *map(str, more)]
        study = "study" if (self.work / "study/rig.db").exists() else "."
        os.sync()  # or it would wait for what the one before it wrote
        done = subprocess.run(
            [sys.executable, "-c", STOPWATCH, *RIG, "-C", study, *words, "--json"],
            cwd=self.work,
            capture_output=True,
        )
        result = json.loads(done.stdout)
        assert not (isinstance(result, dict) and "error" in result), result
        self.note(f"rig {name or words[0]}", *map(float, done.stderr.split()[-2:]))
        self.timed.add(words[0])
        return result

    def until_ready(self, *line):
        start = time.perf_counter()
        with ready_station(*RIG, "-C", self.work / "study", *line):
            self.note(f"rig {line[0]}, until ready", time.perf_counter() - start)
        self.timed.add(line[0])


def time_commands(work, size, note):
    rig, boxes = Commands(work, note), f"1-{56 * size.times}"
    give_label_code(work / "study")
    rig("init study --practice --plan ../plan.csv --timezone UTC --anyway")
    change_settings_file(work / "study/rig.toml", {"optics": size.frame})
    captures = rig("import ../cards")
    print(f"{size.name}: {len(captures)} photos")
    rig("import ../cards", name="import, again")
    _look(rig)
    _correct(rig, boxes, photos=f"1-{len(captures)}")
    if unsettled := [photo["id"] for photo in captures if photo["state"] != "accepted"]:
        rig("exclude --why Unread", *unsettled, name="exclude")
    _keep_safe(rig)
    _measure(rig)
    _release(rig, work)
    _identify(rig, work)
    rig.until_ready("serve", "--camera", "sim")
    rig.until_ready("demo", "--no-browser")
    assert rig.timed == set(typer.main.get_command(app).commands), "Time every command."


def _look(rig):
    for line in (
        *("status", "boxes", "due", "captures", "review", "optics", "days-off", "calendar a.ics"),
        *(
            "labels labels.pdf",
            "target target.pdf",
            "plan ../plan.csv --anyway",
            "doctor --camera sim",
        ),
        *("operator Nobody", "close --why Benchmark", "sessions"),
    ):
        rig(line)


def _correct(rig, boxes, photos):
    for line in (
        f"mark lost {boxes}",
        f"species Oat {boxes}",
        f"redate {photos} --taken-at 2026-10-01",
        "refile 21 37 --both-ways",
        "file 1 --box 29",
        "choose 1",
        "baseline 1",
    ):
        rig(line)
        rig("undo", name="undo, of redating every photo" if "redate" in line else None)
    rig("relabelled 21")
    for command in ("exclude", "restore", "confirm"):
        rig(f"{command} {photos} --why Benchmark", name=f"{command}, of every photo")
    for line in ("accept 1 --why Benchmark", "note Benchmark --box 1", "notes", "history"):
        rig(line)


def _keep_safe(rig):
    rig("verify")
    rig("backup backup")
    rig("backup backup", name="backup, again")
    rig("restore-database --from backup")


def _measure(rig):
    one_session = sorted(rig.work.parent.glob("cards/2*"))[6]
    rig("scan", one_session, name="scan, of one session")
    rig("segment --out masks", one_session, name="segment, of one session")
    rig("calibrate target.jpg")
    rig("calibrations")
    rig("measure")
    plant = rig("measure", name="measure, again")[-1]
    rig("distrust", plant["capture"])
    withheld = [
        day["capture"]
        for day in rig("measure --boxes --withheld", name="measure --boxes")
        if day["withheld"]
    ]
    rig("trust", *{plant["capture"], *withheld})  # or they would stop the exports
    rig("use-method exg")
    rig("undo")
    rig("growth --chart growth.pdf")
    rig("plant", plant["capture"], plant["plant"], "weed")
    rig("outlines --box 1 --out outlines", name="outlines --out, of one box")
    rig("outlines --from outlines", name="outlines --from, of one box")


def _release(rig, work):
    rig("export trays --parts fullimages", name="export --parts fullimages")
    shutil.rmtree(work / "trays")
    print(rig("export 1.0 --version 1.0", *CITED, name="export --version")["crops"], "crops")
    rig("verify 1.0", name="verify RELEASE")
    assert rig("score 1.0/tables/plants.csv --release 1.0")["f1"] == 1
    rig("exchange 21 37")
    rig("export 1.1 --version 1.1 --zip", name="export, the next version, zipped")
    shutil.rmtree(work / "1.1")
    rig("releases")
    print("The audit suspects boxes", [each["box"] for each in rig("audit")["boxes"]])


def _identify(rig, work):
    with (work / "1.0/tables/plants.csv").open(encoding="utf-8") as crops:
        rows = [
            (f"1.0/Nonsegmented/{row['file']}", row["species"]) for row in csv.DictReader(crops)
        ]
    with (work / "crops.csv").open("w", encoding="utf-8") as file:
        csv.writer(file).writerows([("file", "species"), *rows[::ONE_CROP_IN]])
    for line in ("train --out model", "identify --model model", "benchmark"):
        rig(f"{line} crops.csv --cache features")
    shutil.rmtree(work / "1.0")

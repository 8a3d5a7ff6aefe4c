"""SIGKILLs at seeded moments inside capture, import, correction, backup and export.

Each victim is forked from this process, which has every import done. A kill counts only if the
victim had begun its work and not finished it.
"""

import argparse
import os
import random
import select
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter, defaultdict
from contextlib import closing
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import cv2
from sqlmodel import select as query

from rig.base import child
from rig.protocol.state import State
from rig.release.export import export_study
from rig.simulator.frame import photograph
from rig.simulator.scene import Scene, Shot, Tray
from rig.station.restart import resume
from rig.study.corrections.history import Author
from rig.study.corrections.photos import exclude_photos, file_photos, restore_photos
from rig.study.corrections.undo import undo
from rig.study.db.models import Capture, HistoryEntry, RawFile
from rig.study.folder import StudyFolder
from rig.study.intake.importing import Import
from rig.study.intake.inspector import Inspector
from rig.study.locks import exclusively
from rig.study.photos.captures import list_captures
from rig.study.safety.backup import back_up
from rig.study.safety.snapshots import snapshot_if_due
from rig.study.safety.verify import verify
from tests import warm
from tests.durability.bench import TINY, bench_on, sha256, tiny_study

JOBS = ("import", "capture", "correction", "backup", "export")
KILLS_IN_A_STUDY = 50
GONE_WITHIN_S = 30


def start_holding(descriptor, command, **options):
    """Every helper of a victim holds its pipe, so the pipe's end shows that all are gone."""
    return warm.start_child(command, **options | {"pass_fds": [*options["pass_fds"], descriptor]})


def run_victim(work, kill_after_s):
    """Returns what it acknowledged, and how long it worked, or None if it was killed first."""
    reading, writing = os.pipe()
    ending, alive = os.pipe()  # its helpers do not get this one, so it ends with the victim alone
    if (pid := os.fork()) == 0:
        try:
            child.subprocess.Popen = partial(start_holding, writing)
            work(lambda word: os.write(writing, f"{word}\n".encode()))
            os.write(writing, b"done\n")
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    os.close(writing)
    os.close(alive)
    with os.fdopen(reading, "rb", buffering=0) as report:
        assert report.readline() == b"begun\n", "the victim failed before its work"
        begun = time.monotonic()
        select.select([ending], [], [], kill_after_s)
        os.close(ending)
        worked_s = time.monotonic() - begun
        os.kill(pid, signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        assert code in (0, -signal.SIGKILL), "the victim failed"
        said = b""
        while True:
            assert select.select([report], [], [], GONE_WITHIN_S)[0], "an orphan lives on"
            if not (more := report.read(65536)):
                break
            said += more
    words = said.decode().split()
    return [word for word in words if word != "done"], worked_s if "done" in words else None


class Trial:
    """One study, all that was promised about it, and the five jobs."""

    def __init__(self, folder, body, inspector, chance, tally):
        self.folder, self.body, self.inspector = folder, body, inspector
        self.chance, self.tally = chance, tally
        self.root, self.backup, self.card = folder / "study", folder / "backup", folder / "card"
        self.card.mkdir(parents=True)
        tiny_study(self.root).close()
        self.truth, self.photos, self.raws, self.entries = {}, set(), set(), set()
        self.backed_up = None
        self.port = body.within(60).port()

    def run(self, job, kill_after_s):
        seed = self.chance.getrandbits(32)
        if job == "import":
            self.fill_card()

        def work(say):
            with StudyFolder(self.root) as study:
                getattr(self, f"do_{job}")(study, say, random.Random(seed))

        acknowledged, worked_s = run_victim(work, kill_after_s)
        self.truth |= self.body.within(60).shots()
        if job in ("capture", "import"):
            self.photos.update(acknowledged)
            self.raws.update(acknowledged if job == "import" else ())
        elif job == "correction":
            self.entries.update(map(int, acknowledged))
        self.tally[job]["acknowledged"] += len(acknowledged)
        self.tally[job]["left work half done"] += self.half_done(job)
        with StudyFolder(self.root) as study:
            with exclusively(study.root, "station"):
                resume(study, self.inspector)
            captures = self.check_study(study)
        if job == "backup":
            self.check_backup(captures, bool(acknowledged))
        elif job == "export":
            self.check_export(captures, bool(acknowledged))
        return worked_s

    def fill_card(self):
        """Four new shots with their RAW files, beside the last four."""
        for old in sorted(self.card.iterdir())[:-8]:
            old.unlink()
        for _ in range(4):
            box, number = self.chance.randint(1, 56), len(self.truth)
            shot = Shot(datetime(2026, 3, 2, 9) + timedelta(hours=number))
            jpeg = photograph(Scene(Tray(box), number), shot, TINY)
            (self.card / f"IMG_{number:05}.JPG").write_bytes(jpeg)
            (self.card / f"IMG_{number:05}.CR2").write_bytes(b"raw" + jpeg[-50_000:])
            self.truth[sha256(jpeg)] = box

    def do_capture(self, study, say, chance):
        with bench_on(study, SimpleNamespace(port=lambda: self.port)) as bench:
            told = [bench.ready().outcome]

            def acknowledge(view):
                if view.outcome not in told and view.outcome.capture:
                    say(view.outcome.capture.sha256)
                told.append(view.outcome)

            say("begun")
            bench.station.panel.watch(acknowledge)
            for _ in range(4):
                bench.ready()
                bench.press()

    def do_import(self, study, say, chance):
        say("begun")
        for result in Import(study, [self.card]).run():
            assert result.capture, result
            if result.source.is_relative_to(self.card):
                say(result.capture.sha256)

    def do_correction(self, study, say, chance):
        ids, author = [capture.id for capture in list_captures(study)], Author("kills", "a trial")
        say("begun")
        for _ in range(3):
            some = chance.sample(ids, min(len(ids), 3))
            for correct in (
                lambda some=some: exclude_photos(study, author, some),
                lambda some=some: restore_photos(study, author, some),
                lambda some=some: file_photos(study, author, some, chance.randint(1, 56)),
                lambda: undo(study, author),
            ):
                if entry := correct():
                    say(entry.id)
            snapshot_if_due(study)

    def do_backup(self, study, say, chance):
        say("begun")
        assert not back_up(study, self.backup).damaged
        say("backup")

    def do_export(self, study, say, chance):
        say("begun")
        export_study(study, self.folder / "release")
        say("release")

    def half_done(self, job):
        """Whether the kill left something for the next run to finish or clear away."""
        if job in ("capture", "import"):
            with StudyFolder(self.root) as study:
                return bool(verify(study).flaws)
        if job == "backup" and (self.backup / "rig.toml").exists():
            with StudyFolder(self.backup) as copy:
                if len(list(copy.photos.glob("*/*"))) > verify(copy).files:
                    return True
        place = {"correction": self.root / "snapshots", "backup": self.backup}.get(job)
        return any(place.rglob(".*.part") if place else self.folder.glob(".*.part"))

    def check_study(self, study):
        assert not (flaws := verify(study).flaws), flaws
        with study.read() as db:
            captures = db.exec(query(Capture)).all()
            history = db.exec(query(HistoryEntry).order_by(HistoryEntry.id)).all()
            with_raw = set(db.exec(query(RawFile.capture_id)))
        hashes = sorted(capture.sha256 for capture in captures)
        assert self.photos <= set(hashes), "an acknowledged photo is lost"
        assert self.raws <= {c.sha256 for c in captures if c.id in with_raw}, "a RAW file is lost"
        assert self.entries <= {entry.id for entry in history}, "an acknowledged correction is lost"
        assert len(list(study.photos.glob("*/*.jpg"))) == len(set(hashes)), "a photo is doubled"
        # Each photo is under the box that was photographed, or where the history has put it.
        expected = {c.id: {"box": self.truth[c.sha256], "excluded": False} for c in captures}
        for change in (change for entry in history for change in entry.changes):
            expected[change["key"]] |= change["after"]
        for capture in captures:
            wanted = expected[capture.id]
            assert (capture.box, capture.excluded) == (wanted["box"], wanted["excluded"]), capture
        return captures

    def check_backup(self, captures, acknowledged):
        held = None
        if (self.backup / "rig.toml").exists():
            with StudyFolder(self.backup) as copy:
                assert not (flaws := verify(copy).flaws), flaws
                held = {(c.sha256, c.box, c.state) for c in list_captures(copy)}
        whole = {(c.sha256, c.box, c.state) for c in captures}
        assert held == whole or (held == self.backed_up and not acknowledged), "half a backup"
        self.backed_up = held

    def check_export(self, captures, acknowledged):
        release = self.folder / "release"
        if acknowledged or release.exists():
            found = {sha256(path.read_bytes()) for path in release.glob("Fullimages/*/*.jpg")}
            accepted = {c.sha256 for c in captures if c.state is State.ACCEPTED}
            assert found == accepted and any(release.rglob("*.xlsx")), "half a release"
            shutil.rmtree(release)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance, started = random.Random(options.seed), time.monotonic()
    tally, span_s = defaultdict(Counter), {}
    cv2.setNumThreads(0)  # a pool of threads would not survive a fork
    body = child.Child("tests.durability.bench:Conveyor", env={"PYTHONPATH": sys.path[0]})
    body.start()
    with (
        warm.serving(),
        tempfile.TemporaryDirectory() as folder,
        closing(body),
        closing(Inspector()) as inspector,
    ):
        inspector.warm_up()
        for number in range(options.kills):
            if number % KILLS_IN_A_STUDY == 0:
                shutil.rmtree(Path(folder, "trial"), ignore_errors=True)
                trial = Trial(Path(folder, "trial"), body, inspector, chance, tally)
                for job in JOBS:  # once to the end, to time it
                    span_s[job] = trial.run(job, 60)
                shutil.rmtree(trial.backup)
                shutil.rmtree(trial.root / "snapshots")  # so that a first backup is killed too
                trial.backed_up = None
            job = JOBS[number % len(JOBS)]
            while worked_s := trial.run(job, chance.uniform(0, span_s[job])):
                span_s[job] = worked_s  # it finished first, so that one does not count
            span_s[job] *= 1.2  # the study grows, and kills must reach the end of the work too
            tally[job]["kills"] += 1
    for job in JOBS:
        print(f"{job:11}", ", ".join(f"{n} {what}" for what, n in sorted(tally[job].items())))
    print(
        f"{options.kills} kills in {time.monotonic() - started:.0f} s: nothing acknowledged was "
        "lost, doubled or misfiled; no half backup or release; no orphan; verify clean."
    )


if __name__ == "__main__":
    main()

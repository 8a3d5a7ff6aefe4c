"""Checking a rig on which no station runs, and proving its camera with one shot."""

import json
import platform
import time
from collections.abc import Mapping
from contextlib import closing, nullcontext
from dataclasses import asdict, dataclass
from http.client import HTTPConnection, HTTPException
from importlib.metadata import version
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from urllib.parse import urlsplit

from pydantic import TypeAdapter

from rig import __version__
from rig.base.durable import write_durably
from rig.base.errors import BadInput, RigError
from rig.devices import pedal, scanner
from rig.devices.camera.client import Camera
from rig.protocol.facts import PhotoFacts
from rig.protocol.settings import Settings
from rig.protocol.verdict import judge
from rig.station.health import Check, Finding, Health, study_or_finding
from rig.station.running import Devices, claimed_camera
from rig.station.watching import check_folder, watched_folder
from rig.study.creation import create_study
from rig.study.folder import StudyFolder
from rig.study.intake.inspector import Inspector
from rig.study.intake.record import roster_at
from rig.study.locks import LOCK_FOLDER, exclusively
from rig.study.plans.file import aarhus_plan
from rig.study.storage_faults import writing_to_disk

REPORT_FOLDER = "reports"
LOG_LINES = 10_000
LIBRARIES = ("gphoto2", "pyzbar", "zxing-cpp", "pillow", "exifread", "pyserial")


@dataclass(frozen=True)
class Diagnosis:
    findings: list[Finding]
    report: Path | None = None


def examine_folder(root: Path, devices: Devices, *, shoot: bool = False) -> Diagnosis:
    """As `examine_rig`. A study that does not open is one more finding."""
    study = study_or_finding(root)
    if isinstance(study, StudyFolder):
        with study:
            return examine_rig(study, devices, shoot=shoot)
    with (
        exclusively(root, "station"),
        TemporaryDirectory() as spare,
        create_study(Path(spare), Settings(), aarhus_plan(), practice=True) as stand_in,
    ):
        findings = examine_rig(stand_in, devices).findings
    return Diagnosis([study, *(f for f in findings if f.part not in ("disk", "clock"))])


def examine_rig(study: StudyFolder, devices: Devices, *, shoot: bool = False) -> Diagnosis:
    """Raises AlreadyRunning if a station has the camera; ask that station instead."""
    health, folder = Health(study), devices.folder
    if folder and shoot:
        raise BadInput("A watched folder cannot take a test photo. Judge one with `rig scan`.")
    with (
        claimed_camera(study, devices.camera) as (port, _),
        NamedTemporaryFile(prefix="rig-camera-") if shoot else nullcontext() as log,
        closing(
            Camera(
                "usb" if folder else port,
                study.settings.camera,
                log=Path(log.name) if log else None,
            )
        ) as camera,
        closing(Inspector()) as inspector,
    ):
        inspector.warm_up()
        if folder:
            check_folder(health, watched_folder(study, folder))
        else:
            health.check_camera(camera)
        health.check_computer(inspector)
        for part, device, check_port in (
            ("pedal", devices.pedal, pedal.check_port),
            ("scanner", devices.scanner, scanner.check_port),
        ):
            if device:
                with health.checking(part) as check:
                    check.problems += filter(None, [check_port(device)])
                    check.detail = device
        if not log:
            return Diagnosis(health.findings())
        stem = study.root / REPORT_FOLDER / f"doctor-{study.clock.now():%Y%m%dT%H%M%SZ}"
        seen: dict[str, object] = {}
        if health.camera_status:
            with health.checking("test shot") as check:
                seen = _test_shot(study, camera, inspector, stem, check)
        evidence = {
            "shot": seen,
            "release": camera.release.value,
            "widgets": camera.panel and asdict(camera.panel),
            "log": _both_ends(log.read().decode("latin-1").splitlines()),
        }
    return Diagnosis(health.findings(), _write_report(study, health, evidence, stem))


def _both_ends(lines: list[str]) -> list[str]:
    """The start tells what the body can do, and the end what went wrong."""
    if (left_out := len(lines) - 2 * LOG_LINES) <= 0:
        return lines
    return [*lines[:LOG_LINES], f"({left_out} lines left out)", *lines[-LOG_LINES:]]


def _test_shot(
    study: StudyFolder, camera: Camera, inspector: Inspector, stem: Path, check: Check
) -> dict[str, object]:
    """The photo lies beside the report, and never enters the study."""
    settings, photo = study.settings, stem.with_suffix(".jpg")
    time.sleep(settings.camera.delay_s)
    started = study.clock.monotonic()
    files = camera.shoot()
    shot_s = study.clock.monotonic() - started
    with writing_to_disk():
        write_durably(photo, files[0].data)
    sight = inspector.look(photo, settings)
    with study.read() as db:
        filing = judge(sight, settings, roster_at(db, study.clock.now()))
    check.problems += filing.problems
    check.detail = f"box {filing.box or 'not read'}, {shot_s:.1f} s from release to last byte"
    return {
        "files": {file.name: len(file.data) for file in files},
        "shot_s": round(shot_s, 3),
        "facts": asdict(sight) if isinstance(sight, PhotoFacts) else None,
    }


def _write_report(
    study: StudyFolder, health: Health, evidence: Mapping[str, object], stem: Path
) -> Path:
    report = {
        "seedling-rig": __version__,
        "system": f"{platform.platform()}, Python {platform.python_version()}",
        "libraries": {name: version(name) for name in LIBRARIES},
        "settings": study.settings.model_dump(include={"camera", "optics", "picture"}),
        "camera": health.camera_status and asdict(health.camera_status),
        "findings": [asdict(finding) for finding in health.findings()],
        **evidence,
    }
    path = stem.with_suffix(".json")
    with writing_to_disk():
        write_durably(path, json.dumps(report, indent=2, default=str).encode())
    return path


ADDRESS_FILE = "address"
ANSWER_S = 10


def leave_address(root: Path, url: str) -> None:
    """Only for the holder of the station's lock; the file means nothing once that is free."""
    (root / LOCK_FOLDER / ADDRESS_FILE).write_text(url)


def ask_for_findings(root: Path) -> list[Finding]:
    try:
        link = HTTPConnection(
            urlsplit((root / LOCK_FOLDER / ADDRESS_FILE).read_text()).netloc, timeout=ANSWER_S
        )
        link.request("GET", "/api/doctor")
        return TypeAdapter(list[Finding]).validate_json(link.getresponse().read())
    except (OSError, ValueError, HTTPException) as error:
        raise RigError(
            "A station has this study, and does not answer. Wait a moment, or restart it."
        ) from error

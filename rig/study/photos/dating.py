"""When a photo was taken, where the computer did not see it happen."""

from datetime import UTC, date, datetime, timedelta

from sqlmodel import Session, col, func, select

from rig.base.errors import BadInput
from rig.protocol.days import from_local
from rig.protocol.facts import Exif
from rig.protocol.problems import Problem, warns
from rig.study.db.models import Box, Capture, ClockReading, DatedBy
from rig.study.folder import StudyFolder

# A camera that lost its clock restarts in 2000 or earlier; the 600D came out in 2011.
EARLIEST_PLAUSIBLE = datetime(2011, 1, 2, tzinfo=UTC)
FUTURE_ALLOWANCE = timedelta(hours=14)  # a camera left in another time zone
READING_HOLDS_FOR = timedelta(days=60)
READING_PRECISION = timedelta(seconds=3)


def check_plausible(moment: datetime, now: datetime) -> datetime:
    if not EARLIEST_PLAUSIBLE <= moment <= now + FUTURE_ALLOWANCE:
        when = "in the future" if moment > now else f"before {EARLIEST_PLAUSIBLE.year}"
        raise BadInput(f"The date {moment:%Y-%m-%d} is {when}.")
    return moment


def before_sowing(db: Session, box: int | None, day: date) -> str | None:
    """The two days in words, if nothing of this box or this study could have been seen on `day`."""
    if sown_on := None if box is None else db.get_one(Box, box).sown_on:
        return f"{day}, before box {box} was sown on {sown_on}" if day < sown_on else None
    first = db.exec(select(func.min(Box.sown_on))).one()
    return f"{day}, before the first sowing on {first}" if first and day < first else None


def date_by_exif(study: StudyFolder, exif: Exif) -> tuple[datetime, DatedBy]:
    """Raises BadInput if the photo has no date, or one that cannot be true."""
    camera_time = exif.camera_time
    if camera_time is None or not 1900 < camera_time.year < 9000:
        raise BadInput("It carries no date.")
    if reading := _nearest_reading(study, exif.serial, camera_time):
        moment = reading.true_time + (camera_time - reading.camera_time)
        dated_by = DatedBy.CORRECTED_EXIF
    else:
        moment, dated_by = from_local(camera_time, study.settings.study), DatedBy.EXIF
    return check_plausible(moment, study.clock.now()), dated_by


def record_camera_clock(study: StudyFolder, serial: str, camera_time: datetime) -> None:
    """Keep a reading a day, and one whenever either clock has been set."""
    now = study.clock.now()
    if last := _nearest_reading(study, serial, camera_time):
        elapsed = camera_time - last.camera_time
        if abs(elapsed) < timedelta(1) and abs(now - last.true_time - elapsed) < READING_PRECISION:
            return
    with study.write() as db:
        db.add(ClockReading(serial=serial, camera_time=camera_time, true_time=now))


def clock_problems(study: StudyFolder) -> list[Problem]:
    """The computer's clock is wrong if it stands before something that it has itself recorded."""
    newest = select(Capture.taken_at).filter_by(dated_by=DatedBy.COMPUTER)
    with study.read() as db:
        last_shot = db.exec(newest.order_by(col(Capture.taken_at).desc()).limit(1)).first()
    last = max(study.identity.created_at, last_shot or EARLIEST_PLAUSIBLE)
    now, zone = study.clock.now(), study.settings.study.zone
    if now >= last - timedelta(minutes=1):
        return []
    message = (
        f"The computer's clock says {now.astimezone(zone):%Y-%m-%d %H:%M}, before the study's last "
        f"record at {last.astimezone(zone):%Y-%m-%d %H:%M}. Set the clock, then redate the photos "
        "taken while it was wrong."
    )
    return [warns("clock_behind", message)]


def _nearest_reading(
    study: StudyFolder, serial: str | None, camera_time: datetime
) -> ClockReading | None:
    close = col(ClockReading.camera_time).between(
        camera_time - READING_HOLDS_FOR, camera_time + READING_HOLDS_FOR
    )
    with study.read() as db:
        readings = db.exec(select(ClockReading).where(ClockReading.serial == serial, close)).all()
    return min(readings, key=lambda r: (abs(r.camera_time - camera_time), -r.id), default=None)

"""What an importer says of an archive's files: a manifest, a pattern in their names, or one box."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from pathlib import Path, PureWindowsPath

from rig.base.dates import Order, parse_date, proven_order
from rig.base.errors import BadInput
from rig.base.tables import TableRow, read_file, read_table
from rig.protocol.numbers import parse_boxes
from rig.study.db.models import DatedBy
from rig.study.plans.file import HEADINGS as PLAN_HEADINGS
from rig.study.plans.file import MAX_ERRORS_SHOWN

HEADINGS = {
    "file": ("filename", "file name", "path", "file path", "photo", "image", "fil", "filnavn"),
    "box": PLAN_HEADINGS["box"],
    "taken_at": ("taken", "taken on", "date", "datetime", "date and time", "timestamp", "dato"),
    "time": ("time of day", "tid", "klokken"),
}
PATTERNS = {"fullimages": "{box}/IMG_*_{day}-{month}"}
FIELDS = {"box": "[0-9]{1,4}", "year": "[0-9]{4}"} | dict.fromkeys(
    ("month", "day", "hour", "minute", "second"), "[0-9]{1,2}"
)
MOST_WILDCARDS = 4
# Year first, as no other order can be told: 2020-12-09-10-05, 20201209_100530.
_WHOLE_DATE = re.compile(
    r"(?<![0-9])(?P<year>20[0-9]{2})([-_.]?)(?P<month>[01][0-9])\2(?P<day>[0-3][0-9])"
    r"(?:[-_T ]?(?P<hour>[0-2][0-9])[-_.:h]?(?P<minute>[0-5][0-9])"
    r"(?:[-_.:m]?(?P<second>[0-5][0-9])[0-9]{0,3})?)?"
    r"(?![0-9])"
)
_CLOCK = re.compile(
    r"(?<=[ T])([0-9]{1,2})[:.]([0-9]{2})(?:[:.]([0-9]{2}))?(?: ?([ap])\.?m\.?)?$", re.I
)


@dataclass(frozen=True)
class Listed:
    box: int | None = None
    when: datetime | date | None = None  # local, unless it has a zone
    dated_by: DatedBy = DatedBy.NAME
    rank: int = 0  # among its box's files of a day that have no time


Listing = dict[Path, Listed]


def date_in_name(file: Path) -> datetime | date | None:
    with suppress(ValueError):
        if found := _WHOLE_DATE.search(file.stem):
            return _when({key: int(text) for key, text in found.groupdict().items() if text})
    return None


def by_pattern(files: Sequence[Path], pattern: str, year: int | None) -> Listing:
    """A file that does not fit is left out."""
    wanted = _compiled(PATTERNS.get(pattern.casefold(), pattern))
    found = {
        file: {key: int(text) for key, text in match.groupdict().items()}
        for file in files
        if (match := wanted.search(file.absolute().as_posix()))
    }
    if not found:
        raise BadInput(f'No file fits the pattern "{pattern}". One is named {files[0]}.')
    if "day" in wanted.groupindex and "year" not in wanted.groupindex:
        if year is None:
            raise BadInput("The names hold no year. Give the year of the first photo.")
        first = _season_start({(each["month"], each["day"]) for each in found.values()})
        for each in found.values():
            each["year"] = year + ((each["month"], each["day"]) < first)
    listing = {}
    for file, fields in found.items():
        try:
            listing[file] = Listed(fields.get("box"), _when(fields) if "day" in fields else None)
        except ValueError, OverflowError:
            raise BadInput(f"The pattern reads no true date in {file}. Check its order.") from None
    return ranked(listing)


def by_manifest(manifest: Path, among: Sequence[Path], today: date) -> Listing:
    """Its files lie beside it, or else `among` these. One error names every faulty row."""
    rows = read_table(read_file(manifest), manifest.name, HEADINGS, required=("file", "box"))
    order = proven_order((_split(row.known.get("taken_at", ""))[0] for row in rows), today)
    by_name: dict[str, list[Path]] = defaultdict(list)
    for file in among:
        by_name[file.name.casefold()].append(file)
    flat = len({file.parent for file in among}) == 1  # as uploads are, which lose their folders
    listing: Listing = {}
    errors = []
    for row in rows:
        try:
            file = _file(row.known["file"], manifest.parent, by_name, flat=flat)
            if listing.setdefault(file, listed := _listed(row, today, order)) != listed:
                raise BadInput(f"{file.name} is listed above, with other values. Remove one.")
        except BadInput as error:
            errors.append(f"{manifest.name}, row {row.number}: {error}")
    if errors:
        raise BadInput("\n".join(errors[:MAX_ERRORS_SHOWN]))
    return ranked(_without_midnights(listing))


def _without_midnights(listing: Listing) -> Listing:
    """Programs write a plain day as 00:00, which would count for the session of the day before."""
    timed = {f: each.when for f, each in listing.items() if isinstance(each.when, datetime)}
    if any(when.time() != time() for when in timed.values()):
        return listing
    return listing | {f: replace(listing[f], when=when.date()) for f, when in timed.items()}


def ranked(listing: Listing) -> Listing:
    """A day's files keep the order of their names, and no two get the very same time."""
    seen: Counter[object] = Counter()
    for file in sorted(listing, key=lambda file: _natural(str(file))):
        listed = listing[file]
        listing[file] = replace(listed, rank=seen[listed.box, listed.when])
        seen[listed.box, listed.when] += 1
    return listing


def local_time(listed: Listed) -> datetime | None:
    if isinstance(listed.when, datetime) or listed.when is None:
        return listed.when
    return datetime.combine(listed.when, time(12)) + timedelta(seconds=listed.rank)


def _natural(name: str) -> str:
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name)


def _when(fields: dict[str, int]) -> datetime | date:
    day = date(fields["year"], fields["month"], fields["day"])
    if "hour" not in fields:
        return day
    return datetime.combine(
        day, time(fields["hour"], fields.get("minute", 0), fields.get("second", 0))
    )


def _season_start(days: set[tuple[int, int]]) -> tuple[int, int]:
    """A series may run past New Year, so it starts after the longest pause."""
    ordered = sorted(days)
    places = [31 * month + day for month, day in ordered]
    pauses = [(place - places[index - 1]) % 372 for index, place in enumerate(places)]
    return ordered[pauses.index(max(pauses))]


def _compiled(pattern: str) -> re.Pattern[str]:
    pieces = re.split(r"(\{[^{}]*\}|\*+)", pattern.replace("\\", "/").strip("/ "))
    names = [piece[1:-1] for piece in pieces[1::2] if piece[0] == "{"]
    dated = {"day", "month"} <= set(names)
    if not (
        set(names) <= FIELDS.keys()
        and len(set(names)) == len(names)
        and (dated or names == ["box"])
        and ("hour" in names or not {"minute", "second"} & set(names))
        and len(pieces[1::2]) - len(names) <= MOST_WILDCARDS
    ):
        known = ", ".join(f"{{{name}}}" for name in FIELDS)
        raise BadInput(
            f'"{pattern}" is no pattern. Write it like {{box}}/*_{{year}}-{{month}}-{{day}}, with '
            f"each of {known} at most once, and * for any text. Or use {', '.join(PATTERNS)}."
        )
    parts = []
    for index, piece in enumerate(pieces):
        if index % 2 == 0:
            parts.append(re.escape(piece))
        elif piece[0] == "*":  # it must not eat into a number beside it
            parts.append("(?:(?![0-9])|(?<![0-9]))[^/]*?(?:(?![0-9])|(?<![0-9]))")
        else:
            packed = f"}}{piece}" in pattern or f"{piece}{{" in pattern  # so it has both digits
            digits = FIELDS[name := piece[1:-1]]
            parts.append(f"(?P<{name}>{digits.replace('1,2', '2') if packed else digits})")
    return re.compile(f"/{''.join(parts)}(?:[.][a-z]{{3,4}})?$", re.I)


def _file(typed: str, beside: Path, by_name: dict[str, list[Path]], *, flat: bool) -> Path:
    parts = [part for part in PureWindowsPath(typed).parts if part not in (".", "..")]
    if not parts:
        raise BadInput("It names no file. Fill it in.")
    there = None
    with suppress(OSError, ValueError):
        if (path := beside / typed.replace("\\", "/")).is_file():
            there = path
    if not by_name:
        if there:
            return there
        raise BadInput(f'"{typed}" is no file. Give its path from the manifest\'s own folder.')
    named = by_name.get(parts[-1].casefold(), [])
    if there and parts[1:] and (same := [f for f in named if f.resolve() == there.resolve()]):
        return same[0]
    if there or not flat:  # where the path leads to a file, a namesake is another photo
        for depth in range(2, len(parts) + 1):
            named = [file for file in named if file.parts[-depth:-1] == tuple(parts[-depth:-1])]
    if len(named) != 1:
        how_many = "Several of the photos are" if named else "None of the photos is"
        raise BadInput(f'{how_many} named "{typed}". Check the name, and give its folder too.')
    return named[0]


def _listed(row: TableRow, today: date, order: Order | None) -> Listed:
    boxes = parse_boxes(row.known["box"]) if row.known["box"] else [None]
    if len(boxes) > 1:
        raise BadInput("A photo shows one box. Give one number.")
    typed = f"{row.known.get('taken_at', '')} {row.known.get('time', '')}".strip()
    return Listed(boxes[0], _moment(typed, today, order) if typed else None, DatedBy.PERSON)


def _moment(typed: str, today: date, order: Order | None) -> datetime | date:
    with suppress(ValueError):
        moment = datetime.fromisoformat(typed)
        return moment if len(typed) > 10 else moment.date()
    day, clock = _split(typed)
    if not clock:
        return parse_date(day, today, order)
    hour, minute, second = (int(digits or 0) for digits in clock.groups()[:3])
    if clock[4]:
        hour = hour % 12 + 12 * (clock[4].lower() == "p")
    try:
        return datetime.combine(parse_date(day, today, order), time(hour, minute, second))
    except ValueError:
        raise BadInput(f'"{typed}" is not a time. Write it like "{today} 09:30".') from None


def _split(typed: str) -> tuple[str, re.Match[str] | None]:
    clock = _CLOCK.search(typed)
    return (typed[: clock.start()].strip(" T,"), clock) if clock else (typed, None)

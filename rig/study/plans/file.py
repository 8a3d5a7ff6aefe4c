"""Reading a plan of boxes from a table."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from rig.base.dates import Order, parse_date, proven_order
from rig.base.errors import BadInput
from rig.base.tables import TableRow, heading_key, read_table
from rig.protocol import aarhus
from rig.protocol.aarhus import species_key
from rig.protocol.numbers import parse_boxes

HEADINGS = {
    "box": (
        *("boxes", "box number", "box numbers", "box no", "box nr", "box num", "box id"),
        *("tray", "trays", "tray number", "tray no", "tray id"),
        *("kasse", "kasser", "kasse nr", "kassenummer"),
    ),
    "species": (
        *("species name", "plant species", "weed species", "crop species", "name of species"),
        *("english", "english name", "species english", "art", "planteart", "artsnavn"),
    ),
    "latin": (
        *("latin name", "species latin", "scientific name", "botanical name"),
        *("latinsk", "latinsk navn"),
    ),
    "danish": ("danish name", "species danish", "dansk", "dansk navn"),
    "eppo": ("eppo code", "eppo kode"),
    "sown": (
        *("sown on", "sown date", "date sown", "sowing", "sowing date", "date of sowing"),
        *("sow date", "sowed", "sowed on", "sået", "sådato"),
    ),
    "emerged": (
        *("emerged on", "emerged date", "date emerged", "emergence", "emergence date"),
        *("date of emergence", "fremspiret", "fremspiringsdato"),
    ),
}
NAME_COLUMNS = ("latin", "danish", "eppo")
DATE_COLUMNS = ("sown", "emerged")
MAX_NAME_LENGTH = 120
MAX_ERRORS_SHOWN = 20
MAX_GUESSES_SHOWN = 5

_NO_VALUE = re.compile(r"[-–—.?]*|n/?a|n\.a\.|nan|null|none|tb[adc]", re.I)
_NO_SPECIES = re.compile(r"[\W\d_]*|same|samme|do|true|false", re.I)
# What is left of a letter that an earlier save lost, or took for two.
_BROKEN_LETTER = re.compile(r"[?\ufffd]|[ÂÃÄÅ][\xa1-\xbf˜…†™]|â€")


@dataclass(frozen=True)
class PlannedBox:
    number: int
    species: str
    latin: str = ""
    danish: str = ""
    eppo: str = ""
    sown_on: date | None = None
    emerged_on: date | None = None
    extra: dict[str, str] = field(default_factory=dict)
    questions: tuple[str, ...] = field(default=(), compare=False)  # on how its row was read


def aarhus_plan() -> list[PlannedBox]:
    return [
        PlannedBox(number, species.english, species.latin, species.danish, species.eppo)
        for number, species in aarhus.PLAN.items()
    ]


def check_species_name(name: str) -> str:
    if not species_key(name):
        raise BadInput("The species is empty. Fill it in.")
    if _NO_VALUE.fullmatch(name) or _NO_SPECIES.fullmatch(name):
        raise BadInput(f'"{name}" is not the name of a species. Write the name in full.')
    if len(name) > MAX_NAME_LENGTH:
        raise BadInput(f"The species is over {MAX_NAME_LENGTH} characters long. Shorten it.")
    return name


def read_plan(data: bytes, name: str, today: date) -> list[PlannedBox]:
    """The whole plan, or one error that names every faulty row."""
    rows = read_table(data, name, HEADINGS, required=("box", "species"), keep_other=True)
    order = proven_order((row.known.get(c, "") for row in rows for c in DATE_COLUMNS), today)
    questions = (*_guessed_letters(rows, name), *_misspelt_headings(rows))
    plan: list[PlannedBox] = []
    row_of: dict[int, int] = {}
    errors: list[str] = []
    for row in rows:
        try:
            for box in _boxes_in(row, today, order, questions):
                if box.number in row_of:
                    raise BadInput(
                        f"Box {box.number} is a duplicate of row {row_of[box.number]}. Keep one."
                    )
                row_of[box.number] = row.number
                plan.append(box)
        except BadInput as error:
            errors.append(f"{name}, row {row.number}: {error}")
            if len(errors) == MAX_ERRORS_SHOWN:
                break
    if errors:
        raise BadInput("\n".join(errors))
    return plan


def _boxes_in(
    row: TableRow, today: date, order: Order | None, questions: tuple[str, ...]
) -> list[PlannedBox]:
    if not row.known["box"]:
        raise BadInput("The box is empty. Fill it in, or remove the row.")
    numbers = parse_boxes(row.known["box"])
    species = check_species_name(row.known["species"])
    given = {column: text for column, text in row.known.items() if not _NO_VALUE.fullmatch(text)}
    latin, danish, eppo = (given.get(column, "") for column in NAME_COLUMNS)
    sown, emerged = (
        parse_date(text, today, order) if (text := given.get(column)) else None
        for column in DATE_COLUMNS
    )
    if sown and emerged and emerged < sown:
        raise BadInput(f"It emerged on {emerged}, before it was sown on {sown}. Check the dates.")
    questions += tuple(
        f'"{text}" has a letter that is lost or in doubt'
        for text in (species, latin, danish)
        if _BROKEN_LETTER.search(text)
    )
    return [
        PlannedBox(number, species, latin, danish, eppo, sown, emerged, row.other, questions)
        for number in numbers
    ]


def _guessed_letters(rows: Sequence[TableRow], name: str) -> list[str]:
    guesses = dict.fromkeys(
        f'"{text}"'
        for row in rows
        if not row.is_unicode
        for text in (*row.known.values(), *row.other, *row.other.values())
        if not text.isascii()
    )
    if not guesses:
        return []
    return [
        f"{name} is not Unicode, and was read as Western European (Windows-1252), which gives "
        f"{', '.join(list(guesses)[:MAX_GUESSES_SHOWN])}. "
        'If a letter is wrong, save the file as "CSV UTF-8" or xlsx'
    ]


def _misspelt_headings(rows: Sequence[TableRow]) -> list[str]:
    """Such a column would be kept as a remark, and its dates or names would count for nothing."""
    ours = {
        heading_key(heading): column
        for column, others in HEADINGS.items()
        if column not in rows[0].known
        for heading in (column, *others)
    }
    return [
        f'the column "{heading}" is only kept as a remark, but is much like "{ours[close]}"'
        for heading in dict.fromkeys(heading for row in rows for heading in row.other)
        for close in difflib.get_close_matches(heading_key(heading), ours, n=1, cutoff=0.88)
    ]

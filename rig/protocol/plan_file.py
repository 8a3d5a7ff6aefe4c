"""Reading a plan of boxes from a table."""

from dataclasses import dataclass, field
from datetime import date

from rig.base.dates import Order, parse_date, proven_order
from rig.base.errors import BadInput
from rig.base.tables import Row, read_table
from rig.protocol import aarhus
from rig.protocol.aarhus import species_key
from rig.protocol.numbers import parse_boxes

HEADINGS = {
    "box": ("boxes", "box number", "box no", "box nr", "box id", "tray", "kasse", "kasser"),
    "species": ("species name", "english", "english name", "art"),
    "latin": ("latin name", "scientific name", "latinsk", "latinsk navn"),
    "danish": ("danish name", "dansk", "dansk navn"),
    "eppo": ("eppo code",),
    "sown": ("sown on", "sown date", "date sown", "sowing", "sowing date", "sow date", "sået"),
    "emerged": ("emerged on", "emerged date", "date emerged", "emergence", "emergence date"),
}
NAME_COLUMNS = ("latin", "danish", "eppo")
DATE_COLUMNS = ("sown", "emerged")
MAX_NAME_LENGTH = 120
MAX_ERRORS_SHOWN = 20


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


def aarhus_plan() -> list[PlannedBox]:
    return [
        PlannedBox(number, species.english, species.latin, species.danish, species.eppo)
        for number, species in aarhus.PLAN.items()
    ]


def check_species_name(name: str) -> str:
    if not species_key(name):
        raise BadInput("The species is empty. Fill it in.")
    if len(name) > MAX_NAME_LENGTH:
        raise BadInput(f"The species is over {MAX_NAME_LENGTH} characters long. Shorten it.")
    return name


def read_plan(data: bytes, name: str, today: date) -> list[PlannedBox]:
    """The whole plan, or one error that names every faulty row."""
    rows = read_table(data, name, HEADINGS, required=("box", "species"), keep_other=True)
    order = proven_order((row.known.get(c, "") for row in rows for c in DATE_COLUMNS), today)
    plan: list[PlannedBox] = []
    row_of: dict[int, int] = {}
    errors: list[str] = []
    for row in rows:
        try:
            for box in _boxes_in(row, today, order):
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


def _boxes_in(row: Row, today: date, order: Order | None) -> list[PlannedBox]:
    if not row.known["box"]:
        raise BadInput("The box is empty. Fill it in, or remove the row.")
    numbers = parse_boxes(row.known["box"])
    species = check_species_name(row.known["species"])
    latin, danish, eppo = (row.known.get(column, "") for column in NAME_COLUMNS)
    sown, emerged = (
        parse_date(text, today, order) if (text := row.known.get(column)) else None
        for column in DATE_COLUMNS
    )
    if sown and emerged and emerged < sown:
        raise BadInput(f"It emerged on {emerged}, before it was sown on {sown}. Check the dates.")
    return [PlannedBox(n, species, latin, danish, eppo, sown, emerged, row.other) for n in numbers]

"""The plan's own columns, such as a treatment: their names in tables, and what they hold."""

import keyword
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from sqlmodel import Session, col, select

from rig.base.errors import BadInput
from rig.base.text import tidy
from rig.study.db.models import Box, Capture, DaySession, HistoryEntry

NO_VALUE = "(empty)"
LONGEST_LEVEL, MOST_WORDS = 80, 4
MOST_LEVELS_NAMED = 6

# Words of a heading, in English and Danish.
_OF_PEOPLE = re.compile(
    r"by|who|operator|person|people|technician|student|researcher|observer|owner|contact|author"
    r"|responsible|supervisor|assistant|staff|user|collector|grower|farmer|initials|mail|email"
    r"|phone|address|af|ansvarlig|tekniker|laborant|initialer|kontakt"
)
_OF_TEXT = re.compile(
    r"note|comment|remark|description|observation|memo|noter|kommentar|kommentarer|bemærkning(er)?"
)
_OF_DESIGN = re.compile(
    r"treatment|trt|dose|rate|concentration|herbicide|block|rep|replicate|genotype|variety|cultivar"
    r"|accession|population|line|lot|batch|seeds|behandling|dosis|blok|gentagelse|sort|parti"
)
_OF_NAMES = re.compile(r"name|surname|navn")


class ColumnKind(StrEnum):
    GROUPS = "groups"
    PEOPLE = "people"
    TEXT = "text"


@dataclass(frozen=True)
class PlanColumn:
    heading: str  # as the plan has it
    name: str  # as tables have it
    kind: ColumnKind
    values: dict[int, str]  # of every box, and empty where the plan is

    def level(self, box: int) -> str:
        return self.values[box] or NO_VALUE

    @property
    def levels(self) -> list[str]:
        return sorted(set(map(self.level, self.values)), key=natural_order)

    @property
    def in_words(self) -> str:
        named, more = self.levels[:MOST_LEVELS_NAMED], self.levels[MOST_LEVELS_NAMED:]
        return f"{self.name} ({'; '.join(named)}{f'; and {len(more)} more' * bool(more)})"


def read_columns(db: Session) -> list[PlanColumn]:
    extras = dict(db.exec(select(Box.number, Box.extra).order_by(col(Box.number))).all())
    headings: dict[str, str] = {}
    cells: dict[str, dict[int, str]] = defaultdict(lambda: dict.fromkeys(extras, ""))
    for box, extra in extras.items():
        for heading, text in extra.items():  # a later plan may have "Dose" for "dose"
            cells[headings.setdefault(heading.casefold(), heading)][box] = text
    people = _people(db) if cells else set()
    columns = [
        PlanColumn(heading, _name(heading), _kind(heading, list(values.values()), people), values)
        for heading, values in cells.items()
    ]
    return named_apart(columns, ())


def named_apart(columns: Iterable[PlanColumn], taken: Collection[str]) -> list[PlanColumn]:
    """For a table whose own columns are `taken`."""
    named: dict[str, PlanColumn] = {}
    for column in columns:
        name = column.name
        while name in taken or name in named:
            name = f"plan_{name}"
        named[name] = replace(column, name=name)
    return list(named.values())


def find_columns(columns: Sequence[PlanColumn], typed: Sequence[str] | str) -> list[PlanColumn]:
    """By name or heading, one to an item or with commas between."""
    found: dict[str, PlanColumn] = {}
    for text in [typed] if isinstance(typed, str) else typed:
        for word in [text] if _column(columns, text) else filter(str.strip, text.split(",")):
            if not (column := _column(columns, word)):
                others = ", ".join(each.name for each in columns)
                remedy = f"It has {others}." if others else "Add it to the plan with `rig plan`."
                raise BadInput(f'The plan has no column "{tidy(word)}" of its own. {remedy}')
            found[column.name] = column
    return list(found.values())


def boxes_where(columns: Sequence[PlanColumn], where: str) -> list[int]:
    """`where` is like "treatment=sprayed"."""
    name, equals, value = where.partition("=")
    if not (equals and len(found := find_columns(columns, name)) == 1):
        raise BadInput(f'"{tidy(where)}" is no filter. Write it like "treatment=sprayed".')
    level = find_level(found[0].levels, value or NO_VALUE, found[0].name)
    return [box for box in found[0].values if found[0].level(box) == level]


def find_level(levels: Sequence[str], typed: str, of: str) -> str:
    """Case counts only where it tells two apart, as in the genotypes Aa and aa."""
    typed = tidy(typed)
    alike = [level for level in levels if level.casefold() == typed.casefold()]
    if typed not in alike and len(alike) != 1:
        raise BadInput(f'No box has "{typed}" as its {of}. Use one of: {"; ".join(levels[:20])}.')
    return typed if typed in alike else alike[0]


def natural_order(level: str) -> tuple[list[str | float], str]:
    """Dose 2 comes before dose 10."""
    pieces = re.split(r"([0-9]+(?:[.,][0-9]+)?)", level.casefold())
    return [float(p.replace(",", ".")) if n % 2 else p for n, p in enumerate(pieces)], level


def _column(columns: Sequence[PlanColumn], typed: str) -> PlanColumn | None:
    exact = (each for each in columns if each.heading.casefold() == tidy(typed).casefold())
    names = _name(typed), _name(typed).removeprefix("plan_")
    loose = (each for name in names for each in columns if each.name == name)
    return next(exact, None) or next(loose, None)


def _name(heading: str) -> str:
    """One that Python, R and SQL take as it is."""
    text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", heading).lower())
    words = "".join(c if f"a{c}".isidentifier() and c != "_" else " " for c in text).split()
    name = "_".join(words).replace("file_name", "filename")  # Hugging Face would open those
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"plan_{name}"


def _people(db: Session) -> set[str]:
    """The names that the study knows, and each of their words."""
    signed = HistoryEntry.who, DaySession.operator, Capture.operator
    names = {name.casefold() for each in signed for name in db.exec(select(each).distinct())}
    return names | {word for name in names for word in name.split() if len(word) > 2}


def _kind(heading: str, values: Sequence[str], people: set[str]) -> ColumnKind:
    """In doubt it does not group boxes, since those that do are published."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold())

    def says(kind: re.Pattern[str]) -> bool:
        return any(kind.fullmatch(w) or kind.fullmatch(w.removesuffix("s")) for w in words)

    filled = list(filter(None, values))
    levels = set(filled)
    if says(_OF_PEOPLE) or any(v.casefold() in people or re.search(r"\w@\w", v) for v in levels):
        return ColumnKind.PEOPLE
    if says(_OF_TEXT) or any(len(level) > LONGEST_LEVEL for level in levels):
        return ColumnKind.TEXT
    if says(_OF_DESIGN):
        return ColumnKind.GROUPS
    if says(_OF_NAMES) or any(map(_like_a_name, levels)):
        return ColumnKind.PEOPLE
    repeats = len(set(values)) > 1 and 2 * len(levels) <= len(filled)
    short = all(len(level.split()) <= MOST_WORDS for level in levels)
    return ColumnKind.GROUPS if repeats and short else ColumnKind.TEXT


def _like_a_name(text: str) -> bool:
    """Two capitalised words, of which the first may be an initial. "Bench A" is none."""
    words = re.findall(r"[^\W\d_]+", text)
    whole = sum(word.istitle() and len(word) > 1 for word in words)
    return whole > 1 or bool(whole and re.search(r"\b[A-ZÆØÅ]\.", text))

"""Dates as people type them. One that could mean two days is refused, never guessed."""

import re
from collections.abc import Iterable
from datetime import date, datetime
from typing import Any, Literal

from dateutil import parser

from rig.base.errors import BadInput
from rig.base.text import count

Order = Literal["day first", "month first", "year first"]
PLAUSIBLE_YEARS = range(1990, 2100)
TWO_DIGIT_YEAR_REACH = 5
_DANISH_MONTHS = (
    "januar februar marts april maj juni juli august september oktober november december"
)


class _EnglishAndDanish(parser.parserinfo):
    MONTHS: list[Any] = [  # noqa: RUF012
        (*english, danish, danish[:3])
        for english, danish in zip(parser.parserinfo.MONTHS, _DANISH_MONTHS.split(), strict=True)
    ]


_PARSER = parser.parser(_EnglishAndDanish())


def name_day(day: date, today: date) -> str:
    """With its year, unless that is the present one."""
    return f"{day:%a %-d %b}" + ("" if day.year == today.year else f" {day.year:04}")


def proven_order(texts: Iterable[str], today: date) -> Order | None:
    """The order of day and month that a file's other dates settle, as 25/03/2027 does."""
    readings = (_readings(text, today) for text in texts if re.match(r"\d\d?[/-]\d\d?[/-]", text))
    proofs = {next(iter(reading)) for reading in readings if len(reading) == 1}
    return proofs.pop() if len(proofs) == 1 else None


def parse_date(text: str, today: date, order: Order | None = None) -> date:
    readings = _readings(text.strip(), today)
    days = sorted(set(readings.values()))
    if not days:
        raise BadInput(f'"{text}" is not a whole date. Write it like {today}.')
    if len(days) == 1:
        return days[0]
    if order in readings:
        return readings[order]
    raise BadInput(
        f'"{text}" is ambiguous: it could be {days[0]:%-d %B %Y} or {days[1]:%-d %B %Y}. '
        f"Write it like {days[0]}."
    )


def _readings(text: str, today: date) -> dict[Order, date]:
    has_full_year = re.search(r"\d{4}", text)
    orders: tuple[Order, ...] = ("day first", "month first", "year first")
    if re.match(r"\d{4}", text):
        orders = ("year first",)
    elif re.match(r"\d\d?\.\s*\d\d?\.", text):  # nobody writes the month first with dots
        orders = ("day first",)
    elif has_full_year or re.search(r"[^\W\d_]{3}", text):
        orders = orders[:2]
    readings = {order: day for order in orders if (day := _read(text, order))}
    if has_full_year:
        return readings
    return {o: d for o, d in readings.items() if abs(d.year - today.year) <= TWO_DIGIT_YEAR_REACH}


def _read(text: str, order: Order) -> date | None:
    if len(text) > 60 or (text.replace(".", "", 1).isdigit() and len(text) != 8):
        return None
    try:
        # Two defaults expose a missing day, month or year.
        first, second = (
            _PARSER.parse(
                text,
                default,
                ignoretz=True,
                dayfirst=order == "day first",
                yearfirst=order == "year first",
            ).date()
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
    except ValueError, OverflowError:
        return None
    if first != second or first.year not in PLAUSIBLE_YEARS:
        return None
    # dateutil swaps the fields when the order asked for is impossible.
    if leading := re.match(r"(\d\d?)[/.-]\s*\d", text):
        asked = {"day first": first.day, "month first": first.month, "year first": first.year % 100}
        return first if int(leading[1]) == asked[order] else None
    return first


def age_in_words(seconds: float) -> str:
    for unit, length_s in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length_s:
            return f"{count(int(seconds // length_s), unit)} ago"
    return "just now"

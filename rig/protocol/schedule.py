"""Planning common sessions around working days.

Each box has a set of equally good next days: those that leave the rest of its series the fewest
days over the longest gap, then the fewest gaps under the shortest. A session is held on the
last day that still suits the most urgent box, and every box that the day suits joins it.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

from rig.base.dates import name_day
from rig.base.text import name_boxes
from rig.protocol.problems import Problem, warns
from rig.protocol.rulebook import Rulebook
from rig.protocol.series import Series
from rig.protocol.settings import ScheduleSettings

COST_PER_DAY_OVER = 1000
COST_OF_SHORT_GAP = 10
COST_OF_EARLY_END = 1
DAY = timedelta(1)


@dataclass(frozen=True)
class Schedule:
    sessions: dict[date, list[int]]  # from today on, in order; today's as it stood this morning
    overdue: dict[int, date]  # box, and the last day that would have been in time
    warnings: list[Problem]


class _Position(NamedTuple):
    first_day: date
    last_day: date
    last_photo: date | None

    @property
    def gap_start(self) -> date:
        return self.last_photo or self.first_day - DAY


class _Gap(NamedTuple):
    """Between two photos, or the days just outside the series where there is no photo."""

    start: date
    end: date
    from_photo: bool
    to_photo: bool


class _Calendar:
    def __init__(self, rules: ScheduleSettings) -> None:
        self._rules = rules
        self._is_working_day = Rulebook(rules).is_working_day
        self._costs: dict[date, dict[date, int]] = {}
        self._best: dict[tuple[_Position, date], list[date]] = {}

    def best_days(self, position: _Position, earliest: date) -> list[date]:
        """The equally good days for the next photo; empty when the series needs no more."""
        if (position, earliest) not in self._best:
            choices = self._choices(position, earliest)
            least = min(choices.values())
            best = [day for day, cost in choices.items() if day and cost == least]
            self._best[position, earliest] = best
        return self._best[position, earliest]

    def _choices(self, position: _Position, earliest: date) -> dict[date | None, int]:
        """What each next day, or stopping (None), costs from here to the end of the series."""
        rules = self._rules
        previous = position.gap_start
        shortest = rules.min_gap_days if position.last_photo else 1
        days_left = (position.last_day - previous).days
        days_over = max(days_left + 1 - rules.max_gap_days, 0)
        stop = days_over * COST_PER_DAY_OVER + COST_OF_EARLY_END * (days_left >= shortest)
        choices: dict[date | None, int] = {None: stop}
        for day in self._candidates(max(earliest, previous + DAY), position.last_day):
            gap = (day - previous).days
            choices[day] = (
                max(gap - rules.max_gap_days, 0) * COST_PER_DAY_OVER
                + COST_OF_SHORT_GAP * (gap < shortest)
                + self._cost_from(day, position)
            )
        return choices

    def _candidates(self, first: date, last: date) -> Iterator[date]:
        """Working days within the longest gap, and the first one beyond it."""
        for offset in range((last - first).days + 1):
            if self._is_working_day(day := first + timedelta(offset)):
                yield day
                if offset >= self._rules.max_gap_days:
                    return

    def _cost_from(self, day: date, position: _Position) -> int:
        costs = self._costs.setdefault(position.last_day, {})
        while day not in costs:  # filled backwards from the series' end
            photo = position.last_day - timedelta(len(costs))
            costs[photo] = min(self._choices(position._replace(last_photo=photo), photo).values())
        return costs[day]


def plan_sessions(boxes: Mapping[int, Series], rulebook: Rulebook, today: date) -> Schedule:
    periods = [(since, until, _Calendar(rules)) for since, until, rules in rulebook.periods()]
    calendar = periods[-1][-1]
    positions = {box: p for box, series in boxes.items() if (p := _this_morning(series, today))}
    done_today = {box for box in positions if today in boxes[box].photo_days}
    overdue = {
        box: in_time
        for box, position in positions.items()
        if box not in done_today
        and (in_time := _last_day_in_time(position, periods))
        and in_time < today
        and calendar.best_days(position, today)
    }
    sessions: dict[date, list[int]] = {}
    gaps: dict[_Gap, list[int]] = defaultdict(list)
    earliest = today
    while options := {
        box: days for box, at in positions.items() if (days := calendar.best_days(at, earliest))
    }:
        day = _next_session(options, positions)
        if done_today and day > today:
            day = today  # no session was planned, but these photos move their boxes on
        else:
            sessions[day] = sorted(box for box, days in options.items() if day in days)
        for box in {*sessions.get(day, ()), *done_today}:
            at = positions[box]
            gaps[_Gap(at.gap_start, day, bool(at.last_photo), True)].append(box)
            positions[box] = positions[box]._replace(last_photo=day)
        done_today = set()
        earliest = day + DAY
    for box, at in positions.items():
        if box in done_today:
            at = at._replace(last_photo=today)
        gaps[_Gap(at.gap_start, at.last_day + DAY, bool(at.last_photo), False)].append(box)
    warnings = [
        _gap_warning(gap, gaps[gap], today)
        for gap in sorted(gaps)
        if gap.end > today and (gap.end - gap.start).days > rulebook.latest.max_gap_days
    ]
    return Schedule(sessions, overdue, warnings)


def _last_day_in_time(
    position: _Position, periods: list[tuple[date, date, _Calendar]]
) -> date | None:
    """By the rules of its own time, so that no change makes a box late in hindsight."""
    for since, until, calendar in periods:
        if until > position.gap_start:
            days = calendar.best_days(position, since)
            if days and days[-1] < until:
                return days[-1]
    return None


def _this_morning(series: Series, today: date) -> _Position | None:
    first, last = series.first_day, series.last_day
    if first is None or last is None or series.ended_by(today) or last < today:
        return None
    photo = series.photographed_by(today - DAY)
    if photo and (first - photo).days >= series.rulebook.on(first).max_gap_days:
        photo = None  # taken long before the series starts
    return _Position(first, min(last, (series.ended_on or date.max) - DAY), photo)


def _next_session(options: Mapping[int, list[date]], positions: Mapping[int, _Position]) -> date:
    """A box waiting for its first photo joins a common session if it can, else starts at once."""
    common = min((d[-1] for box, d in options.items() if positions[box].last_photo), default=None)
    return min(
        days[-1] if positions[box].last_photo else common if common in days else days[0]
        for box, days in options.items()
    )


def _gap_warning(gap: _Gap, boxes: list[int], today: date) -> Problem:
    start = name_day(gap.start if gap.from_photo else gap.start + DAY, today)
    end = name_day(gap.end if gap.to_photo else gap.end - DAY, today)
    if gap.from_photo and gap.to_photo:
        when = f"for {(gap.end - gap.start).days} days, from {start} to {end}"
    elif gap.to_photo:
        when = f"from the series' start on {start} until {end}"
    elif gap.from_photo:
        when = f"after {start}, though the series runs until {end}"
    else:
        when = f"in the whole series, from {start} to {end}"
    return warns(
        "gap_ahead",
        f"{name_boxes(boxes).capitalize()} will have no photo {when}. "
        "Find someone for a day between them.",
    )

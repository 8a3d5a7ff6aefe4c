"""The schedule's rules through time. Each day is judged by those that held on it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Self

from rig.protocol.settings import WEEKDAYS, ScheduleSettings


@dataclass(frozen=True)
class Rulebook:
    """`first` holds for all days before the first change."""

    first: ScheduleSettings
    changes: tuple[tuple[date, ScheduleSettings], ...] = ()  # each from its day on, in order

    @property
    def latest(self) -> ScheduleSettings:
        return self.on(date.max)

    def on(self, day: date) -> ScheduleSettings:
        return next((rules for since, rules in reversed(self.changes) if since <= day), self.first)

    def as_of(self, day: date) -> Self:
        return type(self)(self.first, tuple(c for c in self.changes if c[0] <= day))

    def changed(self, day: date, rules: ScheduleSettings) -> Self:
        before = self.as_of(day - timedelta(1))
        if rules == before.latest:
            return before
        return type(self)(self.first, (*before.changes, (day, rules)))

    def periods(self) -> Iterator[tuple[date, date, ScheduleSettings]]:
        """The first day of each set of rules, and the first day of the next."""
        since, rules = date.min, self.first
        for until, following in self.changes:
            yield since, until, rules
            since, rules = until, following
        yield since, date.max, rules

    def is_working_day(self, day: date) -> bool:
        rules = self.on(day)
        return WEEKDAYS[day.weekday()] in rules.working_days and day not in rules.days_off

    def after(self, start: date, days: Callable[[ScheduleSettings], int]) -> date:
        """The first day on which, by that day's own rules, so many days have gone since `start`."""
        return next(
            day
            for since, until, rules in self.periods()
            if (day := max(since, start + timedelta(days(rules)))) < until
        )

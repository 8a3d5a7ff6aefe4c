"""One box's own clock: where it stands in its series, and which days it missed."""

from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise

from rig.protocol.rulebook import Rulebook
from rig.protocol.state import Stage


@dataclass(frozen=True)
class Series:
    rulebook: Rulebook
    sown_on: date | None = None
    emerged_on: date | None = None
    started_on: date | None = None
    ended_on: date | None = None
    ending: Stage | None = None
    photo_days: tuple[date, ...] = ()  # of accepted photos, in order

    @property
    def first_day(self) -> date | None:
        if self.started_on:
            return self.started_on
        if self.emerged_on:
            return self.rulebook.after(self.emerged_on, lambda rules: rules.start_after_days)
        return self.photo_days[0] if self.photo_days else None

    @property
    def last_day(self) -> date | None:
        if (first := self.first_day) is None:
            return None
        return self.rulebook.after(first, lambda rules: rules.series_days + 1) - timedelta(1)

    def ended_by(self, day: date) -> bool:
        return self.ended_on is not None and self.ended_on <= day

    def stage(self, today: date) -> Stage:
        if self.ending and self.ended_by(today):
            return self.ending
        if self.last_day and today > self.last_day:
            return Stage.FINISHED
        if self.first_day and (self.first_day <= today or self.photographed_by(today)):
            return Stage.IMAGING
        if self.emerged_on and self.emerged_on <= today:
            return Stage.EMERGED
        return Stage.SOWN if self.sown_on and self.sown_on <= today else Stage.PLANNED

    def photographed_by(self, day: date) -> date | None:
        """The latest photo on or before `day`."""
        return max((photo for photo in self.photo_days if photo <= day), default=None)

    def missed_days(self, today: date) -> list[date]:
        """The days that would have kept each gap within the longest allowed."""
        first, last = self.first_day, self.last_day
        if first is None or last is None:
            return []
        before = first - timedelta(1)
        until = min(today, last + timedelta(1), self.ended_on or date.max)
        marks = [before, *(day for day in self.photo_days if before < day < until), until]
        missed = []
        for day, following in pairwise(marks):
            while (latest := self.rulebook.after(day, lambda r: r.max_gap_days)) < following:
                window = (latest - timedelta(back) for back in range((latest - day).days))
                day = next(filter(self.rulebook.is_working_day, window), latest)
                missed.append(day)
        return missed

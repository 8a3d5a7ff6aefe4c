"""Whether a photo's totals can be true of a box of seedlings. docs/measuring.md has the reasons."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from rig.analysis.pipeline.jobs import Judgement
from rig.protocol.problems import Problem, warns
from rig.protocol.settings import BoxSettings

SECONDS_A_DAY = 86_400
CROWD, CROWD_AT_LEAST = 3, 10  # times the sown count, and plants over it
CANOPY, OVERGROWN = 0.5, 2  # times the soil: from where a box may outgrow it, and how far
CANOPY_DAYS = 14  # long enough for one to close unseen
USUAL_RATE, FASTEST_RATE = 0.35, 0.8  # of ln(area), a day
SPEEDING_UP = 2  # times the box's own last rate
SWAY = 1.25  # leaves rise and droop
LEAST_SHARE = 0.7
# For each sown plant. Seed leaves unfold far faster than any plant grows.
UNFOLDING_MM2, UNFOLDING_DAYS, SPECK_MM2 = 60, 6, 4
SAME_AREA = 0.2  # within it, a person's word is still about these measurements


class Withholding(StrEnum):
    """Why a photo's measurements are in no curve and no crop."""

    MORE_LEAF_THAN_SOIL = "more_leaf_than_soil"
    TOO_MANY_PLANTS = "too_many_plants"
    JUMP = "jump"
    COLLAPSE = "collapse"
    UNSURE_SCALE = "unsure_scale"
    POOR_COLOUR = "poor_colour"
    DISTRUSTED = "distrusted"  # a person has said that they are wrong


@dataclass(frozen=True)
class Reading:
    capture: int
    taken_at: datetime
    flaw: Problem | None
    count: int
    area_mm2: float

    def days_since(self, earlier: Reading) -> float:
        return (self.taken_at - earlier.taken_at).total_seconds() / SECONDS_A_DAY


class Sceptic:
    """Follows one box through its photos, and compares each with the last that it believed."""

    def __init__(self, box: BoxSettings) -> None:
        self._box = box
        self._believed: list[Reading] = []
        self._break: tuple[Reading, Problem] | None = None  # a jump or collapse that still waits

    def doubt(self, now: Reading, said: Judgement | None) -> Problem | None:
        """Its code is a `Withholding`."""
        if said and math.isclose(now.area_mm2, said.area_mm2, rel_tol=SAME_AREA, abs_tol=1):
            wrong = warns(Withholding.DISTRUSTED, "A person found its measurements wrong.")
            problem = None if said.trusted else wrong
        else:
            problem = next(self._on_its_own(now), None) or self._against_earlier(now)
        if problem is None:
            self._believed.append(now)
            self._break = None
        return problem

    def _on_its_own(self, now: Reading) -> Iterator[Problem]:
        soil, sown = self._box.soil_mm2, self._box.plants_per_box
        may_overhang = any(
            last.area_mm2 > CANOPY * soil or now.days_since(last) >= CANOPY_DAYS
            for last in self._believed[-1:]
        )
        if now.area_mm2 > soil * (OVERGROWN if may_overhang else 1):
            message = f"It shows {now.area_mm2:,.0f} mm² of leaf on {soil:,.0f} mm² of soil."
            yield warns(Withholding.MORE_LEAF_THAN_SOIL, message)
        if now.count > max(CROWD * sown, sown + CROWD_AT_LEAST):
            message = f"It shows {now.count} plants, where {sown} were sown."
            yield warns(Withholding.TOO_MANY_PLANTS, message)
        if now.flaw:
            yield now.flaw

    def _against_earlier(self, now: Reading) -> Problem | None:
        if not self._believed:
            return None
        last = self._believed[-1]
        change = self._change(last, now)
        # In time growth explains any area, but not one that only carries on from a break.
        if not change and self._break and not self._change(self._break[0], now):
            first = self._break[1]
            self._break = now, first
            return warns(first.code, f"It carries on from a photo in doubt. {first.message}")
        if not change:
            return None
        problem = warns(
            change,
            f"The leaf area went from {last.area_mm2:,.0f} mm² in photo {last.capture} to "
            f"{now.area_mm2:,.0f} mm² in photo {now.capture}, which growth cannot explain.",
        )
        self._break = now, problem
        return problem

    def _change(self, earlier: Reading, now: Reading) -> Withholding | None:
        sown, days = self._box.plants_per_box, min(now.days_since(earlier), 100)
        if now.area_mm2 < LEAST_SHARE * earlier.area_mm2 - SPECK_MM2 * sown:
            return Withholding.COLLAPSE
        green = next((each for each in self._believed if each.count), earlier)
        unfolding = earlier.days_since(green) < UNFOLDING_DAYS or earlier.count < sown / 2
        fresh = (UNFOLDING_MM2 if unfolding else SPECK_MM2) * sown
        from_seed = (
            min(earlier.area_mm2, fresh) + fresh * math.expm1(USUAL_RATE * days) / USUAL_RATE
        )
        rate = USUAL_RATE if unfolding and earlier.area_mm2 < 2 * fresh else self._rate()
        grown = SWAY * earlier.area_mm2 * math.exp(rate * days)
        return Withholding.JUMP if now.area_mm2 > max(grown, from_seed) else None

    def _rate(self) -> float:
        match self._believed[-2:]:
            case [one, two] if one.area_mm2 and two.area_mm2 and (days := two.days_since(one)) > 0:
                own = math.log(two.area_mm2 / one.area_mm2) / days
                return min(max(USUAL_RATE, SPEEDING_UP * own), FASTEST_RATE)
        return USUAL_RATE

"""Experiments with a known answer. Nothing here shares a formula with the analysis.

`synthetic` follows single plants along Gompertz curves, in continuous time. `photographed` is a
study of simulated photos.
"""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from types import SimpleNamespace

import numpy as np

from rig.analysis.growth.choices import CurveTrait
from rig.analysis.growth.comparison import Comparison
from rig.analysis.growth.curves import box_curve
from rig.analysis.growth.groups import group_boxes
from rig.analysis.plants.rows import AgeFrom
from rig.simulator.scene import Scene, Tray
from rig.study.plans.columns import ColumnKind, PlanColumn
from rig.study.plans.file import PlannedBox
from tests.analysis.series import START, Moment, take_in
from tests.kit import TravellingClock, make_study

SEEDS, SOWN = 25, date(2026, 3, 2)
SESSIONS = [day for day in range(5, 29) if day % 7 in (0, 2, 4)]


@dataclass(frozen=True)
class Treatment:
    size: float = 1
    pace: float = 1
    germination: float = 0.85
    deaths_a_day: float = 0.006
    delay_days: float = 0
    box_spread: float = 0.15


CONTROL = Treatment()
TREATMENTS = {
    "30 % smaller": Treatment(size=0.7),
    "no effect": CONTROL,
    "slower, later and dying": Treatment(1, 0.8, 0.7, 0.025, 2),
    "halved, and thrice as uneven": Treatment(size=0.5, box_spread=0.45),
}


class Boxes:
    def __init__(self, treatment, boxes, random):
        each, plants = (boxes, 1), (boxes, SEEDS)
        self.up_on = 4 + treatment.delay_days + random.uniform(0, 4, boxes)
        comes_up = random.uniform(size=plants) < random.beta(
            20 * treatment.germination, 20 * (1 - treatment.germination), each
        )
        comes_up[:, 0] = True
        self.born = np.where(comes_up, random.gamma(1.5, 0.7, plants), np.inf)
        self.born[:, 0] = 0
        frailty = random.gamma(3, 1 / 3, each)
        self.dies = self.born + random.exponential(1 / treatment.deaths_a_day / frailty, plants)
        vigour = random.gamma(treatment.box_spread**-2, treatment.box_spread**2, each)
        self.full = 900 * treatment.size * vigour * random.gamma(9, 1 / 9, plants)
        self.pace = 0.09 * treatment.pace * random.normal(1, 0.06, each)

    def at(self, age):
        """The living plants of each box, and their area."""
        alive = (self.born <= age) & (age < self.dies)
        areas = self.full * np.exp(-4.8 * np.exp(-self.pace * (age - self.born).clip(0)))
        return alive.sum(axis=1), (areas * alive).sum(axis=1)


def synthetic(treatment, seed, boxes=4):
    """Boxes come up on different days, miss one session in seven, and are sometimes lost."""
    random, plan, curves, groups = np.random.default_rng(seed), {}, [], {}
    for name, given in (("control", CONTROL), ("treated", treatment)):
        for _ in range(boxes):
            number, box = len(plan) + 1, Boxes(given, 1, random)
            seen_up = int(np.ceil(box.up_on[0]))
            lost_on = random.uniform(10, 28) if random.uniform() < 0.05 else 99
            days = []
            for day in SESSIONS:
                if seen_up + 2 <= day < lost_on and random.uniform() > 1 / 7:
                    (count,), (area,) = box.at(day - box.up_on[0])
                    days.append(_day(day, day - seen_up, int(count), area * random.normal(1, 0.03)))
            emerged, groups[number] = SOWN + timedelta(seen_up), name
            plan[number] = SimpleNamespace(
                number=number, species="Oat", sown_on=SOWN, emerged_on=emerged, ending=None
            )
            curves += [box_curve(number, "Oat", days)] * bool(days)
    return comparison_of(plan, curves, groups)


def comparison_of(plan, curves, groups):
    columns = [PlanColumn("treatment", "treatment", ColumnKind.GROUPS, groups)]
    return Comparison(plan, curves, group_boxes(plan, columns, "treatment", None), columns, SEEDS)


def counted(*boxes):
    """Each box is its group, and its days as age, count and area of a plant."""
    plan, curves, groups = {}, [], {}
    for number, (groups[number], days) in enumerate(boxes, 1):
        plan[number] = SimpleNamespace(
            number=number, species="Oat", sown_on=None, emerged_on=None, ending=None
        )
        own = [_day(age, age, count, count * area) for age, count, area in days]
        curves.append(box_curve(number, "Oat", own))
    return comparison_of(plan, curves, groups)


def _day(day, age, count, area):
    return SimpleNamespace(
        day=SOWN + timedelta(day),
        age_days=age,
        age_from=AgeFrom.EMERGENCE,
        count=count,
        area_mm2=area,
        green_cover=area / 50_000,
        green_share=1,
        registered=True,
    )


@cache
def truth(treatment, age):
    """Means over very many boxes, whose true age is up to a day over the recorded one."""
    boxes = Boxes(treatment, 20_000, random := np.random.default_rng(0))
    count, area = boxes.at(true_age := age + random.uniform(size=(20_000, 1)))
    each = area[count > 0] / count[count > 0]
    return SimpleNamespace(
        area_mm2=each.mean(),
        log_area=np.log(each).mean(),
        emergence=np.isfinite(boxes.born).mean(),
        survival=(count / (boxes.born <= true_age).sum(axis=1)).mean(),
    )


def coverage(treatment, seeds):
    """Whether each interval holds the truth: of each trait's ratio, and of the area on day 7."""
    held = {}
    for seed in seeds:
        found = synthetic(treatment, seed)
        first = found.outcomes[0].rate_from_days

        def true(given, row, first=first):
            if row.trait != "growth_rate_per_day":
                return getattr(truth(given, row.age_days), row.trait)
            return truth(given, row.age_days).log_area - truth(given, first).log_area

        for row in found.over_age(CurveTrait.AREA):
            if row.group == "treated" and row.age_days == 7 and row.ci_low:
                held.setdefault("mean", []).append(
                    row.ci_low <= true(treatment, row) <= row.ci_high
                )
        for row in found.summary:
            if row.ratio_low is not None and row.trait not in ("green_share", "days_to_emerge"):
                ratio = true(treatment, row) / true(CONTROL, row)
                held.setdefault(row.trait, []).append(row.ratio_low <= ratio <= row.ratio_high)
    return held


def photographed(folder, seed=0, species="Charlock", stunting=0.3):
    """Four boxes a group, which came up on three different days. One misses a session."""
    plan, moments = [], []
    for box in range(1, 9):
        up_on, sprayed = -2 - box % 3, box > 4
        emerged, extra = START.date() + timedelta(up_on), "sprayed" if sprayed else "control"
        sown = START.date() - timedelta(9)
        plan.append(PlannedBox(box, species, "", "", "", sown, emerged, {"Treatment": extra}))
        for day in (0, 6) if box == 6 else (0, 3, 6):
            tray = Tray(box, species, day - up_on, seed=seed, stunting=stunting * sprayed)
            moments.append(Moment(day, Scene(tray, 10 * box + day)))
    study = make_study(folder / "study", TravellingClock(), plan=plan)
    take_in(study, moments, folder / "photos")
    return study

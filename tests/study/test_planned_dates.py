from datetime import date

import pytest

from rig.base.errors import BadInput
from rig.study.db.models import Box
from rig.study.schedule.days import planned_date_doubts

TODAY = date(2027, 1, 20)


def box(**dates):
    return Box(number=1, species="Oat", **dates)


def test_a_plan_is_asked_about_its_new_unusual_dates_only():
    old = box(sown_on=date(2026, 1, 5), emerged_on=date(2026, 1, 12))
    assert planned_date_doubts(old, None, TODAY, []) == (
        "sown: 2026-01-05 is 380 days before today. emerged: 2026-01-12 is 373 days before today."
    )
    assert planned_date_doubts(old, old, TODAY, []) == ""
    assert planned_date_doubts(old, box(), TODAY, [date(2026, 1, 14)]) == ""
    assert "7 days from now" in planned_date_doubts(box(sown_on=date(2027, 1, 27)), None, TODAY, [])


def test_a_plan_cannot_foretell_an_emergence():
    with pytest.raises(BadInput, match="Box 1, emerged: 2072-01-12"):
        planned_date_doubts(box(emerged_on=date(2072, 1, 12)), None, TODAY, [])

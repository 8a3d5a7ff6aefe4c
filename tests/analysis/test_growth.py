"""Growth by group: its intervals, against scipy and against the truth, and its charts."""

import csv
import io
import math
import re
import shutil
import subprocess
from dataclasses import replace
from datetime import date
from statistics import fmean
from xml.etree import ElementTree

import numpy as np
import pandas
import pypdfium2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.interpolate import PchipInterpolator

from rig.analysis.charts.figure import ChartPoint, Figure
from rig.analysis.charts.files import chart_file
from rig.analysis.charts.layout import Stroke, lay_out
from rig.analysis.growth.choices import ChartFormat, GrowthTable
from rig.analysis.growth.intervals import Domain, Replicates, mean_of, ratio_of
from rig.api import BadInput, Study
from rig.protocol.state import Stage
from rig.study.plans.columns import ColumnKind, PlanColumn
from tests.analysis.experiments import TREATMENTS, counted, coverage, photographed, synthetic
from tests.docs.generate import ROOT
from tests.kit import rig, rig_json
from tests.release.reading import rows


@pytest.fixture(scope="module")
def sprayed(tmp_path_factory):
    with photographed(tmp_path_factory.mktemp("sprayed")) as study:
        yield Study(study)


def summary(comparison, trait):
    return {row.group: row for row in comparison.summary if row.trait == trait}


@pytest.mark.parametrize("seed", range(5))
def test_intervals_are_those_that_scipy_gives(seed):
    random = np.random.default_rng(seed)
    a, b = random.gamma(9, 7, 3 + seed), random.gamma(200, 0.5, 4)
    plain, positive = (
        [Replicates(list(x), d) for x in (a, b)] for d in (Domain.ANY, Domain.POSITIVE)
    )
    assert mean_of(plain[0])[1:] == pytest.approx(stats.ttest_1samp(a, 0).confidence_interval())
    relative = stats.ttest_1samp(a / a.mean() - 1, 0).confidence_interval()
    assert mean_of(positive[0])[1:] == pytest.approx(a.mean() * np.exp(relative))
    ratio = a.mean() / b.mean()
    welch = stats.ttest_ind(a / a.mean(), b / b.mean(), equal_var=False)
    assert ratio_of(*positive) == pytest.approx(ratio * np.exp([0, *welch.confidence_interval()]))
    for limit in ratio_of(*plain)[1:]:  # Fieller's limits are the ratios that a t-test just rejects
        t = stats.ttest_ind(a, limit * b, equal_var=False).statistic
        assert 2 * stats.t.sf(abs(t), welch.df) == pytest.approx(0.05)


@pytest.mark.parametrize("name", ["30 % smaller", "slower, later and dying"])
def test_the_interval_holds_the_true_effect_as_often_as_it_says(name):
    held = coverage(TREATMENTS[name], range(300))["area_mm2"]
    assert len(held) >= 295 and 0.92 <= fmean(held) <= 0.98


def test_boxes_are_read_between_their_photos_and_never_beyond():
    found = counted(("a", [(2, 5, 10), (6, 5, 160)]), ("a", [(3, 20, 30), (7, 20, 480)]))
    curve = list(found.table(GrowthTable.CURVES).records())
    assert [(row.age_days, row.boxes, row.area_mm2) for row in curve] == [
        (2, 1, 10),
        (3, 2, 25),  # a box counts once, however many plants it has
        (6, 2, 200),
        (7, 1, 480),
    ]
    assert [row.ci_low is None for row in curve] == [True, False, False, True]
    rate = summary(found, "growth_rate_per_day")["a"]
    assert (rate.age_days, rate.mean) == (6, pytest.approx(math.log(2), abs=1e-4))


@given(st.dictionaries(st.integers(0, 14), st.integers(1, 500), min_size=2))
def test_the_curve_between_photos_is_scipys(areas):
    ages = sorted(areas)
    (curve,) = counted(("a", [(age, 1, areas[age]) for age in ages])).curves
    theirs = PchipInterpolator(ages, np.log([areas[age] for age in ages]))
    for age in range(ages[0], ages[-1]):
        assert curve.at(age).area_per_plant_mm2 == pytest.approx(np.exp(theirs(age)))


def test_a_group_that_dies_shows_in_survival_and_cuts_no_other_short():
    lives, dies = [(2, 20, 10), (9, 20, 90)], [(2, 20, 10), (5, 0, 0)]
    found = counted(("0", lives), ("0", lives), ("5", dies), ("5", dies), ("1", lives))
    area, survival = summary(found, "area_mm2"), summary(found, "survival")
    assert {group: row.age_days for group, row in area.items()} == {"0": 9, "1": 9}
    assert (area["1"].ratio, area["1"].ratio_low) == (1, None)
    assert (survival["5"].mean, survival["5"].ratio, survival["0"].mean) == (0, 0, 1)
    assert survival["5"].ci_high > 0.05 and survival["0"].ci_low < 0.95  # 40 plants prove no more
    assert [box.total_area_mm2 for box in found.outcomes] == [1800, 1800, 0, 0, 1800]
    assert "boxes 3-4" in found.cautions[0]


def test_a_box_that_never_came_up_counts_and_one_that_was_lost_early_does_not():
    whole, short, bare = [(2, 20, 9), (12, 20, 90)], [(2, 20, 9), (4, 20, 20)], [(2, 0, 0)]
    found = counted(*(("a", days) for days in (whole, whole, short, bare, bare)))
    found.plan[4].ending, found.plan[5].ending = Stage.NOT_GERMINATED, Stage.LOST
    emergence, area = summary(found, "emergence")["a"], summary(found, "area_mm2")["a"]
    assert (emergence.boxes, emergence.mean, area.boxes, area.age_days) == (4, 0.6, 2, 12)
    found.plan[5].emerged_on = date(2026, 3, 9)
    assert "came up in box 5" in found.cautions[-1]


def test_the_plans_seeds_are_read_or_else_named():
    typed = dict(enumerate(["40", "40.0", "", "ca. 40", "0"], start=1))
    found = counted(*[("a", [(2, 20, 9)])] * len(typed))
    found = replace(found, columns=[PlanColumn("Seeds", "seeds", ColumnKind.GROUPS, typed)])
    assert [box.seeds for box in found.outcomes] == [40, 40, 25, 25, 25]
    assert "seeds for boxes 4-5" in found.cautions[-1]


def test_photos_recover_a_reduction_of_30_percent(sprayed):
    control, treated = sprayed.growth(by="treatment", table="summary")[:2]
    assert (control.group, treated.control, treated.boxes) == ("control", "control", 4)
    assert treated.ratio == pytest.approx(0.7, abs=0.05) and treated.ratio_high < 1


def test_the_command_gives_tables_and_charts_and_refuses_slips(sprayed, tmp_path):
    growth = ("-C", sprayed.path, "growth", "--by", "Treatment", "--control", "Sprayed")
    files = "--csv", tmp_path / "curves.csv", "--chart", tmp_path / "chart.pdf", "--log"
    printed, written = pandas.DataFrame(rig_json(*growth, *files)), pandas.read_csv(files[1])
    pandas.testing.assert_frame_equal(printed, written)
    assert printed[printed.group == "control"].ratio.median() == pytest.approx(1 / 0.7, rel=0.1)
    with pypdfium2.PdfDocument(files[3]) as pdf:
        assert "Area per plant, mm² (log)" in pdf[0].get_textpage().get_text_range()
    assert b"Helvetica" not in files[3].read_bytes()
    assert re.search(r"Share that survived +control +8 +4 ", rig(*growth).stdout)
    for slip, remedy in (
        ({"by": "dose"}, "It has treatment"),
        ({"by": "treatment", "control": "water"}, "control; sprayed"),
        ({"control": "control"}, "Name the column"),
        ({"chart": tmp_path / "chart.png"}, "chart.pdf"),
    ):
        with pytest.raises(BadInput, match=remedy):
            sprayed.growth(**slip)


def test_a_release_holds_the_series_of_its_own_photos(sprayed, tmp_path):
    sprayed.export(tmp_path / "out", parts="segmented", boxes="5-6")
    released = [
        (r["box"], r["age_days"], r["area_mm2"], r["treatment"])
        for r in rows(tmp_path / "out", "growth")
    ]
    series = sprayed.growth(box="5-6", table="series")
    assert released == [(str(r.box), str(r.age_days), str(r.area_mm2), "sprayed") for r in series]
    assert {row.photographed for row in series} == {True, False}


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_the_r_example_runs_as_printed(tmp_path):
    (script,) = re.findall(r"```r\n(.*?)```", (ROOT / "docs/growth.md").read_text(), re.DOTALL)
    boxes = []
    for dose in (0, 5, 10, 20, 40, 80):
        for box in synthetic(TREATMENTS["no effect"], dose, boxes=2).curves:
            left = 1 / (1 + (dose / 15) ** 2)
            boxes.append(
                (str(dose), [(d.age_days, d.count, left * d.area_mm2 / d.count) for d in box.days])
            )
    table = b"".join(counted(*boxes).table(GrowthTable.BOXES).csv())
    (tmp_path / "boxes.csv").write_bytes(table.replace(b"treatment", b"dose"))
    done = subprocess.run(["Rscript", "-e", script], cwd=tmp_path, capture_output=True, text=True)
    low, ed50, high = map(float, done.stdout.split()[-3:])
    assert low < 15 < high and ed50 == pytest.approx(15, rel=0.25), done.stderr


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(
            st.text(max_size=60),
            st.integers(-40, 400),
            st.floats(0, 1e6).map(lambda y: round(y, 4)),
        ),
        min_size=1,
        max_size=8,
    ),
    st.booleans(),
)
def test_a_chart_holds_its_points_and_keeps_text_as_text(values, log):
    points = [ChartPoint(name, name, name, x, y, y / 9, y * 9) for name, x, y in values]
    figure = Figure(points, "<x>", "y", {"x": "x", "y": "y"}, [p.kind for p in points], log)
    drawing = lay_out(figure)
    for point in (at for s in drawing.shapes if isinstance(s, Stroke) for at in s.through):
        assert 0 <= point.real <= drawing.size.real and 0 <= point.imag <= drawing.size.imag
    svg = ElementTree.fromstring(chart_file(figure, ChartFormat.SVG))
    assert {each.tag.split("}")[1] for each in svg} == {"text", "polyline", "polygon"}
    _, *table = csv.reader(io.StringIO(chart_file(figure, ChartFormat.CSV).decode()))
    assert [(int(x), float(y)) for x, y in table] == [value[1:] for value in values]

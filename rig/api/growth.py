"""Growth by group, as tables and charts."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from rig.analysis.growth.choices import TRAIT_NAMES as TRAIT_NAMES
from rig.analysis.growth.choices import ChartFormat, CurveTrait, GrowthTable
from rig.api.opened import warn
from rig.api.parameters import About, File, OnlyBoxes, Where, choice, output_file
from rig.api.plants import MeasuredRows, Measuring
from rig.base.durable import write_durably

if TYPE_CHECKING:
    from rig.api.records import BoxCurve, Comparison, Figure


class GrowthRows(MeasuredRows[Any]):
    comparison: Comparison  # with the other tables


class Growing(Measuring):
    def growth(
        self,
        *,
        by: Annotated[
            str | None, About("A column of the plan, or several with commas.", metavar="COLUMN")
        ] = None,
        control: Annotated[
            str | None,
            About("The group to compare with. Default: one named so, or 0.", metavar="GROUP"),
        ] = None,
        age: Annotated[
            int | None, About("The summary's age in days. Default: the last in common.")
        ] = None,
        box: OnlyBoxes = None,
        where: Where = None,
        table: Annotated[
            GrowthTable | str, About("Groups by age, or at one age; each box likewise.")
        ] = GrowthTable.CURVES,
        csv: Annotated[File | None, About("Write that table.", metavar="FILE")] = None,
        chart: Annotated[
            File | None, About("Draw the curves, as .svg or .pdf.", metavar="FILE")
        ] = None,
        trait: Annotated[CurveTrait | str, About("What the chart shows.")] = CurveTrait.AREA,
        log: Annotated[bool, About("Give the chart a log scale.")] = False,
    ) -> GrowthRows:
        """Compare groups of boxes: area per plant by age, growth rate, emergence and survival.

        Means and ratios have 95 % intervals, with the box as the replicate. It measures what is
        not measured yet.
        """
        from rig.analysis.charts.files import chart_file
        from rig.analysis.growth.curves import box_curves

        table, trait = choice(GrowthTable, table), choice(CurveTrait, trait)
        kind = ChartFormat.SVG if Path(chart or "").suffix.lower() == ".svg" else ChartFormat.PDF
        chart_path = output_file(chart, f".{kind}") if chart else None
        csv_path = output_file(csv, ".csv") if csv else None
        boxes = self.chosen_boxes(box, where)
        self.compare([], boxes, by=by, control=control, age=age)  # a slip shows before the work
        found = self._measured(boxes)
        comparison = self.compare(box_curves(found.boxes), boxes, by=by, control=control, age=age)
        for caution in comparison.cautions:
            warn(caution)
        if chart_path:
            figure = self.growth_figure(comparison, trait, log=log)
            write_durably(chart_path, chart_file(figure, kind))
        if csv_path:
            write_durably(csv_path, b"".join(comparison.table(table).csv()))
        rows = GrowthRows(comparison.table(table).records(), found)
        rows.comparison = comparison
        return rows

    def compare(
        self,
        curves: Iterable[BoxCurve],
        boxes: list[int] | None = None,
        *,
        by: str | None = None,
        control: str | None = None,
        age: int | None = None,
    ) -> Comparison:
        """Of curves that are measured already."""
        from rig.analysis.growth.comparison import Comparison
        from rig.analysis.growth.groups import group_boxes
        from rig.study.plans.changes import all_boxes
        from rig.study.plans.columns import read_columns

        with self._folder.read() as db:
            plan, columns = all_boxes(db), read_columns(db)
        plan = plan if boxes is None else {box: plan[box] for box in sorted(boxes) if box in plan}
        own = [curve for curve in curves if curve.box in plan]
        grouping = group_boxes(plan, columns, by, control)
        return Comparison(plan, own, grouping, columns, self.settings.box.plants_per_box, age)

    def likely_grouping(self) -> str | None:
        """The plan's column with a control in it, or else its first that groups boxes."""
        from rig.analysis.growth.groups import likely_column

        return likely_column(self.cached(Growing.plan_columns))

    def growth_figure(
        self, comparison: Comparison, trait: CurveTrait, *, log: bool, each_box: bool = False
    ) -> Figure:
        from rig.analysis.growth.figures import boxes_figure, groups_figure

        return (boxes_figure if each_box else groups_figure)(comparison, trait, log=log)

    def plant_figure(self, box: int, plant: int) -> Figure:
        from rig.analysis.growth.figures import plant_figure

        rows = self.box_so_far(box)[0].plants
        return plant_figure(plant, (row for row in rows if row.plant == plant))

"""Growth by group, and every chart as a file."""

from dataclasses import dataclass, replace
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from pydantic import BeforeValidator

from rig.api import Study
from rig.api.records import (
    TRAIT_NAMES,
    BoxCurve,
    ChartFormat,
    Comparison,
    CurveTrait,
    Figure,
    GrowthTable,
    chart_file,
)
from rig.base.errors import BadInput
from rig.web.dependencies import TheRig, TheStudy
from rig.web.downloads import saved_as
from rig.web.paging import paged
from rig.web.rendering import Render

SPECIES_PER_PAGE = 12
MEDIA_TYPES = {"svg": "image/svg+xml", "pdf": "application/pdf", "csv": "text/csv"}

router = APIRouter(tags=["plants"])


@dataclass(frozen=True)
class GrowthQuery:
    """The options of `rig growth`."""

    by: str = ""
    control: str = ""
    age: Annotated[int | None, BeforeValidator(lambda typed: typed or None), Query()] = None
    species: str = ""
    box: int | None = None
    where: str = ""

    def of(self, study: Study, curves: list[BoxCurve]) -> Comparison:
        boxes = study.chosen_boxes(self.box, self.where)
        whole = study.compare(curves, boxes, by=self.by, control=self.control, age=self.age)
        return whole.of_species(self.species) if self.species else whole


Asked = Annotated[GrowthQuery, Depends()]


@router.get("/plants/growth", include_in_schema=False)
def growth_page(
    render: Render,
    rig: TheRig,
    asked: Asked,
    trait: CurveTrait = CurveTrait.AREA,
    log: bool = False,
    page: int = 1,
) -> Response:
    overview, study = rig.overviews.read(), rig.study
    asked = replace(asked, by=asked.by or study.likely_grouping() or "species")
    try:
        comparison = asked.of(study, overview.box_curves)
    except BadInput:  # the form sends the control of the column that was chosen before
        asked = replace(asked, control="")
        comparison = asked.of(study, overview.box_curves)
    grown = dict.fromkeys(curve.species for curve in comparison.curves if curve.points)
    shown = paged(list(grown), page, SPECIES_PER_PAGE)
    return render(
        "growth.html",
        overview=overview,
        asked=asked,
        query={name: v for name, v in vars(asked).items() if v not in ("", None)},
        comparison=comparison,
        shown=shown,
        each={species: comparison.of_species(species) for species in shown.rows},
        trait=trait,
        log=log,
        traits=list(CurveTrait),
        names=TRAIT_NAMES,
    )


@router.get("/api/growth")
def growth(rig: TheRig, asked: Asked, table: GrowthTable = GrowthTable.CURVES) -> list[object]:
    """As `rig growth`, from what is measured so far."""
    return list(asked.of(rig.study, rig.overviews.curves()).table(table).records())


@router.get("/api/growth.csv", response_class=Response)
def growth_table(rig: TheRig, asked: Asked, table: GrowthTable = GrowthTable.CURVES) -> Response:
    """As `rig growth --csv`, from what is measured so far."""
    csv = b"".join(asked.of(rig.study, rig.overviews.curves()).table(table).csv())
    return Response(csv, headers=saved_as(f"growth-{table}.csv"), media_type="text/csv")


@router.get("/api/charts/growth", response_class=Response)
def growth_chart(
    rig: TheRig,
    asked: Asked,
    trait: CurveTrait = CurveTrait.AREA,
    log: bool = False,
    each_box: bool = False,
    format: ChartFormat = ChartFormat.SVG,
) -> Response:
    """The curves of groups or of each box, or the table of the numbers that they show."""
    comparison = asked.of(rig.study, rig.overviews.curves())
    figure = rig.study.growth_figure(comparison, trait, log=log, each_box=each_box)
    return _file(figure, f"box-{asked.box}-{trait}" if asked.box else trait, format)


@router.get("/api/charts/plant/{number}/{plant}", response_class=Response)
def plant_chart(
    study: TheStudy, number: int, plant: int, format: ChartFormat = ChartFormat.SVG
) -> Response:
    """The area of one plant of a box."""
    return _file(study.plant_figure(number, plant), f"box-{number}-plant-{plant}", format)


def _file(figure: Figure, name: str, kind: ChartFormat) -> Response:
    headers = saved_as(f"{name}.{kind}")
    return Response(chart_file(figure, kind), headers=headers, media_type=MEDIA_TYPES[kind])

"""The command that finds the plants in any photos."""

from statistics import fmean
from typing import TYPE_CHECKING

from rig import api
from rig.base.report import Report
from rig.cli.building import CommandGroup
from rig.cli.output import table

if TYPE_CHECKING:
    from rig.api.records import Segmented


@CommandGroup("Plants").shows(api.segment)
def segment(results: list[Segmented]) -> Report:
    headings, done = ["File", "Plants", "Area (px)"], [r for r in results if not r.error]
    rows = [[r.path, len(r.plants), sum(plant.area_px for plant in r.plants)] for r in done]
    if scored := [r for r in done if r.iou is not None]:
        headings += ["IoU", "F1"]
        for row, result in zip(rows, done, strict=True):
            row += (None if score is None else f"{score:.3f}" for score in (result.iou, result.f1))
        iou, f1 = fmean(r.iou or 0 for r in scored), fmean(r.f1 or 0 for r in scored)
        rows.append([f"Mean of {len(scored)}", "", "", f"{iou:.3f}", f"{f1:.3f}"])
    unfit = any(problem.effect == "rejects" for r in done for problem in r.problems)
    return Report(table(headings, rows), attention=unfit or len(done) < len(results))

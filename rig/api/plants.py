"""The plants: finding them in any photo, and a study's measurements of them."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, overload

from rig.api.opened import Opened, settings_of, warn
from rig.api.parameters import (
    About,
    File,
    Files,
    OnlyBoxes,
    Photo,
    Where,
    Who,
    Why,
    box_numbers,
    choice,
    output_file,
    paths_of,
)
from rig.base.durable import write_durably
from rig.base.errors import BadInput
from rig.base.progress import Progress, no_progress
from rig.base.text import count
from rig.vision.plants.method import Method

if TYPE_CHECKING:
    from rig.api.records import (
        BayesModel,
        BoxCurve,
        BoxMeasurement,
        Entry,
        Measurements,
        OutlinedPhoto,
        PlanColumn,
        PlantDay,
        PlantMeasurement,
        Segmented,
    )


class PlantVerdict(StrEnum):
    WEED = "weed"
    FALSE = "false"
    SOWN = "sown"


MARKS = {PlantVerdict.WEED: "stray_weed", PlantVerdict.FALSE: "false_find", PlantVerdict.SOWN: None}


class MeasuredRows[Row](list[Row]):
    """A list that also names the photos with no rows: `failures`, and those `withheld`."""

    def __init__(self, rows: Iterable[Row], found: Measurements) -> None:
        super().__init__(rows)
        self.failures, self.withheld = found.failures, found.withheld

    @property
    def needs_attention(self) -> bool:
        return any(each.waits for each in (*self.failures, *self.withheld))


class Measuring(Opened):
    @overload
    def measure(
        self,
        *,
        box: OnlyBoxes = None,
        where: Where = None,
        by_box: Literal[False] = False,
        csv: File | None = None,
        withheld: bool = False,
    ) -> MeasuredRows[PlantMeasurement]: ...
    @overload
    def measure(
        self,
        *,
        box: OnlyBoxes = None,
        where: Where = None,
        by_box: Literal[True],
        csv: File | None = None,
        withheld: bool = False,
    ) -> MeasuredRows[BoxMeasurement]: ...
    def measure(
        self,
        *,
        box: OnlyBoxes = None,
        where: Where = None,
        by_box: Annotated[
            bool, About("A row for each box and day, not for each plant.", ("--boxes",))
        ] = False,
        csv: Annotated[File | None, About("Write a CSV file.", metavar="FILE")] = None,
        withheld: Annotated[bool, About("Also the rows that are doubtful or found wrong.")] = False,
    ) -> MeasuredRows[Any]:
        """Measure every plant on every day. Only what has changed is computed.

        `pandas.DataFrame(study.measure())` makes a table of the rows, with the plan's own columns.
        """
        from rig.analysis.plants.rows import BoxMeasurement, PlantMeasurement
        from rig.analysis.plants.tables import RowTable

        path = output_file(csv, ".csv") if csv else None
        found = self._measured(self.chosen_boxes(box, where), withheld)
        kind, rows = (BoxMeasurement, found.boxes) if by_box else (PlantMeasurement, found.plants)
        table = RowTable[Any](kind, rows, self.plan_columns())
        if path:
            write_durably(path, b"".join(table.csv()))
        return MeasuredRows(table.records(), found)

    def plan_columns(self) -> list[PlanColumn]:
        """The plan's own columns, such as a treatment, with each box's value."""
        from rig.study.plans.columns import read_columns

        with self._folder.read() as db:
            return read_columns(db)

    def chosen_boxes(self, box: OnlyBoxes = None, where: Where = None) -> list[int] | None:
        """Those that pass both filters. None stands for all."""
        from rig.study.db.lookup import get_box
        from rig.study.plans.columns import boxes_where

        passing = boxes_where(self.cached(Measuring.plan_columns), where) if where else None
        if box is None:
            return passing
        with self._folder.read() as db:
            numbers = [get_box(db, number).number for number in box_numbers(box)]
        return numbers if passing is None else sorted({*numbers} & {*passing})

    def plant(
        self,
        photo: Photo,
        number: Annotated[int, About("The plant's number, from `rig measure`.")],
        verdict: Annotated[PlantVerdict | str, About("What it is.")],
        *,
        who: Who = None,
        why: Why = "",
    ) -> Entry | None:
        """Mark a plant as a stray weed or a false find, or as sown after all."""
        from rig.analysis.dismissing import dismiss_plant
        from rig.study.db.models import Dismissal

        mark = MARKS[choice(PlantVerdict, verdict)]
        dismissal = Dismissal(mark) if mark else None
        return self._change(dismiss_plant, who, why, photo, number, dismissal)

    def box_so_far(self, box: int) -> tuple[Measurements, BoxCurve]:
        """A box's rows and its curve. This and the next three decode no photo."""
        from rig.analysis.growth.curves import box_curve
        from rig.analysis.measurements import measured_so_far
        from rig.study.db.lookup import get_box

        measured = measured_so_far(self._folder, [box])
        with self._folder.read() as db:
            return measured, box_curve(box, get_box(db, box).species, measured.boxes)

    def plant_days(self, box: int, plant: int) -> list[PlantDay]:
        """One plant through its days, each with a square to crop."""
        from rig.analysis.closeups import plant_days

        return plant_days(self._folder, box, plant)

    def outlined_photo(self, photo: int) -> OutlinedPhoto | None:
        """A photo's plants with their outlines and masks, if it is accepted and measured."""
        from rig.analysis.closeups import outlined_photo

        return outlined_photo(self._folder, photo)

    def plants_csv(self, boxes: list[int] | None) -> Iterator[bytes]:
        """A box at a time, so that a large study's rows need never be held together."""
        from rig.analysis.measurements import boxes_so_far
        from rig.analysis.pipeline.inputs import read_snapshot
        from rig.analysis.plants.rows import PlantMeasurement
        from rig.analysis.plants.tables import RowTable

        measured = boxes_so_far(read_snapshot(self._folder, boxes))
        rows = (row for each in measured for photo in each.believed for row in photo.rows)
        return RowTable(PlantMeasurement, rows, self.plan_columns()).csv()

    def boxes_csv(self, curves: Iterable[BoxCurve], boxes: list[int] | None) -> Iterator[bytes]:
        from rig.analysis.plants.rows import BoxMeasurement
        from rig.analysis.plants.tables import RowTable

        days = (
            day for curve in curves if boxes is None or curve.box in boxes for day in curve.days
        )
        return RowTable(BoxMeasurement, days, self.plan_columns()).csv()

    def _measured(self, numbers: list[int] | None, withheld: bool = False) -> Measurements:
        from rig.analysis.measurements import measure_study

        found = measure_study(
            self._folder, numbers, partial(self._progress, doing="Measuring"), withheld=withheld
        )
        for failure in found.failures:
            warn(f"Photo {failure.capture} of box {failure.box}: {failure.problem.message}")
        if doubts := [each for each in found.withheld if each.waits]:
            for each in doubts:
                warn(f"Photo {each.capture} of box {each.box} is in doubt. {each.problem.message}")
            warn("Their measurements wait in Review. Settle them with `rig trust` or `distrust`.")
        if nominal := sum(day.scale_source == "nominal" for day in found.boxes):
            doubt = "" if self.settings.box.has_rim else ", and may be far off"
            photos = count(nominal, "photo")
            warn(f"The scale is nominal for {photos}{doubt}; `rig calibrate` measures it.")
        return found


def segment(
    paths: Files,
    *,
    out: Annotated[File | None, About("Where to write a mask of each.", metavar="DIR")] = None,
    method: Annotated[Method | str | None, About("How plant is told from soil.")] = None,
    bayes: Annotated[
        File | None,
        About(
            "A fitted model (JSON), or a table of pixels with the columns red, green, blue "
            "and plant. Implies `--method bayes`.",
            metavar="FILE",
        ),
    ] = None,
    posterior: Annotated[bool, About("Also write the Bayes posterior as a picture.")] = False,
    against: Annotated[
        File | None, About("Score against your masks, named like the photos.", metavar="MASK_DIR")
    ] = None,
    study: File | None = None,
    progress: Progress = no_progress,
) -> list[Segmented]:
    """Find the plants in trays or crops, and write a mask of each photo.

    With a `study`, its settings and its labelled pixels are used.
    """
    from rig.vision.files.sources import PICTURE_SUFFIXES, find_files
    from rig.vision.plants.batch import plan_jobs, run_jobs
    from rig.vision.plants.segmenter import Segmenter

    method = choice(Method, method or (Method.BAYES if bayes else Method.DEFAULT))
    segmenter = Segmenter(method)
    if posterior or method is Method.BAYES:
        segmenter = Segmenter(method, _bayes_model(bayes, study))
    elif bayes:
        raise BadInput(f"The method {method} has no use for a Bayes model. Leave out one of them.")
    true_masks = find_files([Path(against)], PICTURE_SUFFIXES) if against else []
    photos, folder = find_files(paths_of(paths), PICTURE_SUFFIXES), Path(out) if out else None
    jobs, results = plan_jobs(photos, folder, posterior=posterior, true_masks=true_masks), []
    for result in run_jobs(jobs, settings_of(study), segmenter):
        if result.error:
            warn(f"Skipped {result.path}: {result.error}")
        elif against and result.iou is None:
            warn(f"{result.path} has no mask in {against}, so it is not scored.")
        for problem in result.problems:
            warn(f"{result.path}: {problem.message}")
        results.append(result)
        progress(len(results), len(jobs), "Segmenting")
    return results


def _bayes_model(file: File | None, study: File | None) -> BayesModel:
    """The file's, or else the study's, or else the paper's."""
    from rig.vision.plants.bayes_file import read_model
    from rig.vision.plants.types import PAPER_BAYES

    if file or not study:
        return read_model(Path(file)) if file else PAPER_BAYES
    from rig.analysis.pixel_labels import study_bayes
    from rig.study.folder import StudyFolder

    with StudyFolder.find(Path(study)) as folder:
        return study_bayes(folder)

"""The scale: its target, and calibrations from photos of it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rig.api.opened import Opened
from rig.api.parameters import (
    About,
    Day,
    File,
    LastDay,
    Who,
    Why,
    Written,
    choice,
    output_file,
    points,
)
from rig.api.setup import Paper, PaperSize
from rig.base.durable import write_durably
from rig.base.errors import BadInput

if TYPE_CHECKING:
    from rig.api.records import Calibrated, CalibrationView


class Calibrating(Opened):
    def calibrate(
        self,
        photo: Annotated[
            File | int | None,
            About("A photo of the target: a file, or a photo's id.", metavar="[PHOTO]"),
        ] = None,
        *,
        px_per_mm: Annotated[
            float | None, About("In place of a photo: the scale at the soil, if you know it.")
        ] = None,
        ends: Annotated[
            str | None,
            About(
                "With a photo's id: two ends of a known length in it, in pixels.",
                metavar="'X,Y X,Y'",
            ),
        ] = None,
        length_mm: Annotated[float | None, About("The length between those ends.")] = None,
        first_day: Annotated[
            Day,
            About("First day. Default: a target photo's, or else the start.", ("--from",), "DATE"),
        ] = None,
        last_day: LastDay = None,
        height_mm: Annotated[
            float | None,
            About(
                "The target's height above the soil. "
                "Default: 0 if it is cut out, and the rim's if the sheet is whole."
            ),
        ] = None,
        bar_mm: Annotated[float, About("The check bar's length as printed.")] = 200,
        who: Who = None,
        why: Why = "",
    ) -> Calibrated:
        """Set the scale, by the target, a known length or a figure. Measurements follow at once."""
        from rig.analysis.calibration import calibrate, calibrate_by_figure, calibrate_by_length

        days = self._day(first_day), self._day(last_day)
        source = photo if photo is None or isinstance(photo, int) else _file_or_id(str(photo))
        match source, px_per_mm, ends, length_mm:
            case None, float() | int() as figure, None, None:
                return self._change(calibrate_by_figure, who, why, figure, days)
            case int(number), None, str(marked), float() | int() as mm:
                return self._change(calibrate_by_length, who, why, number, points(marked), mm, days)
        if source is None or (px_per_mm, ends, length_mm) != (None, None, None):
            raise BadInput(
                "Give one of three: a photo of the target; a photo's number with two ends and "
                "their length; or the pixels in a millimetre."
            )
        return self._change(
            calibrate,
            who,
            why,
            source,
            first_day=days[0],
            last_day=days[1],
            height_mm=height_mm,
            bar_mm=bar_mm,
        )

    def calibrations(self) -> list[CalibrationView]:
        """List the calibrations. `rig undo` takes one back."""
        from rig.study.photos.calibrations import list_calibrations

        return list_calibrations(self._folder)

    def calibration_entries(self) -> dict[int, int]:
        """For each calibration, the entry in the history whose undoing takes it back."""
        from rig.analysis.calibration import calibration_entries

        return calibration_entries(self._folder)


def target(
    out: Annotated[File, About("The PDF to write.", metavar="OUT.pdf")],
    *,
    paper: Paper = PaperSize.A4,
) -> Written:
    """Make the scale target for `rig calibrate`."""
    write_durably(path := output_file(out, ".pdf"), target_pdf(paper))
    return Written(path)


def target_pdf(paper: Paper = PaperSize.A4) -> bytes:
    from rig.labels import target

    return target.target_pdf(choice(PaperSize, paper).value)


def _file_or_id(text: str) -> Path | int:
    is_id = text.isascii() and text.isdigit() and len(text) < 19 and not Path(text).is_file()
    return int(text) if is_id else Path(text)

"""The scale: its target, and calibrations from photos of it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rig.api.opened import Opened
from rig.api.parameters import About, Day, File, LastDay, Who, Why, Written, choice, output_file
from rig.api.setup import Paper, PaperSize
from rig.base.durable import write_durably

if TYPE_CHECKING:
    from rig.api.records import Calibrated, CalibrationView


class Calibrating(Opened):
    def calibrate(
        self,
        photo: Annotated[File | int, About("A photo of the target: a file, or a photo's id.")],
        *,
        first_day: Annotated[
            Day, About("First day. Default: the photo's.", ("--from",), "DATE")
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
        """Measure the scale from a photo of the target. Measurements follow at once."""
        from rig.analysis.calibration import calibrate

        return self._change(
            calibrate,
            who,
            why,
            photo if isinstance(photo, int) else _file_or_id(str(photo)),
            first_day=self._day(first_day),
            last_day=self._day(last_day),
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

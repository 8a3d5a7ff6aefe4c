"""A person's corrections of the plants' outlines: in the editor, or through files."""

from collections.abc import Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rig.analysis.plants.gestures import Gesture as Gesture
from rig.analysis.plants.gestures import Tool as Tool
from rig.api.opened import Opened
from rig.api.parameters import About, File, OnlyBoxes, Who, Why, box_numbers, choice
from rig.base.errors import BadInput

if TYPE_CHECKING:
    from rig.analysis.outline_files import OutlineFile as OutlineFile
    from rig.api.records import Entry


class Outlining(Opened):
    def outlines(
        self,
        *,
        out: Annotated[
            File | None, About("Write a picture of the numbers for each photo.", metavar="DIR")
        ] = None,
        source: Annotated[
            File | None, About("Read such pictures, as one correction.", ("--from",), "DIR")
        ] = None,
        box: OnlyBoxes = None,
        who: Who = None,
        why: Why = "",
    ) -> list[OutlineFile]:
        """Write the plants' outlines for napari, Fiji or your own model, or read them back.

        Each is `DIR/<photo>.png`, in 16 bits. A pixel's value is its plant's number.
        """
        from rig.analysis.outline_files import read_outlines, write_outlines

        boxes = None if box is None else box_numbers(box)
        progress = partial(self._progress, doing="Outlines")
        if out and not source:
            return write_outlines(self._folder, Path(out), boxes, progress)
        if source and not out:
            return self._change(read_outlines, who, why, Path(source), boxes, progress)
        raise BadInput("Name either a folder to write, or one to read.")

    def warm_up_editor(self) -> None:
        """Load the libraries that edits need, so that the first is as quick as the rest."""
        import_module("rig.analysis.editing")

    def edit_plants(
        self,
        photo: int,
        tool: Tool | str,
        points: Sequence[tuple[float, float]] = (),
        *,
        radius_px: int = Gesture.radius_px,
        plant: int | None = None,
        number: int | None = None,
        who: str | None = None,
        why: str = "",
    ) -> Entry | None:
        """Use one of the editor's tools. Points are in the photo's stored pixels."""
        from rig.analysis.editing import edit_plants

        gesture = Gesture(choice(Tool, tool), tuple(points), radius_px, plant, number)
        return self._change(edit_plants, who, why, photo, gesture)

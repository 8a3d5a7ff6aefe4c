"""Labelling pixels, the Bayes classifier that is fitted on them, and the study's method."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

from rig.api.opened import Opened
from rig.api.parameters import About, Who, Why, choice
from rig.vision.plants.method import Method

if TYPE_CHECKING:
    from rig.api.records import BayesModel, DrawnPixel, Entry, LabelledPixel


class Labelling(Opened):
    def draw_pixels(self, photo: int, number: int, seed: int | None = None) -> list[DrawnPixel]:
        """Draw pixels at random from a photo's soil, to be labelled. Nothing is stored."""
        from rig.analysis.pixel_labels import draw_pixels

        return draw_pixels(self._folder, photo, number, seed)

    def pick_pixel(self, photo: int, x: int, y: int) -> DrawnPixel:
        """One pixel of your choice, as `draw_pixels` shows it."""
        from rig.analysis.pixel_labels import pick_pixel

        return pick_pixel(self._folder, photo, (x, y))

    def label_pixels(
        self,
        photo: int,
        is_plant: Mapping[tuple[int, int], bool],
        *,
        who: Who = None,
        why: Why = "",
    ) -> Entry | None:
        """Add to the labelled pixels, each given by x and y."""
        from rig.analysis.pixel_labels import label_pixels

        return self._change(label_pixels, who, why, photo, is_plant)

    def labelled_pixels(self) -> list[LabelledPixel]:
        from rig.analysis.pixel_labels import labelled_pixels

        return labelled_pixels(self._folder)

    def forget_pixels(self, *, who: Who = None, why: Why = "") -> Entry | None:
        """Go back to the paper's parameters."""
        from rig.analysis.pixel_labels import forget_pixels

        return self._change(forget_pixels, who, why)

    def bayes(self) -> BayesModel:
        """The paper's model until pixels are labelled. Raises BadInput if the labels give none."""
        from rig.analysis.pixel_labels import study_bayes

        return study_bayes(self._folder)

    def use_method(
        self,
        method: Annotated[Method | str, About("How plant is told from soil.")],
        *,
        who: Who = None,
        why: Why = "",
    ) -> Entry | None:
        """Change the method that every photo is measured by."""
        from rig.analysis.method_changes import use_method

        return self._change(use_method, who, why, choice(Method, method))

"""Labelling pixels, the Bayes classifier that is fitted on them, and the study's method."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from rig.api.opened import Opened
from rig.api.parameters import Who, Why, choice
from rig.vision.plants.method import Method

if TYPE_CHECKING:
    from rig.api.records import BayesModel, DrawnPixel, Entry, LabelledPixel


class Labelling(Opened):
    def draw_pixels(self, photo: int, number: int, seed: int | None = None) -> list[DrawnPixel]:
        """Draw pixels at random from a photo, to be labelled. Nothing is stored."""
        from rig.analysis.pixel_labels import draw_pixels

        return draw_pixels(self._folder, photo, number, seed)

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

    def use_method(self, method: Method | str) -> None:
        """Every photo is then measured by it. Labels that give no model are refused first."""
        from rig.study.settings_changes import change_settings

        if (chosen := choice(Method, method)) is Method.BAYES:
            self.bayes()
        change_settings(self._folder, {"analysis": {"method": chosen.value}})

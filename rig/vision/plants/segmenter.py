"""How plant is told from soil. Importing this does not load OpenCV."""

from dataclasses import dataclass

from rig.vision.plants.method import Method
from rig.vision.plants.types import PAPER_BAYES, VERSION, BayesModel


@dataclass(frozen=True)
class Segmenter:
    """A method with all that it needs. Only `masks` looks inside it."""

    method: Method = Method.DEFAULT
    bayes: BayesModel = PAPER_BAYES

    @property
    def key(self) -> str:
        """Segmenters with the same key give the same masks."""
        model = self.bayes.model_dump_json() if self.method is Method.BAYES else ""
        return f"{VERSION} {self.method} {model}"


DEFAULT_SEGMENTER = Segmenter()

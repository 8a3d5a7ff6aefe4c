"""What segmentation takes and gives. Importing this does not load OpenCV."""

import zlib
from dataclasses import dataclass, field, fields
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator

from rig.protocol.facts import Point
from rig.vision.plants.method import Method as Method

VERSION = 9  # raise it whenever the same photo would give other results

Rgb = NDArray[np.uint8]  # rows, columns, 3
Mask = NDArray[np.bool_]
Triple = tuple[float, float, float]
Share = Annotated[float, Field(ge=0, le=1)]

_LEAST_VARIANCE = 1e-9  # far below the 1.3e-6 that rounding to 8 bits adds


class BayesModel(BaseModel):
    """Two Gaussian classes over RGB in 0–1 that share one covariance."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    plant_prior: float = Field(gt=0, lt=1)
    plant_mean: tuple[Share, Share, Share]
    background_mean: tuple[Share, Share, Share]
    covariance: tuple[Triple, Triple, Triple]

    @model_validator(mode="after")
    def _invertible(self) -> Self:
        matrix = np.array(self.covariance)
        if not np.allclose(matrix, matrix.T) or np.linalg.eigvalsh(matrix)[0] < _LEAST_VARIANCE:
            raise ValueError("the covariance must be symmetric and positive definite")
        return self


# As printed by Giselsson et al. (2017), who fitted it on 40 pixels of one photo.
PAPER_BAYES = BayesModel(
    plant_prior=0.325,
    plant_mean=(0.2600, 0.3306, 0.0817),
    background_mean=(0.3695, 0.2940, 0.2173),
    covariance=((0.0071, 0.0055, 0.0036), (0.0055, 0.0053, 0.0039), (0.0036, 0.0039, 0.0043)),
)


def pack_mask(mask: Mask) -> bytes:
    return zlib.compress(np.packbits(mask).tobytes(), 1)


def unpack_mask(packed: bytes, bbox: tuple[int, int, int, int]) -> Mask:
    _, _, width, height = bbox
    bits = np.frombuffer(zlib.decompress(packed), np.uint8)
    return np.unpackbits(bits, count=width * height).reshape(height, width).view(np.bool_)


@dataclass(frozen=True)
class Plant:
    """Positions are in the stored pixels of the full-size photo; whole numbers are centres."""

    bbox: tuple[int, int, int, int]  # x, y, width, height
    packed_mask: bytes = field(repr=False)  # from `pack_mask`, the size of the bbox
    area_px: int
    centroid: Point
    width_px: float  # the greatest distance across
    perimeter_px: float  # of all its parts, holes included
    hull_area_px: float
    mean_rgb: Triple  # 0–255
    touching: bool  # it probably holds or touches more than one plant
    leaves_frame: bool

    @property
    def mask(self) -> Mask:
        """This plant's own pixels within its bbox."""
        return unpack_mask(self.packed_mask, self.bbox)

    @property
    def window(self) -> tuple[slice, slice]:
        """The bbox, as an index into the photo."""
        x, y, width, height = self.bbox
        return np.s_[y : y + height, x : x + width]


@dataclass(frozen=True)
class Traits:
    """A plant without its mask."""

    area_px: int
    bbox: tuple[int, int, int, int]
    centroid: Point
    width_px: float
    perimeter_px: float
    hull_area_px: float
    mean_rgb: Triple
    touching: bool
    leaves_frame: bool

    @classmethod
    def of(cls, plant: Plant, **more: Any) -> Self:
        return cls(**{each.name: getattr(plant, each.name) for each in fields(Traits)} | more)


@dataclass(frozen=True)
class PlantMap:
    width_px: int
    height_px: int
    plants: tuple[Plant, ...]  # from the top of the photo down
    green_cover: float | None  # the share of the soil in view under plants; None with no soil
    soil: tuple[Point, ...] | None = None  # its corners, as given or as found

    @property
    def mask(self) -> Mask:
        """Every plant's pixels, at full size."""
        mask = np.zeros((self.height_px, self.width_px), np.bool_)
        for plant in self.plants:
            mask[plant.window] |= plant.mask
        return mask

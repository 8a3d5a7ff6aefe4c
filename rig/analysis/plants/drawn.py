"""Outlines that a person has given. They are pixels of the photo, so they outlive any method."""

from base64 import b64decode, b64encode
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from rig.vision.plants.types import Mask, Plant, unpack_mask

NO_PLANT = 0


class MaskOrigin(StrEnum):
    MACHINE = "machine"
    CONFIRMED = "confirmed"  # by a person, as the machine made it
    EDITED = "edited"
    IMPORTED = "imported"  # from a file, which a person or another model made


@dataclass(frozen=True)
class Drawn:
    """One whole plant, or pixels that belong to none."""

    bbox: tuple[int, int, int, int]
    pixels: str  # a packed mask, in base 64
    origin: MaskOrigin
    number: int  # as it was then, which holds unless `follows` leads to another
    follows: tuple[int, int, int] | None = None  # an earlier photo, and a pixel of the plant there
    unnamed: bool = False  # nobody chose its number, so it may yet prove to be a known plant

    @classmethod
    def of(cls, shape: Plant, origin: MaskOrigin, number: int) -> Self:
        return cls(shape.bbox, b64encode(shape.packed_mask).decode(), origin, number)

    @property
    def mask(self) -> Mask:
        return unpack_mask(b64decode(self.pixels), self.bbox)


Redrawing = tuple[Drawn, ...]  # all the plants that one edit changed

"""Folders of labelled pictures: `images/NAME.jpg` or `.png` beside `masks/NAME.png`."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.vision.files.pixels import decode_rgb, encode_png
from rig.vision.plants.types import Rgb

Labels = NDArray[np.uint8]
GROUND, UNKNOWN, PLANT = 0, 128, 255


@dataclass(frozen=True)
class Labelled:
    rgb: Rgb
    labels: Labels

    @classmethod
    def read(cls, image: Path) -> Labelled:
        mask = image.parents[1] / "masks" / f"{image.stem}.png"
        labels = np.asarray(cv2.imread(str(mask), cv2.IMREAD_GRAYSCALE), np.uint8)
        return cls(decode_rgb(image.read_bytes()), labels)

    def write(self, folder: Path, name: str) -> None:
        for kind, pixels in (("images", self.rgb), ("masks", self.labels)):
            (folder / kind).mkdir(parents=True, exist_ok=True)
            (folder / kind / f"{name}.png").write_bytes(encode_png(pixels))


def pictures_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix in (".jpg", ".png"))


def split(paths: list[Path]) -> tuple[list[Path], list[Path]]:
    """Those to train on, and the quarter that is held out for the benchmark.

    Names that are the same up to the first underscore, as one plot's or one video's, stay together.
    """
    source = {path: path.stem.split("_")[0] for path in paths}
    held_out = set(sorted(set(source.values()))[::4])
    return (
        [path for path in paths if source[path] not in held_out],
        [path for path in paths if source[path] in held_out],
    )

"""A band of bars as a few scan lines for the decoders: plainly, and then with ever more repair."""

from collections.abc import Iterator

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from rig.vision.files.pixels import Grey
from rig.vision.picture import Floats, Patch, Picture, percentile

_LEAST_AGREEMENT = 0.9  # between two repeats of a barcode, where both are visible
_LEAST_SHARED_BARS = 6


def renderings(picture: Picture, band: Patch, columns: int, lanes: int) -> Iterator[Grey]:
    """Each spans the band's length in `columns` pixels."""
    cut = picture.cut(band, columns, 2 * lanes)
    plain = stretched(cv2.resize(cut, (columns, lanes), interpolation=cv2.INTER_AREA))
    yield plain
    # zxing-cpp wants a code on two lines. A line made from all lanes may count twice, but a single
    # lane may not: one glint or leaf can turn a 5 into an 8 there, for both decoders.
    yield _behind_leaves(cut).repeat(2, axis=0)
    lines = np.vstack([plain, *[np.median(plain, axis=0)] * 2], dtype=np.float32)
    for sigma in (2, 4):
        soft = cv2.GaussianBlur(lines, (6 * sigma + 1, 1), sigma)
        yield _levelled(2.2 * lines - 1.2 * soft, 30 * sigma + 1)


def stretched(image: MatLike) -> Grey:
    low, high = cv2.minMaxLoc(image)[:2]
    gain = 255 / max(high - low, 1)
    return np.asarray(cv2.convertScaleAbs(image, alpha=gain, beta=-low * gain), np.uint8)


def _levelled(lines: MatLike, window: int) -> Grey:
    """Even out sheen and shadow, since zxing-cpp has one threshold for a whole line."""
    kernel = np.ones((1, window), np.uint8)
    white = cv2.blur(cv2.dilate(lines, kernel), (window, 1))
    black = cv2.blur(cv2.erode(lines, kernel), (window, 1))
    darkness = (white - lines) / np.maximum(white - black, 80)
    return np.asarray((1.25 - 1.5 * darkness).clip(0, 1) * 255, np.uint8)


def _behind_leaves(cut: Grey) -> Grey:
    """A slanting leaf hides each bar at some heights only, so every column can still be told."""
    lines: list[NDArray[np.floating]] = []
    for trim in (round(0.1 * len(cut)), round(0.2 * len(cut))):
        middle = cut[trim : len(cut) - trim]
        lightest, darkest = middle.max(axis=0), middle.min(axis=0)
        ink, paper = percentile(darkest, 8), percentile(lightest, 90)
        contrast = max(paper - ink, 1)
        white = ((lightest - ink) / contrast * 4 - 2.4).clip(0, 1)
        black = (1.6 - (darkest - ink) / contrast * 8).clip(0, 1)
        lines += [white, (1 + white - black) / 2]
        if (filled := _filled_from_repeats(white - black)) is not None:
            lines.append(filled)
    return np.asarray(np.array(lines) * 255, np.uint8)


def _filled_from_repeats(line: Floats) -> Floats | None:
    """Fill what is wholly hidden from the next barcode along the strip, if the two agree.

    `line` is 1 on paper, −1 on ink and 0 under a leaf.
    """
    size = len(line)
    agreement, overlap = _autocorrelation(line), _autocorrelation(np.abs(line))
    shared_ink = _autocorrelation((-line).clip(0))
    fits = agreement > _LEAST_AGREEMENT * overlap
    fits[: size // 8] = False
    pitch = int(np.argmax(shared_ink * fits))
    inked = (line[pitch:] < -0.5) & (line[: size - pitch] < -0.5)
    if not fits[pitch] or np.count_nonzero(inked[1:] > inked[:-1]) < _LEAST_SHARED_BARS:
        return None
    others = np.pad(line[pitch:], (0, pitch)) + np.pad(line[:-pitch], (pitch, 0))
    return np.asarray((1 + line + others.clip(-1, 1) * (1 - np.abs(line))) / 2)


def _autocorrelation(line: Floats) -> Floats:
    spectrum = np.fft.rfft(line, cv2.getOptimalDFTSize(len(line)) * 2)
    return np.fft.irfft(np.abs(spectrum) ** 2)[: len(line)]

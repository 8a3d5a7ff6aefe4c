"""Every barcode in a picture, and which decoders agree on it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from rig.protocol.facts import Symbol
from rig.protocol.payload import parse_label
from rig.vision.barcodes.decoders import Read, zbar_available, zbar_reads, zxing_reads
from rig.vision.barcodes.locating import bar_bands, onto_rim, print_spots
from rig.vision.barcodes.scanlines import renderings, stretched
from rig.vision.files.pixels import Grey
from rig.vision.picture import Floats, Patch, Picture, power_of_two_below
from rig.vision.texture import CELL_PX, Texture, measure_texture

_COLUMNS_PER_CELL = 4 * CELL_PX
_MAX_COLUMNS = 8000
_MAX_LANES = 24
_MAX_SEARCH_PX = 3000  # the longest side that a search of the whole picture looks at
_MAX_SECOND_LOOKS = 40


def read_symbols(
    picture: Picture, texture: Texture, rim_sides: Sequence[Patch], whole_frame: bool
) -> tuple[Symbol, ...]:
    """In a rig frame, labels have a known size; other sizes are tried only if none is read."""
    reader, factor = _Reader(picture), round(texture.cell / CELL_PX)
    reader.read_bands(onto_rim(bar_bands(texture), rim_sides, texture.cell), texture.cell)
    reader.read_spots(print_spots(texture), texture.cell)
    if whole_frame and reader.has_label:
        reader.read_qr_codes(2 * factor)  # those too coarse to look like print
    else:
        for other in _other_textures(picture, factor):
            reader.read_bands(bar_bands(other), other.cell)
            reader.read_spots(print_spots(other), other.cell)
        reader.read_everywhere()
    return tuple(symbol for _, symbol in sorted(reader.symbols.items()))


class _Reader:
    def __init__(self, picture: Picture) -> None:
        self.symbols: dict[str, Symbol] = {}
        self._picture = picture
        self._second_looks = 0

    @property
    def has_label(self) -> bool:
        return any(parse_label(text) and self._settled(text) for text in self.symbols)

    def read_bands(self, bands: Sequence[Patch], cell: float) -> None:
        seen = [sighting for band in bands for sighting in self._read_band(band, cell)]
        for text, place in seen:
            self._look_again(text, place)

    def read_spots(self, spots: Sequence[Patch], cell: float) -> None:
        for spot in spots:
            # Small modules need every pixel, and only a small spot can have them.
            step = max(cell / _COLUMNS_PER_CELL, min(spot.length, spot.height) / 300)
            size = np.ceil([spot.length / step, spot.height / step]).astype(int)
            for read in zxing_reads(self._picture.cut(spot, *size.tolist()), qr=True):
                corners = spot.to_picture((read.points / size - 0.5) * (spot.length, spot.height))
                self._confirm_qr(read.text, corners)

    def read_everywhere(self) -> None:
        """zxing-cpp's own search, for barcodes that look like nothing we expect."""
        picture = self._picture
        factor = power_of_two_below(2 * max(picture.width, picture.height) / _MAX_SEARCH_PX)
        for read in zxing_reads(picture.shrunk(factor), qr=False, search=True):
            self._note(read.text, by_zxing=True)
            place = _patch_of(read.points * factor)
            place = replace(place, length=1.4 * place.length, height=max(4, place.height))
            self._look_again(read.text, place)
        self.read_qr_codes(factor)

    def read_qr_codes(self, factor: int) -> None:
        for read in zxing_reads(self._picture.shrunk(factor), qr=True, search=True):
            self._confirm_qr(read.text, read.points * factor)

    def _read_band(self, band: Patch, cell: float) -> list[tuple[str, Patch]]:
        """Each text that either decoder saw, with where to look for it again."""
        columns = min(_MAX_COLUMNS, round(band.length / cell * _COLUMNS_PER_CELL))
        lanes = min(_MAX_LANES, math.ceil(2 * band.height / cell))
        seen: list[tuple[str, Patch]] = []
        for attempt, image in enumerate(renderings(self._picture, band, columns, lanes)):
            by_zxing = zxing_reads(image, qr=False)
            # zbar is much the slower, so it gets a repaired band only to confirm it.
            # Where nothing is left to confirm, it looks for strays on every other line.
            known = by_zxing and all(self._settled(read.text) for read in by_zxing)
            lines = image[1::2] if known and len(image) > 1 else image
            by_zbar = self._compare(lines, by_zxing) if by_zxing or not attempt else []
            for read in by_zxing:
                left, right = (np.sort(read.points[:2, 0]) / columns - 0.5) * band.length
                place = band.moved((left + right) / 2, 0, 1.4 * (right - left), band.height)
                seen.append((read.text, place))
            seen += [(read.text, band) for read in by_zbar]
            if by_zxing:
                break
        return seen

    def _look_again(self, text: str, place: Patch) -> None:
        """A box number that one decoder missed may be a second box, so it gets more effort."""
        if self._settled(text) or not parse_label(text) or self._second_looks >= _MAX_SECOND_LOOKS:
            return
        self._second_looks += 1
        columns = max(900, min(_MAX_COLUMNS, round(place.length)))
        for image in renderings(self._picture, place, columns, _MAX_LANES):
            by_zxing = zxing_reads(image, qr=False)
            self._compare(image, by_zxing)
            for read in by_zxing:
                if read.text == text and not self._settled(text):
                    self._compare(_alone(image, read), [read])
            if self._settled(text):
                return

    def _compare(self, image: Grey, by_zxing: list[Read]) -> list[Read]:
        """Let zbar read the same image, note who saw what, and return zbar's reads."""
        by_zbar = zbar_reads(image, qr=False)
        for read in by_zbar:
            self._note(read.text, by_zbar=True)
        for read in by_zxing:
            there = {other.text for other in by_zbar if _same_place(read, other)}
            # If zbar also sees another number there, one of the two is a misread. Such a read may
            # still contradict a known label, but it must not be what names the box.
            rivals = there - {other.text for other in by_zxing}
            disputed = any(map(parse_label, rivals)) and not self.has_label
            agreed = read.text in there and not disputed
            self._note(read.text, by_zbar=agreed, by_zxing=True)
        return by_zbar

    def _confirm_qr(self, text: str, corners: Floats) -> None:
        self._note(text, by_zxing=True)
        # Odd bytes in a QR code can abort the process inside zbar, so it sees only box labels.
        if self._settled(text) or not parse_label(text):
            return
        code = _patch_of(corners)
        place = replace(code, length=1.4 * code.length, height=1.4 * code.height)
        for size in (160, 110, 260):
            image = stretched(self._picture.cut(place, size, size))
            if any(read.text == text for read in zbar_reads(image, qr=True)):
                self._note(text, by_zbar=True, by_zxing=True)
                return

    def _note(self, text: str, *, by_zbar: bool = False, by_zxing: bool = False) -> None:
        """Two lone reads from different places never add up to an agreement."""
        known = self.symbols.get(text)
        if known is None or (by_zxing, by_zbar) > (known.by_zxing, known.by_zbar):
            self.symbols[text] = Symbol(text, by_zbar, by_zxing)

    def _settled(self, text: str) -> bool:
        symbol = self.symbols.get(text)
        return symbol is not None and symbol.by_zxing and (symbol.by_zbar or not zbar_available())


def _other_textures(picture: Picture, factor: int) -> Iterator[Texture]:
    """For bars finer and coarser than a rig's labels."""
    if factor > 1:
        yield measure_texture(picture.shrunk(factor // 2), factor // 2)
    elif max(picture.width, picture.height) <= _MAX_SEARCH_PX // 3:
        doubled = cv2.resize(picture.shrunk(1), None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
        yield measure_texture(np.asarray(doubled, np.uint8), 0.5)
    for coarser in (2 * factor, 4 * factor, 8 * factor):
        if min(picture.shrunk(coarser).shape) >= 4 * CELL_PX:
            yield measure_texture(picture.shrunk(coarser), coarser)


def _patch_of(corners: Floats) -> Patch:
    (x, y), (dx, dy) = corners.mean(axis=0), corners[1] - corners[0]
    return Patch(x, y, math.atan2(dy, dx), math.hypot(dx, dy), math.dist(corners[0], corners[3]))


def _alone(image: Grey, read: Read) -> Grey:
    """White beyond a whole barcode's ends: Aarhus labels leave less margin than zbar wants."""
    left, right = int(read.points[:, 0].min()), int(read.points[:, 0].max())
    slack = 1 + (right - left) // 100
    cleared = image.copy()
    cleared[:, : max(0, left - slack)] = cleared[:, right + slack :] = 255
    return cleared


def _same_place(by_zxing: Read, by_zbar: Read) -> bool:
    left, right = by_zxing.points[:, 0].min(), by_zxing.points[:, 0].max()
    distances = np.abs(by_zbar.points[:, 0] - (left + right) / 2)
    return bool((distances < 0.65 * (right - left)).any())

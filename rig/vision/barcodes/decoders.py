"""The two barcode decoders, behind one shape of answer."""

from dataclasses import dataclass
from functools import cache
from types import ModuleType

import numpy as np
import zxingcpp
from numpy.typing import NDArray

from rig.vision.files.pixels import Grey

_LINEAR = zxingcpp.BarcodeFormats(
    [zxingcpp.BarcodeFormat.Code39Std, zxingcpp.BarcodeFormat.Code128]
)
_QR = zxingcpp.BarcodeFormats([zxingcpp.BarcodeFormat.QRCodeModel2])


@dataclass(frozen=True)
class Read:
    text: str
    points: NDArray[np.float64]  # zxing-cpp: four corners, in reading order; zbar: some on its ends


@cache
def _pyzbar() -> ModuleType | None:
    try:
        import pyzbar.pyzbar as module
    except ImportError, OSError:
        return None
    return module  # type: ignore[no-any-return]


def zbar_available() -> bool:
    return _pyzbar() is not None


def zxing_reads(image: Grey, *, qr: bool, search: bool = False) -> list[Read]:
    """Linear codes along rows, or QR codes. `search` adds columns and smaller scales."""
    reads = []
    for code in zxingcpp.read_barcodes(
        image,
        formats=_QR if qr else _LINEAR,
        try_rotate=search,
        try_downscale=search,
        try_invert=False,
    ):
        at = code.position
        corners = (at.top_left, at.top_right, at.bottom_right, at.bottom_left)
        reads.append(Read(code.text, np.array([(p.x, p.y) for p in corners], float)))
    return reads


def zbar_reads(image: Grey, *, qr: bool) -> list[Read]:
    """Nothing without libzbar. Equal linear codes come back as one."""
    zbar = _pyzbar()
    if zbar is None:
        return []
    kinds = [zbar.ZBarSymbol.QRCODE] if qr else [zbar.ZBarSymbol.CODE39, zbar.ZBarSymbol.CODE128]
    return [
        Read(code.data.decode(errors="replace"), np.array(code.polygon, float).reshape(-1, 2))
        for code in zbar.decode(image, symbols=kinds)
    ]

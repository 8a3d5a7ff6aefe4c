"""Custom functions, as a photo records them. libgphoto2 2.5.34 cannot read them from the body."""

import re
import struct

EXIF_BYTES = 65_536
SHUTTER_BUTTON = 0x701
METERS_ONLY = (1, 3)  # "AE lock/AF" and "AE/AF, no AE lock"


def has_back_button_focus(jpeg: bytes) -> bool:
    """A function is its code, a count of 1, and its value. Editors move them, so this searches."""
    found = re.search(struct.pack("<II", SHUTTER_BUTTON, 1) + b"(.)\0\0\0", jpeg[:EXIF_BYTES])
    return found is not None and ord(found[1]) in METERS_ONLY

"""Two calls that go straight to libgphoto2, since python-gphoto2 takes their text for UTF-8.

It crashes on an owner's name in Latin-1, which a second-hand camera may well hold.
"""

import ctypes
import os
import time
from pathlib import Path

import gphoto2 as gp

NAME_BYTES = 128  # a CameraFilePath is the name, and then the folder

_library = ctypes.CDLL("libgphoto2.so.6", os.RTLD_NOLOAD)  # the one that gphoto2 has loaded
_free = ctypes.CDLL(None).free
_LogFunction = ctypes.CFUNCTYPE(
    None, ctypes.c_int, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_void_p
)


def next_event(camera: gp.Camera) -> tuple[int, str]:
    """The event's kind, and its text or the path of its file. It does not wait."""
    kind, data = ctypes.c_int(), ctypes.c_void_p()
    pointer = ctypes.c_void_p(int(camera.this))
    code = _library.gp_camera_wait_for_event(
        pointer, 0, ctypes.byref(kind), ctypes.byref(data), None
    )
    if code < gp.GP_OK:
        raise gp.GPhoto2Error(code)
    if data.value is None:
        return kind.value, ""
    text = ctypes.string_at(data.value)
    if kind.value == gp.GP_EVENT_FILE_ADDED:
        text = ctypes.string_at(data.value + NAME_BYTES) + b"/" + text
    _free(data)
    return kind.value, text.decode("latin-1")


def log_to(path: Path) -> object:
    """Append the library's log to a file, which outlasts a crash, while the result is kept."""
    file = path.open("ab", buffering=0)

    def write(_level: int, domain: bytes, line: bytes, _data: object) -> None:
        file.write(b"%.3f %s: %s\n" % (time.monotonic(), domain, line))

    function = _LogFunction(write)
    _library.gp_log_add_func(gp.GP_LOG_DEBUG, function, None)
    return function

"""Photos of a rig that is not ours: a dark tray with no rim or label, and no EXIF."""

import io

import cv2
import numpy as np
from PIL import Image

SIZE = (800, 600)
PLACES = ((300, 130), (470, 170), (620, 120), (330, 400), (500, 330), (640, 480))
SOIL = "200,20 760,20 760,580 200,580"


def tray_photo(day, *, ground="peat", shift=(0, 0), places=PLACES, kind="JPEG", exif=None):
    """At 2 px/mm. Left of the tray lies a green card, which never moves."""
    random = np.random.default_rng(1)
    tray = np.full((600, 800, 3), 60, np.float32)
    if ground == "peat":
        tray += cv2.GaussianBlur(random.normal(0, 90, (600, 800)), (0, 0), 2)[..., None]
    tray = tray.clip(0, 255).astype(np.uint8)
    for place in places:
        cv2.ellipse(tray, place, (16 + 2 * day, 9 + day), place[0], 0, 360, (80, 140, 40), -1)
    picture = np.roll(tray, shift[::-1], (0, 1))
    picture[:, :170] = 200
    picture[250:300, 50:110] = (60, 150, 50)
    picture[0, day] = 0
    file = io.BytesIO()
    Image.fromarray(picture).save(file, kind, quality=92, exif=exif or Image.Exif())
    return file.getvalue()


def write_series(folder, days=3, name="tray_2021-05-0{}-10-05.jpg", **how):
    paths = [folder / name.format(day) for day in range(1, days + 1)]
    for day, path in enumerate(paths, 1):
        path.parent.mkdir(parents=True, exist_ok=True)
        options = {key: value(day) if callable(value) else value for key, value in how.items()}
        path.write_bytes(tray_photo(day, **options))
    return paths

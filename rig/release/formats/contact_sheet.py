"""One picture that shows each species from young to old."""

import io
from collections import defaultdict
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from rig.labels.lettering import FONT_FILE
from rig.release.contents.manifest import Contents
from rig.release.options import Part
from rig.vision.files.preview import preview_jpeg

CONTACT_SHEET = "contact-sheet.jpg"
CELL_PX, CAPTION_PX, COLUMNS, MOST_SPECIES = 128, 24, 8, 60


def contact_sheet(folder: Path, contents: Contents) -> bytes:
    rows = _crop_rows(contents) or _tray_row(contents)
    row_px = CAPTION_PX + CELL_PX
    columns = max([3, *map(len, rows.values())])  # three leave room for a caption
    sheet = Image.new("RGB", (columns * CELL_PX, max(len(rows), 1) * row_px), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.truetype(FONT_FILE, 16)
    for row, (caption, files) in enumerate(rows.items()):
        pen.text((4, row * row_px + 2), caption, "black", font)
        for column, file in enumerate(files):
            with Image.open(io.BytesIO(preview_jpeg(folder / file, 2 * CELL_PX))) as picture:
                cell = ImageOps.fit(picture, (CELL_PX - 2, CELL_PX - 2))
            sheet.paste(cell, (column * CELL_PX + 1, row * row_px + CAPTION_PX))
    encoded = io.BytesIO()
    sheet.save(encoded, "JPEG", quality=88)
    return encoded.getvalue()


def _crop_rows(contents: Contents) -> dict[str, list[str]]:
    """Of each species, one crop at each of several ages."""
    by_age: dict[str, dict[int, str]] = defaultdict(dict)
    for crop in contents.crops():
        part = contents.manifest.options.crop_folders[0]
        by_age[crop.species].setdefault(crop.age_days, f"{part}/{crop.file}")
    return {
        species: _spread([files[age] for age in sorted(files)])
        for species, files in list(by_age.items())[:MOST_SPECIES]
    }


def _tray_row(contents: Contents) -> dict[str, list[str]]:
    if Part.FULLIMAGES not in contents.manifest.options.parts:
        return {}
    return {"Tray photos": _spread([f"{Part.FULLIMAGES}/{row.file}" for row in contents.images()])}


def _spread(files: list[str]) -> list[str]:
    places = {round(step * (len(files) - 1) / (COLUMNS - 1)) for step in range(COLUMNS)}
    return [files[place] for place in sorted(places)]

"""The confusion matrix as a picture."""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from rig.base.durable import replacing
from rig.base.errors import BadInput
from rig.labels.lettering import FONT_FILE
from rig.species.scoring import Score

CELL, MARGIN, TEXT_PX = 52, 16, 18
MAX_SPECIES, MAX_NAME = 100, 40
RIGHT, WRONG = (23, 78, 140), (186, 66, 12)


def save_confusion(result: Score, path: Path) -> None:
    """Cells hold counts, and are shaded by their share of the true species."""
    if len(result.classes) > MAX_SPECIES:
        raise BadInput(f"Over {MAX_SPECIES} species do not fit a picture. Use --json instead.")
    font = ImageFont.truetype(FONT_FILE, TEXT_PX)
    names = [c.species[:MAX_NAME] for c in result.classes]
    title = (
        f"Weighted F1 {result.f1:.3f} (95 % interval {result.ci_low:.3f} to {result.ci_high:.3f})"
    )
    labels = _label_strip(names, "True", font)
    left, top, side = MARGIN + labels.width, 2 * MARGIN + TEXT_PX, CELL * len(names)
    width = max(left + side, MARGIN + round(font.getlength(title))) + MARGIN
    picture = Image.new("RGB", (width, top + side + labels.width + MARGIN), "white")
    picture.paste(labels, (MARGIN, top))
    picture.paste(_label_strip(names, "Predicted", font, turned=True), (left, top + side))
    draw = ImageDraw.Draw(picture)
    draw.text((MARGIN, MARGIN), title, "black", font)
    for row, counts in enumerate(result.confusion):
        for column, number in enumerate(counts):
            depth = (number / max(sum(counts), 1)) ** 0.5
            tint = tuple(round(255 + (c - 255) * depth) for c in (WRONG, RIGHT)[row == column])
            x, y = left + column * CELL, top + row * CELL
            draw.rectangle((x, y, x + CELL, y + CELL), tint, "#d8d8d8")
            if number:
                ink = "white" if depth > 0.7 else "black"
                draw.text((x + CELL / 2, y + CELL / 2), str(number), ink, font, "mm")
    with replacing(path) as part:
        picture.save(part, "PNG")


def _label_strip(
    names: list[str], axis: str, font: ImageFont.FreeTypeFont, *, turned: bool = False
) -> Image.Image:
    width = round(max(map(font.getlength, names))) + TEXT_PX + 2 * MARGIN
    strip = Image.new("RGB", (width, CELL * len(names)), "white")
    for index, name in enumerate(names):
        place = (width - MARGIN / 2, (index + 0.5) * CELL)
        ImageDraw.Draw(strip).text(place, name, "black", font, "rm")
    across = strip.rotate(90, expand=True)
    place = (across.width / 2, across.height - TEXT_PX / 2)
    if turned:
        ImageDraw.Draw(across).text(place, axis, "#555555", font, "mm")
        return across
    upright = strip.rotate(-90, expand=True)
    ImageDraw.Draw(upright).text((place[0], TEXT_PX / 2), axis, "#555555", font, "mm")
    return upright.rotate(90, expand=True)

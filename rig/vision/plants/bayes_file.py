"""A Bayes model from a user's file."""

import codecs
import math
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from rig.base.errors import BadInput
from rig.base.tables import TableRow, read_file, read_table
from rig.vision.plants.bayes import fit
from rig.vision.plants.types import BayesModel

_HEADINGS = {"red": ["r"], "green": ["g"], "blue": ["b"], "plant": ["is_plant", "label", "class"]}
_LABELS = dict.fromkeys(("1", "true", "yes", "plant"), True) | dict.fromkeys(
    ("0", "false", "no", "background", "soil"), False
)


def read_model(path: Path) -> BayesModel:
    """A model saved as JSON, or one fitted to a table of labelled pixels."""
    data = read_file(path)
    text = data.removeprefix(codecs.BOM_UTF8).lstrip()
    if text.startswith(b"{"):
        try:
            return BayesModel.model_validate_json(text)
        except ValidationError as error:
            first = error.errors()[0]
            cause = ": ".join([*map(str, first["loc"][:1]), first["msg"]])
            raise BadInput(f"{path} is no Bayes model ({cause}). Fit it again.") from None
    rows = read_table(data, str(path), _HEADINGS, list(_HEADINGS))
    colours, labels = zip(*(_pixel(row, path) for row in rows), strict=True)
    pixels = np.array(colours)
    return fit(pixels * 255 if pixels.max() <= 1 else pixels, labels)


def _pixel(row: TableRow, path: Path) -> tuple[list[float], bool]:
    where = f"{path}, row {row.number}"
    try:
        colour = [float(row.known[name].replace(",", ".")) for name in ("red", "green", "blue")]
    except ValueError:
        colour = [math.nan]
    if not all(0 <= level <= 255 for level in colour):
        raise BadInput(f"{where}: red, green and blue must be numbers from 0 to 255.")
    label = _LABELS.get(row.known["plant"].casefold())
    if label is None:
        raise BadInput(f'{where}: write 1 or 0 under "plant".')
    return colour, label

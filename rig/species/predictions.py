"""Reading anyone's predictions, with their own labels and folds or with a release's."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from rig.base.errors import BadInput
from rig.base.tables import TableRow, read_file, read_table
from rig.base.text import count
from rig.protocol.aarhus import species_key
from rig.species.choices import Folds
from rig.species.names import some_of
from rig.species.release_table import read_release, require_cells
from rig.species.scoring import Prediction

FILE_HEADINGS = ("file_name", "path", "file_path", "image")
PREDICTED_HEADINGS = ("prediction", "pred", "y_pred", "predicted_species", "predicted_label")
WITH_LABELS = {
    "fold": ("cv_fold", "fold_id"),
    "true": ("truth", "actual", "y_true", "true_species", "true_label"),
    "predicted": PREDICTED_HEADINGS,
}
WITH_FILES = {"file": FILE_HEADINGS, "species": ("predicted", *PREDICTED_HEADINGS)}
SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")
NO_VALUE = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "?"})


def read_predictions(path: Path) -> list[Prediction]:
    """From the columns fold, true and predicted."""
    try:
        rows = _read(path, WITH_LABELS)
    except BadInput as error:
        if "no row of headings" in str(error):
            raise BadInput(f'{error} For "file" and "species", give --release.') from error
        raise
    cells = [[_plain(row.known[column]) for column in WITH_LABELS] for row in rows]
    numbered = [fold.isdecimal() for fold, _, _ in cells]
    if any(numbered) and not all(numbered):
        odd = rows[numbered.index(False)]
        raise BadInput(
            f'{path}, row {odd.number}: the fold is "{odd.known["fold"]}", but other folds are '
            "whole numbers. Correct it."
        )
    return [Prediction(fold.casefold(), true, predicted) for fold, true, predicted in cells]


def read_predictions_for(path: Path, release: Path, folds: Folds) -> list[Prediction]:
    """From the columns file and species, which must cover the release exactly once."""
    crops = {_crop_key(crop.file): crop for crop in read_release(release)}
    rows: defaultdict[tuple[str, ...], list[TableRow]] = defaultdict(list)
    for row in _read(path, WITH_FILES):
        rows[_crop_key(row.known["file"])].append(row)
    missing = [crop.file for key, crop in crops.items() if key not in rows]
    repeated = [_located(found) for key, found in rows.items() if key in crops and len(found) > 1]
    unknown = [_located(found) for key, found in rows.items() if key not in crops]
    faults = [
        f"{count(len(files), 'file')} {fault}: {some_of(files)}."
        for files, fault in ((missing, "missing"), (repeated, "repeated"), (unknown, "unknown"))
        if files
    ]
    if faults:
        remedy = f"Give one row for each crop, named as in {next(iter(crops.values())).file}."
        raise BadInput("\n".join([f"{path} does not match the release.", *faults, remedy]))
    return [
        Prediction(crop.folds[folds], crop.species, rows[key][0].known["species"])
        for key, crop in crops.items()
    ]


def _read(path: Path, headings: Mapping[str, Sequence[str]]) -> list[TableRow]:
    rows = read_table(read_file(path), str(path), headings, list(headings))
    require_cells(rows, str(path), tuple(headings))
    for row in rows:
        for column, cell in row.known.items():
            if cell.casefold() in NO_VALUE or SPREADSHEET_ERROR.fullmatch(cell):
                raise BadInput(f'{path}, row {row.number}: "{column}" is "{cell}". Give a value.')
    return rows


def _plain(cell: str) -> str:
    """3, 03, +3 and 3.0 are the same fold or class."""
    cell = unicodedata.normalize("NFKC", cell)
    number = re.fullmatch(r"'?\+?0*([0-9]+)(?:[.,]0*)?", cell)
    return number[1] if number else cell


def _crop_key(file: str) -> tuple[str, ...]:
    *folders, name = re.split(r"[/\\]+", file)
    return (*map(species_key, folders[-1:]), name.casefold())


def _located(rows: list[TableRow]) -> str:
    return f"{rows[0].known['file']} (row {some_of([row.number for row in rows])})"

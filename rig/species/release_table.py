"""The labels and folds of an exported release."""

import re
from dataclasses import dataclass
from pathlib import Path

from rig.base.errors import BadInput
from rig.base.tables import TableRow, read_file, read_table
from rig.species.choices import Folds

TABLE = Path("tables/plants.csv")
PARTS = ("Nonsegmented", "Segmented")
FOLD_COLUMNS = {Folds.SHUFFLED: "fold", Folds.PLANT: "plant_fold", Folds.BOX: "box_fold"}
COLUMNS = ("file", "species", *FOLD_COLUMNS.values())


@dataclass(frozen=True)
class ReleasedCrop:
    file: str  # below either part
    species: str
    folds: dict[Folds, str]


def release_around(folder: Path) -> Path | None:
    """The release that `folder` is, or is a part of."""
    whole = folder.resolve()
    root = whole.parent if whole.name in PARTS else folder
    return root if (root / TABLE).is_file() else None


def read_release(folder: Path) -> list[ReleasedCrop]:
    root = release_around(folder)
    if root is None:
        raise BadInput(f"{folder} has no {TABLE}. Name a folder that `rig export` wrote.")
    name = str(root / TABLE)
    rows = read_table(read_file(root / TABLE), name, dict.fromkeys(COLUMNS, ()), COLUMNS)
    require_cells(rows, name, COLUMNS)
    return [
        ReleasedCrop(
            _unescaped(row.known["file"]),
            _unescaped(row.known["species"]),
            {kind: row.known[column] for kind, column in FOLD_COLUMNS.items()},
        )
        for row in rows
    ]


def require_cells(rows: list[TableRow], name: str, columns: tuple[str, ...]) -> None:
    for row in rows:
        for column in columns:
            if not row.known[column]:
                raise BadInput(f'{name}, row {row.number}: "{column}" is empty. Fill it in.')


def _unescaped(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running the cell."""
    return re.sub(r"^'(?=[=+@-])", "", cell)

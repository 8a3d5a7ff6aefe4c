"""Labelled pictures: a folder of species, a release, or a table of files."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from rig.base.errors import BadInput
from rig.base.tables import TableRow, read_file, read_table
from rig.protocol.aarhus import species_key
from rig.species.choices import Folds, View
from rig.species.names import one_spelling, some_of
from rig.species.predictions import FILE_HEADINGS
from rig.species.release_table import PARTS, read_release, release_around, require_cells
from rig.vision.files.sources import PICTURE_SUFFIXES, find_files

MAX_PICTURES = 60_000
TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods"})
HEADINGS = {
    "file": FILE_HEADINGS,
    "species": (),
    "observation": ("observation_id",),
    "view": ("content",),
}


@dataclass(frozen=True)
class Specimen:
    path: Path
    name: str  # within its collection
    view: View
    species: str = ""
    observation: str = ""  # pictures of one plant share it; empty for a picture on its own
    folds: dict[Folds, str] = field(default_factory=dict)


def read_collection(source: Path, view: View = View.CROP) -> list[Specimen]:
    """`view` is that of the pictures that name none."""
    if source.is_file():
        pictures = read_picture_table(source, view, ("file", "species"))
    elif source.is_dir():
        pictures = _read_folder(source, view)
    else:
        raise BadInput(f"{source} is not a folder or a table. Check the name.")
    check_count(pictures)
    species = one_spelling(picture.species for picture in pictures)
    if len(set(species)) < 2:
        raise BadInput(
            f"{source} holds pictures of {'only ' + species[0] if species else 'no species'}. "
            "Name a folder with a subfolder of pictures for each of two or more species."
        )
    pictures = [replace(p, species=name) for p, name in zip(pictures, species, strict=True)]
    for members in observations(pictures):
        if len(names := sorted({pictures[index].species for index in members})) > 1:
            raise BadInput(
                f'{source}: observation "{pictures[members[0]].observation}" has several species '
                f"({some_of(names)}). Give each plant its own observation."
            )
    return pictures


def pictures_to_identify(paths: list[Path], view: View, *, together: bool) -> list[Specimen]:
    """Files, folders or one table. Those that are `together` show one plant or box."""
    if len(paths) == 1 and paths[0].suffix.lower() in TABLE_SUFFIXES:
        pictures = read_picture_table(paths[0], view, ("file",))
    else:
        pictures = [Specimen(file, str(file), view) for file in find_files(paths, PICTURE_SUFFIXES)]
    check_count(pictures)
    return [replace(picture, observation="all") for picture in pictures] if together else pictures


def check_count(pictures: list[Specimen]) -> None:
    if len(pictures) > MAX_PICTURES:
        raise BadInput(f"That is over {MAX_PICTURES:,} pictures. Use fewer at a time.")


def observations(pictures: list[Specimen]) -> list[list[int]]:
    """The positions of each observation's pictures."""
    groups: dict[str | int, list[int]] = {}
    for index, picture in enumerate(pictures):
        groups.setdefault(picture.observation or index, []).append(index)
    return list(groups.values())


def read_picture_table(table: Path, view: View, required: tuple[str, ...]) -> list[Specimen]:
    rows = read_table(read_file(table), str(table), HEADINGS, required)
    require_cells(rows, str(table), required)
    pictures: dict[Path, Specimen] = {}
    for row in rows:
        name = row.known["file"].replace("\\", "/")
        if (path := table.parent / name) in pictures:
            raise BadInput(f"{table}, row {row.number}: {name} is listed twice. Remove one.")
        labels = (row.known.get(column, "") for column in ("species", "observation"))
        pictures[path] = Specimen(
            path, name, _view_of(row, table) or view, next(labels), next(labels)
        )
    return _all_present(list(pictures.values()), table.parent)


def _view_of(row: TableRow, table: Path) -> View | None:
    cell = row.known.get("view", "")
    try:
        return View(species_key(cell)) if cell else None
    except ValueError:
        raise BadInput(
            f'{table}, row {row.number}: "{cell}" is not a view. Use one of {", ".join(View)}.'
        ) from None


def _read_folder(folder: Path, view: View) -> list[Specimen]:
    part = next((folder / name for name in PARTS if (folder / name).is_dir()), folder)
    if part == folder and (folder / "Fullimages").is_dir():
        raise BadInput(f"{folder} holds whole trays only. Export it with the crops of its plants.")
    if release_around(folder):
        if part == folder and (zipped := next(folder.glob("*egmented.zip"), None)):
            raise BadInput(f"The crops are in {zipped}. Unpack it where it lies.")
        crops = read_release(folder)
        released = [Specimen(part / c.file, c.file, view, c.species, folds=c.folds) for c in crops]
        return _all_present(released, part)
    folders = [species for species in sorted(part.iterdir()) if species.is_dir()]
    files = (path.relative_to(part) for species in folders for path in sorted(species.rglob("*")))
    return [
        Specimen(part / file, file.as_posix(), view, file.parts[0])
        for file in files
        if file.suffix.lower() in PICTURE_SUFFIXES and "/." not in f"/{file.as_posix()}"
    ]


def _all_present(pictures: list[Specimen], folder: Path) -> list[Specimen]:
    if missing := [picture.name for picture in pictures if not picture.path.is_file()]:
        raise BadInput(f"Listed, but not in {folder}: {some_of(missing)}. Check the names.")
    return pictures

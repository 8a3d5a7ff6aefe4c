"""Turning a release's contents into its files."""

from functools import partial
from pathlib import Path

from rig.base.cores import in_threads
from rig.base.progress import Progress
from rig.release.contents.manifest import Contents
from rig.release.formats.citation import citation_cff, licence_notice
from rig.release.formats.coco import COCO_FILE, write_coco
from rig.release.formats.contact_sheet import CONTACT_SHEET, contact_sheet
from rig.release.formats.croissant import CROISSANT_FILE, croissant
from rig.release.formats.datasheet import datasheet
from rig.release.formats.pictures import write_pictures
from rig.release.formats.tables import SPECIES_INDEX, species_index, tables_of, write_tables
from rig.release.options import Part
from rig.release.staging import Staging


def write_release(stage: Staging, root: Path, contents: Contents, progress: Progress) -> None:
    manifest, options = contents.manifest, contents.manifest.options
    _write_all_pictures(stage, root, contents, progress)
    if Part.FULLIMAGES in options.parts:
        stage.write(SPECIES_INDEX, species_index(manifest))
    if manifest.segmentation:
        with stage.text(COCO_FILE) as file:
            write_coco(file, contents)
    write_tables(stage, contents)
    stage.write(CONTACT_SHEET, contact_sheet(stage.folder, contents))
    tables = tables_of(contents)
    stage.write(CROISSANT_FILE, croissant(manifest, tables, stage.checksums).encode())
    stage.write("README.md", datasheet(contents, tables, stage.checksums).encode())
    if options.authors:
        stage.write("CITATION.cff", citation_cff(manifest).encode())
    if options.licence:
        stage.write("LICENSE", licence_notice(manifest).encode())


def _write_all_pictures(stage: Staging, root: Path, contents: Contents, progress: Progress) -> None:
    """Threads use every core here: hashing, decoding and encoding all release the GIL."""
    write = partial(write_pictures, stage, root, manifest=contents.manifest)
    for done, _ in enumerate(in_threads(write, contents.photos()), start=1):
        progress(done, contents.manifest.images)

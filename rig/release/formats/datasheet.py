"""The release's README: what it holds, how it was made, and what is missing."""

import re
from collections import Counter
from collections.abc import Iterable
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from rig.base.text import spans
from rig.protocol.optics import compute_optics
from rig.protocol.settings import Settings
from rig.release.contents.manifest import Contents
from rig.release.contents.rows import ReleaseRow
from rig.release.options import FIELD_PART, LICENCES


def datasheet(contents: Contents, tables: Iterable[type[ReleaseRow]]) -> str:
    manifest = contents.manifest
    images: Counter[tuple[str, object]] = Counter()
    for image in contents.images():
        images.update(
            [("protocol", image.protocol), ("scale", image.scale_source), ("all", "")]
            + [("tethered", image.protocol)] * ("delay" not in (image.not_checked or ""))
            + [("overridden", "")] * image.overridden
            + [("equipment", f"{image.camera or 'unknown camera'}, {image.lens or 'unknown lens'}")]
        )
    crops: Counter[str] = Counter()
    for crop in contents.crops():
        crops.update(all=1, label=crop.shows_label, unsure=not crop.identity_sure)
        crops[crop.mask_origin] += 1
    protocols = [Settings.model_validate(values) for values in manifest.protocols]
    environment = Environment(
        finalize=_plain_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    template = environment.from_string((files(__package__) / "datasheet.md").read_text("utf-8"))
    return template.render(
        m=manifest,
        options=manifest.options,
        licence=LICENCES.get(manifest.options.licence),
        images=images,
        crops=crops,
        protocols=[(settings, compute_optics(settings)) for settings in protocols],
        change_counts=Counter(row.change for row in manifest.changes),
        never_came_up=_never_came_up(contents),
        tables=list(tables),
        field_part=FIELD_PART,
        spans=spans,
    )


def _never_came_up(contents: Contents) -> list[str]:
    boxes = contents.manifest.boxes
    sown = {box.species for box in boxes if box.sown or box.state == "not_germinated"}
    came_up = {b.species for b in boxes if b.emerged or (b.images and b.state != "not_germinated")}
    return [row.species for row in contents.manifest.species if row.species in sown - came_up]


def _plain_text(value: object) -> str:
    """Whatever a user typed stays text in Markdown."""
    text = str(value).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^#", r"\\\g<0>", text)

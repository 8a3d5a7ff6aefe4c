"""The release's README: what it holds, how it was made, and what is missing."""

import re
from collections import Counter
from collections.abc import Iterable
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from rig.base.text import count, name_boxes, spans
from rig.protocol.state import Stage
from rig.release.checksums import Checksums
from rig.release.contents.manifest import Contents, Manifest
from rig.release.contents.rows import ReleaseRow
from rig.release.formats.hub_card import hub_header
from rig.release.formats.tallies import CropTally, boxes_by_gap, recorded
from rig.release.options import FIELD_PART, LICENCES


def datasheet(contents: Contents, tables: Iterable[type[ReleaseRow]], written: Checksums) -> str:
    manifest, images = contents.manifest, list(contents.images())
    environment = Environment(
        finalize=_plain_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    template = environment.from_string((files(__package__) / "datasheet.md").read_text("utf-8"))
    return hub_header(manifest) + template.render(
        m=manifest,
        options=manifest.options,
        licence=LICENCES.get(manifest.options.licence),
        holds={name.partition("/")[0] for name in written},
        images=images,
        recorded=recorded(images),
        crops=CropTally(contents.crops(), manifest.uncropped),
        gaps=boxes_by_gap(manifest.boxes),
        change_counts=Counter(row.change for row in manifest.changes),
        never_came_up=_never_came_up(manifest),
        tables=list(tables),
        field_part=FIELD_PART,
        count=count,
        name_boxes=name_boxes,
        spans=spans,
    )


def _never_came_up(manifest: Manifest) -> list[str]:
    """Only where a person has said so of every box. One that was just sown may still come."""
    others = {box.species for box in manifest.boxes if box.state != Stage.NOT_GERMINATED}
    return [row.species for row in manifest.species if row.species not in others]


def _plain_text(value: object) -> str:
    """Whatever a user typed stays text in Markdown."""
    text = str(value).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^#", r"\\\g<0>", text)

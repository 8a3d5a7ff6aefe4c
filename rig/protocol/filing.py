"""Which box a photo shows. In doubt it stays unfiled, for a person to settle."""

from collections.abc import Container
from dataclasses import dataclass
from enum import StrEnum

from rig.protocol.facts import PhotoFacts
from rig.protocol.payload import Label, parse_label
from rig.protocol.problems import Fault, Problem, unfiles, warns

INSTALL_ZBAR = "Install it with `sudo apt install libzbar0`, then start again."


class FiledBy(StrEnum):
    CODED_LABEL = "coded_label"
    BARE_LABEL = "bare_label"
    SCANNER = "scanner"
    LISTED = "listed"  # by whoever imported it: in a manifest, its file's name, or for all
    PERSON = "person"


@dataclass(frozen=True)
class Roster:
    """The labels that a study answers to."""

    boxes: Container[int]
    study_code: str | None = None  # None outside a study, where any study's label names its box
    coded_boxes: Container[int] = ()  # already seen with a coded label


@dataclass(frozen=True)
class Filing:
    box: int | None
    filed_by: FiledBy | None
    problems: tuple[Problem, ...] = ()


def file_photo(facts: PhotoFacts, roster: Roster, scanned_box: int | None = None) -> Filing:
    try:
        return _certain_filing(facts, roster, scanned_box)
    except Fault as doubt:
        return Filing(None, None, doubt.problems)


def with_listed_box(by_label: Filing, box: int) -> Filing:
    """An importer's word files a photo with no label, and never overrules one."""
    if by_label.box not in (None, box):
        message = f"It is listed as box {box}, but its label says {by_label.box}. Give its box."
        return Filing(None, None, (unfiles("list_mismatch", message),))
    unread = all(problem.code in ("no_label", "zbar_missing") for problem in by_label.problems)
    return Filing(box, FiledBy.LISTED) if by_label.box is None and unread else by_label


def admit(label: Label, roster: Roster) -> None:
    """Raise a Fault unless the label belongs to one of this study's boxes."""
    if label.study_code and roster.study_code not in (None, label.study_code):
        message = (
            f"This is box {label.box} of study {label.study_code}, and this is study "
            f"{roster.study_code}. Take the box out, or give it this study's label."
        )
        raise Fault(unfiles("other_study", message))
    if label.box not in roster.boxes:
        message = f"Box {label.box} is not in the plan. Add it to the plan, or check the label."
        raise Fault(unfiles("unknown_box", message))
    if not label.study_code and label.box in roster.coded_boxes:
        message = (
            f"This label is a plain {label.box}, but box {label.box} now wears a coded label. "
            "Check which box this is, and give it its coded label."
        )
        raise Fault(unfiles("retired_label", message))


def _certain_filing(facts: PhotoFacts, roster: Roster, scanned_box: int | None) -> Filing:
    certain, unconfirmed = _labels(facts)
    # Without libzbar no bare number is ever confirmed, yet one can still contradict a coded label.
    witnesses = certain if facts.zbar_available or not certain else certain + unconfirmed
    boxes = sorted({label.box for label in witnesses})
    if len(boxes) > 1:
        message = (
            f"The photo shows labels of boxes {' and '.join(map(str, boxes))}. "
            "Leave one box in the rig, with only its own labels, and press again."
        )
        raise Fault(unfiles("two_boxes", message))
    coded = [label for label in certain if label.study_code]
    for label in coded or certain:
        admit(label, roster)
    shown = boxes or sorted({label.box for label in unconfirmed})
    if scanned_box is not None and shown and scanned_box not in shown:
        message = (
            f"Box {scanned_box} was scanned, but the photo shows box {shown[0]}. "
            "Check the box in the rig, and press again."
        )
        raise Fault(unfiles("scan_mismatch", message))
    if boxes:
        return Filing(boxes[0], FiledBy.CODED_LABEL if coded else FiledBy.BARE_LABEL)
    if facts.rig_empty:
        return Filing(scanned_box, FiledBy.SCANNER if scanned_box else None)
    if scanned_box is not None:
        message = "No label was readable in the photo, so the scan filed it. Renew the labels."
        return Filing(scanned_box, FiledBy.SCANNER, (warns("filed_by_scan", message),))
    if unconfirmed and not facts.zbar_available:
        message = f"A plain box number needs two decoders, and libzbar is missing. {INSTALL_ZBAR}"
        raise Fault(unfiles("zbar_missing", message))
    message = (
        "No label could be read. Move leaves off a label and press again, or give the box number."
    )
    raise Fault(unfiles("no_label", message))


def _labels(facts: PhotoFacts) -> tuple[list[Label], list[Label]]:
    """Labels that are certain, and bare numbers that only one decoder read."""
    certain: list[Label] = []
    unconfirmed: list[Label] = []
    for symbol in facts.symbols:
        if label := parse_label(symbol.text):
            sure = label.study_code or (symbol.by_zbar and symbol.by_zxing)
            (certain if sure else unconfirmed).append(label)
    return certain, unconfirmed

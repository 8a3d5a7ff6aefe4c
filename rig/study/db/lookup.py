"""Fetching rows that a user named."""

from collections.abc import Sequence

from sqlmodel import Session, SQLModel, col, select

from rig.base.errors import NotFound
from rig.study.db.models import Box, Capture

LARGEST_ID = 2**63 - 1
IDS_AT_ONCE = 500


def fetch[Row: SQLModel](db: Session, table: type[Row], key: int, missing: str) -> Row:
    row = db.get(table, key) if 0 <= key <= LARGEST_ID else None
    if row is None:
        raise NotFound(missing)
    return row


def get_box(db: Session, number: int) -> Box:
    return fetch(db, Box, number, f"Box {number} is not in the plan. Check the number.")


def get_capture(db: Session, capture_id: int) -> Capture:
    return fetch(db, Capture, capture_id, f"There is no photo {capture_id}. Check the number.")


def get_captures(db: Session, ids: Sequence[int]) -> list[Capture]:
    """Each once, in the order given."""
    found: dict[int, Capture] = {}
    for start in range(0, len(ids), IDS_AT_ONCE):
        some = [each for each in ids[start : start + IDS_AT_ONCE] if 0 <= each <= LARGEST_ID]
        found |= {row.id: row for row in db.exec(select(Capture).where(col(Capture.id).in_(some)))}
    return [found.get(each) or get_capture(db, each) for each in dict.fromkeys(ids)]

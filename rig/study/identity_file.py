"""photos/study.json: which study the photos are of, and its plan, should nothing else survive."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sqlmodel import Session, col, select

from rig.base.durable import write_durably
from rig.base.errors import BadInput
from rig.study.db.models import Box, Identity

IDENTITY_FILE = "study.json"


def read_identity(photos: Path) -> Identity | None:
    return _read(photos)[0]


def read_kept_plan(photos: Path) -> list[Box] | None:
    """None if there is none: 0.2.0 kept the identity alone."""
    return _read(photos)[1]


def identity_file(db: Session) -> bytes:
    boxes = db.exec(select(Box).order_by(col(Box.number))).all()
    return _render(db.exec(select(Identity)).one(), boxes)


def write_identity(photos: Path, identity: Identity, boxes: Sequence[Box] | None = None) -> None:
    write_durably(photos / IDENTITY_FILE, _render(identity, boxes))


def _render(identity: Identity, boxes: Sequence[Box] | None) -> bytes:
    def fields(row: Box | Identity) -> dict[str, Any]:
        """Not `sort_keys`, which would reorder the plan's own columns too."""
        return dict(sorted(row.model_dump(mode="json").items()))

    plan = None if boxes is None else [fields(box) for box in boxes]
    return json.dumps(fields(identity) | {"plan": plan}, indent=2).encode()


def _read(photos: Path) -> tuple[Identity | None, list[Box] | None]:
    file = photos / IDENTITY_FILE
    if not file.is_file():
        return None, None
    try:
        identity = Identity.model_validate(fields := json.loads(file.read_bytes()))
        plan = fields.get("plan")
        return identity, None if plan is None else [Box.model_validate(box) for box in plan]
    except ValueError, TypeError:
        raise BadInput(f"{file} is damaged. Restore it from a backup, or remove it.") from None

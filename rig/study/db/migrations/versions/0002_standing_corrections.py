"""What keeps holding after it is said: wrong labels, confirmed retakes and the schedule's rules."""

from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_CAPTURE = sa.table(
    "capture",
    *map(sa.column, ("id", "box", "session", "filed_by", "label_box")),
    sa.column("same_box_as", sa.JSON),
)
_HISTORY = sa.table("history", sa.column("id"), sa.column("changes", sa.JSON))


def upgrade() -> None:
    op.create_table(
        "schedule_rules",
        sa.Column("first_day", sa.Date(), primary_key=True),
        sa.Column("rules", sa.String(), nullable=False),
    )
    op.create_table(
        "mislabel",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("box", sa.Integer(), nullable=False),
        sa.Column("true_box", sa.Integer(), nullable=False),
        sa.Column("both_ways", sa.Boolean(), nullable=False),
        sa.Column("first_day", sa.Date()),
        sa.Column("last_day", sa.Date()),
        sa.Column("said_at", sa.DateTime(), nullable=False),
        sa.Column("relabelled_at", sa.DateTime()),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "outline_edit",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("capture_id", sa.Integer(), sa.ForeignKey("capture.id"), nullable=False),
        sa.Column("outlines", sa.JSON(), nullable=False),
        sqlite_autoincrement=True,
    )
    for column in (
        sa.Column("camera_time", sa.DateTime()),
        sa.Column("label_box", sa.Integer()),
        sa.Column("outranks_id", sa.Integer()),
        sa.Column("first_try_of", sa.Integer()),
        sa.Column("white", sa.JSON()),
        sa.Column("not_checked", sa.JSON()),
        sa.Column("trusted", sa.Boolean()),
        sa.Column("judged_mm2", sa.Float()),
        sa.Column("same_box_as", sa.JSON(), nullable=False, server_default="[]"),
    ):
        op.add_column("capture", column)
    op.create_index("ix_capture_camera_time", "capture", ["camera_time"])
    op.execute("UPDATE capture SET label_box = box WHERE filed_by != 'person'")
    _carry_history_over(op.get_bind())
    for table in ("release", "release_file"):  # `format_0001` has put their rows in releases/
        op.drop_table(table)


def _carry_history_over(db: sa.Connection) -> None:
    """Doubts are derived now, so an entry that ended one says instead what the person saw."""
    slots = defaultdict(list)
    for row in db.execute(sa.select(_CAPTURE)):
        slots[row.box, row.session].append(row.id)
    mates = {
        each: [other for other in ids if other != each] for ids in slots.values() for each in ids
    }

    def update(capture: int, **values: Any) -> None:
        db.execute(_CAPTURE.update().where(_CAPTURE.c.id == capture).values(**values))

    for entry, changes in db.execute(sa.select(_HISTORY).order_by(_HISTORY.c.id)).all():
        for change in (change for change in changes if change["table"] == "capture"):
            capture, before, after = change["key"], change["before"], change["after"]
            if before.get("filed_by") not in (None, "person") and "box" in before:
                update(capture, label_box=before["box"])
            answered = "doubted" in after and all(
                set(other["after"] or ()) <= {"doubted", "chosen"} for other in changes
            )
            if answered:
                for values in (before, after):
                    values["same_box_as"] = [] if values["doubted"] else mates[capture]
                update(capture, same_box_as=after["same_box_as"])
        kept = [each for each in map(_without_doubts, changes) if each["after"] != {}]
        db.execute(_HISTORY.update().where(_HISTORY.c.id == entry).values(changes=kept))


def _without_doubts(change: dict[str, Any]) -> dict[str, Any]:
    for values in filter(None, (change["before"], change["after"])):
        for derived in ("doubted", "replaces_id"):
            values.pop(derived, None)
    return change

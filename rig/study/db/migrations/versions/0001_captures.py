"""The first format: boxes, sessions, captures and their history."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _column(name: str, kind: sa.types.TypeEngine[Any], nullable: bool = False) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=nullable)


def upgrade() -> None:
    op.create_table(
        "box",
        _column("number", sa.Integer()),
        _column("species", sa.String()),
        _column("latin", sa.String()),
        _column("danish", sa.String()),
        _column("eppo", sa.String()),
        _column("extra", sa.JSON()),
        _column("sown_on", sa.Date(), nullable=True),
        _column("emerged_on", sa.Date(), nullable=True),
        _column("started_on", sa.Date(), nullable=True),
        _column("ended_on", sa.Date(), nullable=True),
        _column("ending", sa.String(20), nullable=True),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_table(
        "clock_reading",
        _column("id", sa.Integer()),
        _column("serial", sa.String()),
        _column("camera_time", sa.DateTime()),
        _column("true_time", sa.DateTime()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "history",
        _column("id", sa.Integer()),
        _column("at", sa.DateTime()),
        _column("who", sa.String()),
        _column("why", sa.String()),
        _column("action", sa.String()),
        _column("summary", sa.String()),
        _column("changes", sa.JSON()),
        _column("undoes_id", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(
            ["undoes_id"],
            ["history.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "identity",
        _column("uid", sa.String()),
        _column("code", sa.String()),
        _column("practice", sa.Boolean()),
        _column("created_at", sa.DateTime()),
        sa.PrimaryKeyConstraint("uid"),
    )
    op.create_table(
        "protocol",
        _column("id", sa.Integer()),
        _column("settings", sa.String()),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("settings"),
    )
    op.create_table(
        "session",
        _column("day", sa.Date()),
        _column("operator", sa.String()),
        _column("opened_at", sa.DateTime()),
        _column("active_at", sa.DateTime()),
        _column("closed_at", sa.DateTime(), nullable=True),
        _column("close_reason", sa.String()),
        sa.PrimaryKeyConstraint("day"),
    )
    op.create_table(
        "capture",
        _column("id", sa.Integer()),
        _column("path", sa.String()),
        _column("sha256", sa.String()),
        _column("size_bytes", sa.Integer()),
        _column("original_name", sa.String()),
        _column("origin", sa.String(20)),
        _column("taken_at", sa.DateTime()),
        _column("dated_by", sa.String(20)),
        _column("recorded_at", sa.DateTime()),
        _column("session", sa.Date()),
        _column("operator", sa.String()),
        _column("protocol_id", sa.Integer()),
        _column("software_version", sa.String()),
        _column("width_px", sa.Integer(), nullable=True),
        _column("height_px", sa.Integer(), nullable=True),
        _column("iso", sa.Integer(), nullable=True),
        _column("exposure_s", sa.Float(), nullable=True),
        _column("f_number", sa.Float(), nullable=True),
        _column("focal_length_mm", sa.Float(), nullable=True),
        _column("flash_fired", sa.Boolean(), nullable=True),
        _column("camera", sa.String(), nullable=True),
        _column("serial", sa.String(), nullable=True),
        _column("lens", sa.String(), nullable=True),
        _column("px_per_mm", sa.Float(), nullable=True),
        _column("rim_px_per_mm", sa.Float(), nullable=True),
        _column("blur_mm", sa.Float(), nullable=True),
        _column("white_level", sa.Float(), nullable=True),
        _column("outline", sa.JSON(), nullable=True),
        _column("soil", sa.JSON(), nullable=True),
        _column("problems", sa.JSON()),
        _column("replaces_id", sa.Integer(), nullable=True),
        _column("box", sa.Integer(), nullable=True),
        _column("filed_by", sa.String(20), nullable=True),
        _column("excluded", sa.Boolean()),
        _column("overridden", sa.Boolean()),
        _column("chosen", sa.Boolean()),
        _column("doubted", sa.Boolean()),
        _column("baseline", sa.Boolean()),
        _column("state", sa.String(20)),
        sa.ForeignKeyConstraint(
            ["box"],
            ["box.number"],
        ),
        sa.ForeignKeyConstraint(
            ["protocol_id"],
            ["protocol.id"],
        ),
        sa.ForeignKeyConstraint(
            ["replaces_id"],
            ["capture.id"],
        ),
        sa.ForeignKeyConstraint(
            ["session"],
            ["session.day"],
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("path"),
        sa.UniqueConstraint("sha256"),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_capture_box"), "capture", ["box"], unique=False)
    op.create_index(op.f("ix_capture_recorded_at"), "capture", ["recorded_at"], unique=False)
    op.create_index(op.f("ix_capture_session"), "capture", ["session"], unique=False)
    op.create_index(op.f("ix_capture_state"), "capture", ["state"], unique=False)
    op.create_index(op.f("ix_capture_taken_at"), "capture", ["taken_at"], unique=False)
    op.create_table(
        "note",
        _column("id", sa.Integer()),
        _column("day", sa.Date()),
        _column("box", sa.Integer(), nullable=True),
        _column("capture_id", sa.Integer(), nullable=True),
        _column("text", sa.String()),
        _column("plant_count", sa.Integer(), nullable=True),
        _column("who", sa.String()),
        sa.ForeignKeyConstraint(
            ["box"],
            ["box.number"],
        ),
        sa.ForeignKeyConstraint(
            ["capture_id"],
            ["capture.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "raw_file",
        _column("path", sa.String()),
        _column("capture_id", sa.Integer()),
        _column("sha256", sa.String()),
        _column("size_bytes", sa.Integer()),
        sa.ForeignKeyConstraint(
            ["capture_id"],
            ["capture.id"],
        ),
        sa.PrimaryKeyConstraint("path"),
    )
    op.create_index(op.f("ix_raw_file_capture_id"), "raw_file", ["capture_id"], unique=False)
    op.create_table(
        "calibration",
        _column("id", sa.Integer()),
        _column("first_day", sa.Date()),
        _column("last_day", sa.Date(), nullable=True),
        _column("px_per_mm", sa.Float()),
        _column("nominal_px_per_mm", sa.Float()),
        _column("thin_lens_px_per_mm", sa.Float()),
        _column("long_side_px", sa.Integer()),
        _column("focal_length_mm", sa.Float()),
        _column("height_mm", sa.Float()),
        _column("bar_mm", sa.Float()),
        _column("taken_on", sa.Date()),
        _column("photo", sa.String()),
        _column("sha256", sa.String()),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "plant_mark",
        _column("id", sa.Integer()),
        _column("capture_id", sa.Integer()),
        _column("x", sa.Integer()),
        _column("y", sa.Integer()),
        _column("mark", sa.String(20)),
        sa.ForeignKeyConstraint(["capture_id"], ["capture.id"]),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "labelled_pixel",
        _column("id", sa.Integer()),
        _column("capture_id", sa.Integer()),
        _column("x", sa.Integer()),
        _column("y", sa.Integer()),
        _column("red", sa.Integer()),
        _column("green", sa.Integer()),
        _column("blue", sa.Integer()),
        _column("plant", sa.Boolean()),
        sa.ForeignKeyConstraint(["capture_id"], ["capture.id"]),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "release_file",
        _column("path", sa.String()),
        _column("sha256", sa.String()),
        _column("size_bytes", sa.Integer()),
        sa.PrimaryKeyConstraint("path"),
    )
    op.create_table(
        "release",
        _column("id", sa.Integer()),
        _column("version", sa.String()),
        _column("manifest", sa.String()),
        _column("photos_path", sa.String()),
        _column("checksums_path", sa.String()),
        sa.ForeignKeyConstraint(["photos_path"], ["release_file.path"]),
        sa.ForeignKeyConstraint(["checksums_path"], ["release_file.path"]),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("version"),
        sqlite_autoincrement=True,
    )

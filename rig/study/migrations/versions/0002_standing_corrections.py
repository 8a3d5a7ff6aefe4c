"""What keeps holding after it is said: the schedule's past rules."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "schedule_rules",
        sa.Column("first_day", sa.Date(), primary_key=True),
        sa.Column("rules", sa.String(), nullable=False),
    )

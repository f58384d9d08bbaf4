"""Each event names the person who caused it."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("events", sa.Column("person", sa.Text(), nullable=False, server_default=""))

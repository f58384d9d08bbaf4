"""Wells that a person wants run again."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    numbers = ("id", "campaign_id", "well_id", "times", "from_plate")
    op.create_table(
        "reruns",
        *(sa.Column(name, sa.Integer(), nullable=False) for name in numbers),
        sa.ForeignKeyConstraint(["campaign_id"], ["campaigns.id"], name="fk_reruns_campaign_id"),
        sa.ForeignKeyConstraint(["well_id"], ["wells.id"], name="fk_reruns_well_id"),
        sa.PrimaryKeyConstraint("id", name="pk_reruns"),
    )
    op.create_index("ix_reruns_campaign_id", "reruns", ["campaign_id"])

"""The peaks behind results, and doubts about their analysis."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("results", sa.Column("doubt", sa.Text(), nullable=False, server_default=""))
    op.create_table(
        "chromatograms",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("campaign_id", sa.Integer(), nullable=False),
        sa.Column("well_id", sa.Integer(), nullable=False),
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("body", sa.JSON(), nullable=False),
        *(
            sa.ForeignKeyConstraint([f"{to}_id"], [f"{to}s.id"], name=f"fk_chromatograms_{to}_id")
            for to in ("campaign", "source", "well")
        ),
        sa.PrimaryKeyConstraint("id", name="pk_chromatograms"),
    )
    op.create_index("ix_chromatograms_campaign_id", "chromatograms", ["campaign_id"])

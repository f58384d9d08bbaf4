"""Reading another campaign's database, which is never created, migrated or locked."""

from sqlalchemy import select

from platewise_agent.store.database import Database
from platewise_agent.store.ledger import Ledger
from platewise_agent.store.models import CampaignRow
from platewise_agent.store.reader import read_ledger
from platewise_agent.store.schema import readable


def visit(database: Database, key: str | None = None) -> list[tuple[str, str, Ledger]]:
    """The key, name and ledger of one campaign, or of all of them by name."""
    query = select(CampaignRow.id, CampaignRow.key, CampaignRow.name, CampaignRow.revision)
    if key is not None:
        query = query.where(CampaignRow.key == key)
    if (current := readable(database)) is None:
        return []
    with current.transaction() as connection:
        return [
            (row.key, row.name, read_ledger(connection, row.id, row.revision, Ledger()))
            for row in connection.execute(query.order_by(CampaignRow.name)).all()
        ]

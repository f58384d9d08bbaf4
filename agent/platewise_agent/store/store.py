"""One campaign in one database."""

import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from sqlalchemy import ScalarSelect, delete, insert, select, update

from platewise_agent.spec import Spec
from platewise_agent.store.database import Database, StoreError
from platewise_agent.store.ledger import Event, Ledger
from platewise_agent.store.models import (
    Base,
    CampaignRow,
    EventRow,
    PlateRow,
    ReceiptRow,
)
from platewise_agent.store.reader import read_ledger
from platewise_agent.store.schema import prepare
from platewise_agent.store.writer import Writer
from platewise_agent.tables.outputs import replacing


def new_key() -> str:
    return uuid.uuid4().hex


class Store:
    """Reads a campaign as a ledger, and changes it a transaction at a time.

    `key` picks the campaign in a shared database. None means the only one, as in a campaign's
    own file. Nothing is created until something is stored.
    """

    def __init__(self, database: Database, key: str | None = None) -> None:
        self.database = database
        self._key = key
        self._ours = CampaignRow.key == key if key else CampaignRow.key.is_not(None)
        self._head = select(CampaignRow.id, CampaignRow.key, CampaignRow.revision).where(self._ours)
        self._ledger = Ledger()
        self._read_from: str | None = None
        self._prepared = False

    @classmethod
    def in_memory(cls) -> Self:
        """A store that lasts as long as this object does."""
        store = cls(Database.memory())
        with store.database.transaction(write=True) as connection:
            Base.metadata.create_all(connection, checkfirst=False)
        store._prepared = True
        return store

    def read(self) -> Ledger:
        """The campaign as it is now."""
        if not self._exists():
            return Ledger()
        with self.database.transaction() as connection:
            if (found := connection.execute(self._head).one_or_none()) is None:
                return Ledger()
            ledger = self._ledger if found.key == self._read_from else Ledger()
            if ledger.revision != found.revision:
                try:
                    ledger = read_ledger(connection, found.id, found.revision, ledger)
                except (ValueError, KeyError, TypeError, AttributeError) as error:
                    raise self.database.damaged(error) from None
                ledger = replace(ledger, key=found.key)
        self._ledger, self._read_from = ledger, found.key
        return ledger

    @contextmanager
    def write(self, ledger: Ledger, spec: Spec, simulated: bool = False) -> Iterator[Writer]:
        """One transaction on top of `ledger`, refused if the campaign has changed since."""
        self.create()
        with self.database.transaction(write=True) as connection:
            campaign = connection.scalar(self._head)
            if campaign is None:
                first = {"key": self._key or new_key(), "name": spec.name, "revision": 0}
                campaign = connection.scalar(insert(CampaignRow).returning(CampaignRow.id), first)
            assert campaign is not None
            unchanged = (CampaignRow.id == campaign) & (CampaignRow.revision == ledger.revision)
            claim = update(CampaignRow).where(unchanged)
            if not connection.execute(claim, {"revision": ledger.revision + 1}).rowcount:
                problem = "another process changed the campaign meanwhile, so nothing was stored"
                raise StoreError(f"{self.database.label}: {problem}; try again")
            yield Writer(connection, campaign, ledger, spec, simulated)

    def create(self) -> None:
        """Make the database's file and tables, if they are not there yet."""
        if self._exists() or (path := self.database.path) is None:
            return
        # Made apart, so that a crash leaves no empty file, which would count as a lost database.
        with tempfile.TemporaryDirectory() as scratch:
            prepare(Database.file(draft := Path(scratch) / path.name))
            with replacing(path, keep=True) as file:
                file.write(draft.read_bytes())

    def lock(self) -> AbstractContextManager[None]:
        """Keep out other computers that share the campaign through a server."""
        return self.database.lock(f"platewise campaign {self._key}")

    def key(self) -> str | None:
        """What the campaign is known by in any database, once it has stored something."""
        rows = self._select(select(CampaignRow.key).where(self._ours))
        return rows[0].key if rows else None

    def identities(self) -> dict[str, str]:
        """The name of every campaign in the database, by key."""
        if not self._exists():
            return {}
        with self.database.transaction() as connection:
            return dict(connection.execute(select(CampaignRow.key, CampaignRow.name)).all())

    def events(self) -> list[Event]:
        """What has happened, oldest first."""
        query = (
            select(EventRow.at, PlateRow.number, EventRow.kind, EventRow.detail, EventRow.person)
            .outerjoin(PlateRow, EventRow.plate_id == PlateRow.id)
            .where(EventRow.campaign_id == self._campaign())
            .order_by(EventRow.id)
        )
        return [Event(*row) for row in self._select(query)]

    def outlook(self) -> Mapping[str, Any]:
        """What `keep_outlook` was last given."""
        rows = self._select(select(CampaignRow.outlook).where(self._ours))
        return rows[0].outlook or {} if rows else {}

    def keep_outlook(self, outlook: Mapping[str, Any]) -> None:
        with self.database.transaction(write=True) as connection:
            connection.execute(update(CampaignRow).where(self._ours), {"outlook": dict(outlook)})

    def receipt(self, plate: int, service: str) -> dict[str, Any]:
        """What a lab or notebook last kept about a plate."""
        mine = (ReceiptRow.plate_id == self._plate(plate)) & (ReceiptRow.service == service)
        rows = self._select(select(ReceiptRow.data).where(mine))
        return rows[0].data if rows else {}

    def receipts(self, service: str) -> dict[int, dict[str, Any]]:
        """As `receipt`, for every plate that has one, by number."""
        mine = (ReceiptRow.campaign_id == self._campaign()) & (ReceiptRow.service == service)
        query = select(PlateRow.number, ReceiptRow.data).join_from(ReceiptRow, PlateRow).where(mine)
        return {row.number: row.data for row in self._select(query)}

    def keep_receipt(self, plate: int, service: str, data: Mapping[str, Any]) -> None:
        """Store something, such as a robot's run id, before acting on it. Never a secret."""
        row = self._plate(plate)
        mine = (ReceiptRow.plate_id == row) & (ReceiptRow.service == service)
        adding = insert(ReceiptRow).values(campaign_id=self._campaign(), plate_id=row)
        with self.database.transaction(write=True) as connection:
            connection.execute(delete(ReceiptRow).where(mine))
            connection.execute(adding.values(service=service, data=dict(data)))

    def _campaign(self) -> ScalarSelect[int]:
        return select(CampaignRow.id).where(self._ours).scalar_subquery()

    def _plate(self, number: int) -> ScalarSelect[int]:
        ours = (PlateRow.campaign_id == self._campaign()) & (PlateRow.number == number)
        return select(PlateRow.id).where(ours).scalar_subquery()

    def _select(self, query: Any) -> list[Any]:
        if not self._exists():
            return []
        with self.database.transaction() as connection:
            try:
                return list(connection.execute(query))
            except (ValueError, TypeError) as error:
                raise self.database.damaged(error) from None

    def _exists(self) -> bool:
        if self.database.path is not None and not self.database.path.exists():
            self._prepared = False
            return False
        if not self._prepared:
            prepare(self.database)
            self._prepared = True
        return True

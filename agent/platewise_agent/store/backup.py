"""Copies of what is stored, each as it was at one moment."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime

from sqlalchemy import Connection, insert, inspect, select

from platewise_agent.store.database import BUSY_SECONDS, Database, StoreError
from platewise_agent.store.models import Base, CampaignRow


def copy_campaign(source: Database, key: str, target: Database, name: str) -> None:
    """Add a campaign to another database, of either kind, under `name`, whole or not at all."""
    with source.transaction() as reading:
        campaign = reading.scalar(select(CampaignRow.id).where(CampaignRow.key == key))
        contents = {
            table: reading.execute(
                select(table)
                .where(table.c.get("campaign_id", table.c.id) == campaign)
                .order_by(table.c.id)
            ).all()
            for table in Base.metadata.sorted_tables
        }
    new_ids: dict[str, dict[int, int]] = {}
    with target.transaction(write=True) as writing:
        for table, rows in contents.items():
            links = {k.parent.name: new_ids[k.column.table.name] for k in table.foreign_keys}
            values = [
                {
                    column: links[column].get(value) if column in links else value
                    for column, value in row._asdict().items()
                    if column != "id"
                }
                for row in rows
            ]
            if table is CampaignRow.__table__:
                values[0]["name"] = name
            adding = insert(table).returning(table.c.id, sort_by_parameter_order=True)
            ids = writing.scalars(adding, values).all() if values else []
            new_ids[table.name] = dict(zip((row.id for row in rows), ids, strict=True))


def check_integrity(database: Database) -> None:
    """Have SQLite check every page of its file, also those that no query happens to read."""
    if database.path is not None:
        with database.transaction() as connection:
            verdict = connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar()
        if verdict != "ok":
            raise database.damaged(ValueError(verdict))


def back_up_before_migrating(database: Database, connection: Connection, revision: str) -> None:
    """Keep the tables as they are: in a file beside SQLite's, or in a schema on the server."""
    name = f"backup_{revision}_{datetime.now(UTC):%Y%m%d_%H%M%S}"
    if database.path is None:
        connection.exec_driver_sql(f"CREATE SCHEMA platewise_{name}")
        for table in set(inspect(connection).get_table_names()) & set(Base.metadata.tables):
            connection.exec_driver_sql(f"CREATE TABLE platewise_{name}.{table} AS TABLE {table}")
        return
    copy = database.path.with_suffix(f".{name}.db")
    try:
        with (
            closing(sqlite3.connect(database.path, timeout=BUSY_SECONDS)) as old,
            closing(sqlite3.connect(copy)) as new,
        ):
            old.backup(new)
    except sqlite3.Error as error:
        remedy = "make room on the disk, and check the folder's permissions"
        raise StoreError(f"{copy}: cannot back up before migrating ({error}); {remedy}") from None

"""Bringing a database to this release's schema."""

import threading
from functools import cache
from pathlib import Path

from sqlalchemy import Connection, MetaData, inspect

from platewise_agent.store.backup import back_up_before_migrating
from platewise_agent.store.database import Database, StoreError

MIGRATIONS = Path(__file__).with_name("migrations")
VERSION_TABLE = "platewise_version"

_ALEMBIC = threading.Lock()  # it keeps the running migration in a global


@cache
def _revisions(migrations: Path) -> list[str]:
    """Oldest first, by file name, because importing Alembic would slow every command."""
    return sorted(path.name[:4] for path in migrations.glob("versions/[0-9]*.py"))


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    return connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar()


def readable(database: Database) -> Database | None:
    """The database, or a migrated copy in memory of an older one. None if it has no tables."""
    known = _revisions(MIGRATIONS)
    with database.transaction() as old:
        if (found := _revision(old)) in (None, known[-1]):
            return database if found else None
        if found not in known:
            raise _newer(database)
        copy, tables = Database.memory(), MetaData()
        with copy.transaction(True, migrating=True) as new:
            _upgrade(new, found)
            tables.reflect(new, only=lambda name, _: name != VERSION_TABLE)
            for table in tables.sorted_tables:
                if rows := old.execute(table.select()).mappings().all():
                    new.execute(table.insert(), [dict(row) for row in rows])
            _upgrade(new)
    return copy


def _newer(database: Database) -> StoreError:
    problem = "was written by a newer release of platewise"
    return StoreError(f"{database.label} {problem}; upgrade platewise to open it")


def prepare(database: Database) -> None:
    """Create the tables, or back up and migrate older ones. Newer ones are refused."""
    known = _revisions(MIGRATIONS)
    with database.transaction() as connection:
        if _revision(connection) == known[-1]:
            return
    with (
        database.lock("platewise schema"),
        database.transaction(True, migrating=True) as connection,
    ):
        found = _revision(connection)
        if found == known[-1]:
            return
        if found is not None:
            if found not in known:
                raise _newer(database)
            back_up_before_migrating(database, connection, found)
        _upgrade(connection)


def _upgrade(connection: Connection, to: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with _ALEMBIC:
        command.upgrade(config, to)

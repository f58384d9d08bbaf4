"""Connections and transactions, which behave alike on SQLite and PostgreSQL."""

import atexit
import hashlib
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any, Self

from pydantic_core import from_json
from sqlalchemy import (
    URL,
    Connection,
    Engine,
    NullPool,
    StaticPool,
    create_engine,
    event,
    func,
    make_url,
    select,
)
from sqlalchemy.exc import DBAPIError

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.extras import missing_extra
from platewise_agent.spec.database import PASSWORD_VARIABLE

BUSY_SECONDS = 60
CONNECT_SECONDS = 10
IDLE_CONNECTIONS = 4
IDLE_SECONDS = 120  # a firewall drops an older connection silently, and asking it would hang


class StoreError(PlatewiseError):
    """The database could not be reached, read or written. The failed change was not stored."""


class Database:
    """One database. A file is open only during a transaction, so a folder is free to be moved.

    `label` names it in messages, and `path` is its file if it has one.
    """

    def __init__(self, engine: Engine, label: str, path: Path | None = None) -> None:
        self.label = label
        self.path = path
        self.server = engine.dialect.name != "sqlite"
        self._engine = engine
        # A database in memory is a single connection, which threads must take in turn.
        self._turn = threading.RLock() if isinstance(engine.pool, StaticPool) else nullcontext()

    @classmethod
    def at(cls, url: str, folder: Path) -> Self:
        """The database that a campaign file names. A relative path starts from `folder`."""
        if url.startswith("sqlite:///"):
            return cls.file(folder / url.removeprefix("sqlite:///"))
        return cls.postgresql(url)

    @classmethod
    def file(cls, path: Path) -> Self:
        """SQLite with its rollback journal, so that the one file is the whole database."""
        url = URL.create("sqlite", database=str(path.absolute()))
        return cls(_sqlite(url, NullPool), str(path), path)

    @classmethod
    def memory(cls) -> Self:
        return cls(_sqlite(URL.create("sqlite"), StaticPool), "the database in memory")

    @classmethod
    def postgresql(cls, url: str) -> Self:
        """A server, by a URL without a password. That comes from the environment."""
        return cls(_server(url, os.environ.get(PASSWORD_VARIABLE)), url)

    @contextmanager
    def transaction(self, write: bool = False, migrating: bool = False) -> Iterator[Connection]:
        """Commit or roll back as a whole. A reader sees the database at one moment."""
        with self._turn, self._explained(), self._engine.connect() as connection:
            if not self.server:
                if migrating:  # SQLite alters a table by dropping it for a copy
                    connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
                connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
            elif not write:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection
            connection.commit()

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Keep out other computers that ask a server for the same name, until we end or die."""
        if not self.server:
            yield
            return
        number = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
        with self._explained(), self._engine.connect() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT")
            connection.detach()  # closing it frees the lock, where going back to the pool would not
            connection.execute(select(func.pg_advisory_lock(number)))
            yield

    def damaged(self, error: Exception) -> StoreError:
        """The error to raise for a row that cannot be made sense of."""
        cause = " ".join(str(error).split())[:120]
        return StoreError(f"{self.label} has a damaged row ({cause}); restore it from a backup")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            cause = " ".join(str(error.orig).split())[:300]
            if self.server:
                remedy = f"check the server, the URL and {PASSWORD_VARIABLE}"
            elif "malformed" in cause or "not a database" in cause:
                remedy = "the file is damaged, so restore it from a backup"
            else:
                remedy = "close other programs that use it, check the disk, and try again"
            raise StoreError(f"{self.label}: {cause}; {remedy}") from None


@cache
def _server(url: str, password: str | None) -> Engine:
    """One pool for all of a process's campaigns, since signing in takes longer than a query."""
    address = make_url(url).set(drivername="postgresql+psycopg")
    secret = {"password": password} if password else {}
    patience = {} if "connect_timeout" in address.query else {"connect_timeout": CONNECT_SECONDS}
    try:
        engine = create_engine(
            address,
            connect_args=secret | patience,
            pool_size=IDLE_CONNECTIONS,
            max_overflow=-1,
            pool_pre_ping=True,
            pool_recycle=IDLE_SECONDS,
        )
    except ImportError:
        raise missing_extra("a PostgreSQL database", "postgresql") from None
    atexit.register(engine.dispose)
    return engine


def _sqlite(url: URL, pool: Any) -> Engine:
    # Left to itself the driver begins no transaction before a SELECT or a CREATE.
    options = {"isolation_level": None, "timeout": BUSY_SECONDS, "check_same_thread": False}
    engine = create_engine(url, poolclass=pool, connect_args=options, json_deserializer=from_json)
    event.listen(engine, "connect", lambda raw, _: raw.execute("PRAGMA foreign_keys = ON"))
    return engine

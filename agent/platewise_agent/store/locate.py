"""Which store a campaign's folder stands for."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from itertools import count
from pathlib import Path

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.spec import Spec
from platewise_agent.spec.load import file_text
from platewise_agent.store.backup import copy_campaign
from platewise_agent.store.database import Database
from platewise_agent.store.store import Store, new_key
from platewise_agent.tables import write_atomically

DATABASE_FILE = "campaign.db"
DATABASE_LINE = re.compile(r"""^[ \t]*database\s*=\s*["']([^"'\n]+)["'].*$""", re.M)
KEY_FILE = "campaign.id"
"""Ties a folder to its campaign in a shared database, wherever the folder is moved."""


def open_store(folder: Path, spec: Spec, lock: AbstractContextManager[None]) -> Store:
    """The folder's own file, or its campaign in the database that the spec names.

    On first use of a shared database the campaign is given a key, and what it has stored in its
    own file moves in. Only then is the folder's `lock` taken.
    """
    own, key_file = Store(Database.file(folder / DATABASE_FILE)), folder / KEY_FILE
    if spec.database is None:
        if key_file.exists() and not own.key():
            remedy = f"put `database` back in the campaign file, or delete {KEY_FILE} to start anew"
            raise PlatewiseError(f"{folder} keeps its results in a shared database; {remedy}")
        return own
    database = Database.at(spec.database, folder)
    if database.path is not None and database.path.resolve() == (folder / DATABASE_FILE).resolve():
        return own
    settled = _read_key(key_file) and not own.key()
    with nullcontext() if settled else lock:
        names = Store(database).identities()
        local = own.key()
        key = local or _read_key(key_file) or new_key()
        _check_identity(folder, spec.name, key, names, database)
        if _read_key(key_file) != key:
            write_atomically(key_file, f"{key}\n".encode())
        shared = Store(database, key)
        if local:
            _move_in(own, shared, key, spec.name, known=key in names)
    return shared


def place_of(folder: Path, load_spec: Callable[[Path], Spec]) -> tuple[Database, str | None] | None:
    """The database and key of a folder's campaign, if it has stored anything. Nothing is moved."""
    database, key = Database.file(folder / DATABASE_FILE), None
    if not (folder / DATABASE_FILE).is_file() and (key := _read_key(folder / KEY_FILE)):
        database = Database.at(load_spec(folder).database or f"sqlite:///{DATABASE_FILE}", folder)
    return (database, key) if database.path is None or database.path.is_file() else None


def stored_in(folder: Path) -> Store | None:
    """The store of a campaign whose file may not be readable. Nothing is made or moved."""
    if (folder / DATABASE_FILE).is_file():
        return Store(Database.file(folder / DATABASE_FILE))
    key, line = _read_key(folder / KEY_FILE), DATABASE_LINE.search(file_text(folder))
    return Store(Database.at(line[1], folder), key) if key and line else None


def _read_key(file: Path) -> str:
    return file.read_text("utf-8-sig", errors="replace").strip() if file.exists() else ""


def _check_identity(
    folder: Path, name: str, key: str, names: dict[str, str], database: Database
) -> None:
    """Both the name and the key must fit, so that no copy or namesake mixes its plates in."""
    if names.get(key, name) != name:
        raise PlatewiseError(
            f"{folder} is the campaign {names[key]!r} of {database.label}; put that name back, or"
            f" copy only the campaign file and its reagent lists to start a new one"
        )
    for other, other_name in names.items():
        if other_name == name and other != key:
            raise PlatewiseError(
                f"{database.label} already has a campaign called {name!r}; choose another name,"
                f" or write {other} in {folder / KEY_FILE} if this is that campaign"
            )


def _move_in(own: Store, shared: Store, key: str, name: str, known: bool) -> None:
    file = own.database.path
    assert file is not None
    if not known:
        shared.create()
        copy_campaign(own.database, key, shared.database, name)
    elif own.events() != shared.events()[: len(own.events())]:
        remedy = "remove `database` from the campaign file to use the first, or move it away"
        raise PlatewiseError(f"{file} has changes that {shared.database.label} lacks; {remedy}")
    names = (file.with_suffix(".moved" + f"-{n}" * (n > 1) + ".db") for n in count(1))
    file.rename(next(name for name in names if not name.exists()))

"""The people who may sign in, what each may do, and their sessions."""

import hashlib
import secrets
import threading
import time
from contextvars import ContextVar
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from pydantic import BaseModel, ValidationError

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.people import SCHEDULER
from platewise_agent.tables import write_atomically

SESSION_SECONDS = 7 * 24 * 3600
MAX_PEOPLE, MAX_SESSIONS, MAX_NAME_LENGTH = 500, 5000, 60

_KEY_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none that looks like another


class Right(IntEnum):
    """Each includes those before it."""

    VIEW = 1
    EDIT = 2
    APPROVE = 3
    ADMINISTER = 4


@dataclass(frozen=True)
class Person:
    name: str
    right: Right

    def may(self, right: str) -> bool:
        return self.right >= Right[right.upper()]


ADMINISTRATOR = Person("administrator", Right.ADMINISTER)

signed_in: ContextVar[Person | None] = ContextVar("signed_in", default=None)
"""Who sent the request that is being answered."""


class _Session(BaseModel):
    key: str
    expires: float


class _Register(BaseModel):
    """Keys and cookies are random and long, so a plain digest keeps them secret."""

    people: dict[str, Person] = {}
    sessions: dict[str, _Session] = {}


class People:
    """The `token` is the administrator's key. Without a `file`, the others last until a restart."""

    def __init__(self, token: str, file: Path | None = None) -> None:
        self._token, self._file = _digest(token), file
        self._lock = threading.Lock()
        self._register = _Register()
        if file and file.exists():
            try:
                self._register = _Register.model_validate_json(file.read_bytes())
            except ValidationError:
                remedy = "restore it, or remove it and add the people again"
                raise PlatewiseError(f"{file} is damaged; {remedy}") from None

    def everyone(self) -> list[Person]:
        return sorted(self._register.people.values(), key=lambda person: person.name.casefold())

    def with_key(self, key: str) -> Person | None:
        return self._owner(_digest(key))

    def with_session(self, cookie: str) -> Person | None:
        """A session ends with its time, or with the key that began it."""
        session = self._register.sessions.get(_digest(cookie))
        return self._owner(session.key) if session and session.expires > time.time() else None

    def sign_in(self, key: str) -> str | None:
        """The cookie of a new session, if the key is someone's."""
        if self.with_key(key) is None:
            return None
        cookie, now = secrets.token_urlsafe(32), time.time()
        with self._lock:
            live = [(c, s) for c, s in self._register.sessions.items() if s.expires > now]
            new = _Session(key=_digest(key), expires=now + SESSION_SECONDS)
            self._keep(sessions=dict([*live, (_digest(cookie), new)][-MAX_SESSIONS:]))
        return cookie

    def sign_out(self, cookie: str) -> None:
        with self._lock:
            sessions = dict(self._register.sessions)
            if sessions.pop(_digest(cookie), None):
                self._keep(sessions=sessions)

    def admit(self, person: Person) -> str:
        """Add a person, and return their key, which is not kept."""
        name = person.name
        if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
            raise PlatewiseError(f"Give a name of at most {MAX_NAME_LENGTH} characters.")
        key = "-".join("".join(secrets.choice(_KEY_LETTERS) for _ in range(5)) for _ in range(4))
        with self._lock:
            taken = [ADMINISTRATOR.name, SCHEDULER, *(one.name for one in self.everyone())]
            if name.casefold() in map(str.casefold, taken):
                raise PlatewiseError(f"The name {name} is taken. Choose another.")
            if len(self._register.people) >= MAX_PEOPLE:
                raise PlatewiseError(f"The limit is {MAX_PEOPLE} people. Revoke someone first.")
            self._keep(people=self._register.people | {_digest(key): person})
        return key

    def change(self, name: str, right: Right | None) -> None:
        """Give a person another right, or none, which revokes their key and ends their sessions."""
        with self._lock:
            people = dict(self._register.people)
            key = next((key for key, person in people.items() if person.name == name), None)
            if key is None:
                raise PlatewiseError(f"Nobody is called {name} any longer.")
            del people[key]
            self._keep(people=people | ({key: Person(name, right)} if right else {}))

    def _owner(self, digest: str) -> Person | None:
        return ADMINISTRATOR if digest == self._token else self._register.people.get(digest)

    def _keep(self, **changes: object) -> None:
        register = self._register.model_copy(update=changes)
        if self._file:
            write_atomically(self._file, register.model_dump_json(indent=1).encode())
            self._file.chmod(0o600)
        self._register = register


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.strip().encode(errors="replace")).hexdigest()

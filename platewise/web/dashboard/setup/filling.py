"""The form's fields as a campaign file fills them, and the rows that a browser sends back."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from platewise.web.dashboard.setup.layout import GROUPS, WHOLE, Field, Group
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.paths import path_in

_FILES = ("substances", "kit", "map")


@dataclass
class Row:
    """The texts of one table's fields. `origin` is its name or place in the file, if any.

    A field without a text holds something that the form cannot show, and is left alone.
    `faults` are by field, with the row's own under the empty name.
    """

    id: str
    origin: str
    texts: dict[str, str]
    faults: dict[str, list[str]] = field(default_factory=dict)

    @property
    def blank(self) -> bool:
        typed = (text for name, text in self.texts.items() if not name.endswith(".key"))
        return not self.origin and not any(typed)

    @property
    def gone(self) -> bool:
        return self.blank or bool(self.texts.get("remove"))

    def blame(self, name: str, fault: str) -> None:
        self.faults.setdefault(name, []).append(fault)


Rows = dict[str, list[Row]]
"""By a group's path."""


def table_at(tables: Any, path: str) -> Any:
    for key in filter(None, path.split(".")):
        tables = tables.get(key) if isinstance(tables, Mapping) else None
    return tables


def rows_in(raw: Mapping[str, Any], folder: Path) -> Rows:
    """The tables of a campaign file, with the lists that it names in `folder`."""
    return {
        group.path: [
            _row(group, place, origin, table, folder)
            for place, (origin, table) in enumerate(_tables(group, table_at(raw, group.path)))
        ]
        for group in GROUPS
    }


def rows_sent(fields: Mapping[str, str]) -> Rows:
    found: Rows = {}
    for group in GROUPS:
        rows = found[group.path] = []
        while (start := f"{group.path}/{len(rows)}/") + "origin" in fields:
            names = (name for name in fields if name.startswith(start))
            texts = {name.removeprefix(start): _tidy(fields[name]) for name in names}
            rows.append(Row(start, texts.pop("origin"), texts))
    return found


def new_row(group: Group, place: int) -> Row:
    return _row(group, place, "", {}, Path())


def _tidy(text: str) -> str:
    """A tab at the start may be a pasted table's empty corner."""
    return text.replace("\r\n", "\n").strip(" \n")


def _tables(group: Group, found: Any) -> Iterator[tuple[str, Any]]:
    if not group.rows:
        yield WHOLE, found or {}
    elif isinstance(found, dict):
        yield from found.items()
    elif isinstance(found, list):
        yield from ((str(place), table) for place, table in enumerate(found, start=1))


def _row(group: Group, place: int, origin: str, table: Any, folder: Path) -> Row:
    texts = {"name": origin} if group.rows else {}
    for one in group.fields:
        with suppress(TypeError, AttributeError, PlatewiseError):
            texts |= _texts(one, table, folder)
    return Row(f"{group.path}/{place}/", origin, texts)


def _texts(one: Field, table: dict[str, Any], folder: Path) -> dict[str, str]:
    key = next((key for key in one.keys if key in table), next(iter(one.keys)))
    value = table if key == WHOLE else table.get(key)
    if key in _FILES and value is not None:
        if isinstance(value, str):
            value = path_in(folder, value)
        elif key != "substances":
            return {}
    text = "" if value is None else _tidy(one.keys[key][1].show(value))
    return {one.name: text} | ({f"{one.name}.key": key} if len(one.keys) > 1 else {})

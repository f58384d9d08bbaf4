"""Making in a campaign file's text the changes that were made in its form, and no others."""

import re
from collections.abc import Callable, MutableMapping, MutableSequence
from typing import Any

import tomlkit
from tomlkit.container import OutOfOrderTableProxy
from tomlkit.items import Array, InlineTable, Table

from platewise.web.dashboard.setup.filling import Row, Rows, new_row, table_at
from platewise.web.dashboard.setup.layout import GROUPS, WHOLE, Group
from platewise.web.dashboard.setup.notation import Pasted
from platewise.web.dashboard.setup.past import Stored, declare, follow_renames
from platewise_agent.core.errors import PlatewiseError

Keep = Callable[[Pasted], str]
"""Makes a pasted table a file, and returns what the campaign file is to call it."""


def edited(text: str, before: Rows, sent: Rows, keep: Keep, stored: Stored) -> str:
    """The new text. Rows are blamed for what cannot be read."""
    document = tomlkit.parse(text)
    old = document.unwrap()
    for group in GROUPS:
        was = {row.origin: row for row in before[group.path]}
        rows = [row for row in sent[group.path] if not row.gone]
        for row in rows:
            if row.origin and row.origin not in was:
                raise PlatewiseError("the form does not fit the campaign's file; open it again")
        if group.rows:
            _edit_rows(document, group, was, rows, keep)
        for row in () if group.rows else rows:
            if row.texts != was[WHOLE].texts:
                _edit(_made(document, group.path, tomlkit.table), group, was[WHOLE], row, keep)
    declare(document, old, sent, stored)
    follow_renames(document, sent)
    for path in sorted((group.path for group in GROUPS if group.path), reverse=True):
        parent, _, key = path.rpartition(".")
        if table_at(document, path) in ({}, []) and table_at(old, path) not in ({}, []):
            del table_at(document, parent)[key]
    return _with_comments(tomlkit.dumps(document), text)


def _made(document: Any, path: str, make: Callable[[], Any]) -> Any:
    if path and table_at(document, path) is None:
        parent, _, key = path.rpartition(".")
        _made(document, parent, tomlkit.table)[key] = make()
    return table_at(document, path)


def _edit_rows(
    document: Any, group: Group, was: dict[str, Row], rows: list[Row], keep: Keep
) -> None:
    named = group.rows == "named"
    if not (rows or was):
        return
    if named and was and [row.texts.get("name") for row in rows] != list(was):
        _gather(document, group.path)
    holder = _made(document, group.path, (lambda: tomlkit.table(True)) if named else tomlkit.aot)
    old = dict(holder.items() if named else zip(was, holder, strict=True))
    new: dict[str, Any] = {}
    for row in rows if named else in_order(rows):
        name = row.texts.get("name", "") if named else row.id
        if not name or name in new:
            row.blame("name", f"give each {group.row} a name of its own")
        new[name] = old[row.origin] if row.origin else _table_for(holder)
        _edit(new[name], group, was.get(row.origin) or new_row(group, 0), row, keep)
    origins = [row.origin for row in (rows if named else in_order(rows))]
    same = 0  # so many stay as they are, and where they are
    for origin, name, former in zip(origins, new, old, strict=False):
        if origin != former or (named and name != former):
            break
        same += 1
    for name in list(old)[same:]:
        del holder[name if named else same]
    for name, table in list(new.items())[same:]:
        if named:
            holder[name] = table
        else:
            holder.append(table)


def _gather(document: Any, path: str) -> None:
    """Bring together tables that are scattered or dotted, among which tomlkit cannot move one."""
    parent, _, key = path.rpartition(".")
    holder, found = table_at(document, parent), table_at(document, path)
    dotted = any(name and name.key == key and name.is_dotted() for name, _ in document.body)
    if dotted or isinstance(found, OutOfOrderTableProxy):
        whole = tomlkit.table(True)
        for name, table in found.items():
            whole[name] = table if isinstance(table, Table) and not dotted else table.unwrap()
        del holder[key]
        holder[key] = whole


def in_order(rows: list[Row]) -> list[Row]:
    """The rows of a list by the numbers that they were given. One without goes last."""

    def place(row: Row) -> tuple[float, bool]:
        text = row.texts.get("name", "")
        return (float(text) if re.fullmatch(r"\d+(\.\d+)?", text) else 1e9), text == row.origin

    return sorted(rows, key=place)


def _table_for(holder: Any) -> Any:
    inline = isinstance(holder, Array | InlineTable)
    return tomlkit.inline_table() if inline else tomlkit.table()


def _edit(table: MutableMapping, group: Group, was: Row, row: Row, keep: Keep) -> None:
    for one in (one for one in group.fields if one.name in was.texts and one.name in row.texts):
        text, picker = row.texts[one.name], f"{one.name}.key"
        key = row.texts.get(picker, next(iter(one.keys)))
        if (text, row.texts.get(picker)) == (was.texts[one.name], was.texts.get(picker)):
            continue
        try:
            if key not in one.keys:
                raise ValueError("choose from the list")
            value = one.keys[key][1].read(text) if text.strip() else None
        except (ValueError, PlatewiseError) as error:
            row.blame(one.name, str(error))
            continue
        values = {} if value is None else value if key == WHOLE else {key: value}
        for gone in [k for k in (table if key == WHOLE else one.keys) if k not in values]:
            table.pop(gone, None)
        for name, new in values.items():
            _put(table, name, keep(new) if isinstance(new, Pasted) else new)


def _put(table: MutableMapping, key: str, value: Any) -> None:
    """A list is changed where it stands if that gives the same, so that its layout stays."""
    if isinstance(old := table.get(key), MutableSequence) and isinstance(value, list):
        for place in reversed(range(len(old))):
            if old[place] not in value:
                del old[place]
        old.extend(_inline(item) for item in value if item not in old)
    if table.get(key) != value:
        table[key] = _inline(value)


def _inline(value: Any) -> Any:
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array.multiline(len(array.as_string()) > 80)
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        return table
    return value


def _with_comments(text: str, old: str) -> str:
    """A comment above a heading goes with the table before it. Those lost so move to the end."""
    lost = [line for line in old.splitlines() if line.startswith("#") and line not in text]
    return text + "".join(f"\n{line}" for line in lost) + "\n" * bool(lost)

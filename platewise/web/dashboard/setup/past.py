"""What an edit has to say about the past, and the names that have to follow a rename."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, MutableMapping
from contextlib import suppress
from typing import Any

import tomlkit

from platewise.web.dashboard.setup.filling import Rows, table_at
from platewise_agent.chemistry.structures import canonical
from platewise_agent.loop.state import Snapshot
from platewise_agent.spec.reagent_list import look_up_reagents

DROPPED, SLIP = "dropped", "slip"

Stored = Mapping[str, Collection[str]]
"""The factors and targets that something was stored under, each with the names of its levels."""


def stored_names(state: Snapshot | None) -> Stored:
    found: dict[str, set[str]] = defaultdict(set)
    for spec, _, _ in state.ledger.versions.values() if state else ():
        for name in (*spec.factors, *spec.targets):
            found[name].update(spec.factors[name].names if name in spec.factors else ())
    return dict(found)


def declare(document: Any, old: Mapping[str, Any], sent: Rows, stored: Stored) -> None:
    """Add `was`, `renamed`, `mended` and `dropped`, for the factors and targets that have wells."""
    for kind in ("factors", "targets"):
        for row in sent[kind]:
            name, then = row.texts.get("name", ""), (old.get(kind) or {}).get(row.origin, {})
            if row.texts.get("remove") == DROPPED and row.origin:
                document[DROPPED] = [*document.get(DROPPED, ()), row.origin]
            if row.gone or not {row.origin, then.get("was")} & {*stored}:
                continue
            now = document[kind][name]
            if name == now.get("was"):
                del now["was"]
            if name != row.origin and row.origin in stored:
                now["was"] = row.origin
            before, after = _structures(then), _structures(now.unwrap())
            renamed = dict(now.get("renamed", {}))
            for level in before.keys() - after.keys():
                twins = [x for x in after.keys() - before.keys() if after[x] == before[level]]
                if len(twins) == 1:
                    moved = {k: twins[0] for k, x in renamed.items() if x == level}
                    known = level in {*stored.get(row.origin, ()), *stored.get(then.get("was"), ())}
                    renamed = renamed | moved | ({level: twins[0]} if known else {})
            if (renamed := {k: x for k, x in renamed.items() if k != x}) != now.get("renamed", {}):
                now["renamed"] = tomlkit.inline_table()
                now["renamed"].update(renamed)
            if row.texts.get(SLIP):
                slips = [x for level, x in before.items() if after.get(level, x) != x]
                slips += [then.get(k, "") for k in ("unit", "measure") if then.get(k) != now.get(k)]
                now["mended"] = [*now.get("mended", ()), *slips]


def _structures(factor: Mapping[str, Any]) -> dict[str, str]:
    """The canonical SMILES of the reagents that a factor lists in the file itself."""
    listed = factor.get("substances")
    found = look_up_reagents(listed)[0] if isinstance(listed, list) else listed
    structures = {}
    for name, smiles in found.items() if isinstance(found, dict) else ():
        with suppress(ValueError, TypeError):
            structures[name] = canonical(smiles)
    return structures


def follow_renames(document: Any, sent: Rows) -> None:
    """Put the new names of targets, factors and levels wherever the file uses the old ones."""
    rows = (row for kind in ("factors", "targets") for row in sent[kind] if not row.gone)
    names = {row.origin: row.texts.get("name", "") for row in rows if row.origin}
    for path in ("results.peaks", "results.columns", "schedule.goal"):
        _rename_keys(table_at(document, path) or {}, names)
    _rename_values(document.get("substrates", {}), "factors", names)
    for row in (row for row in sent["factors"] if row.origin and not row.gone):
        was, name = row.origin, row.texts.get("name", "")
        factor = document["factors"][name]
        levels = dict(factor.get("renamed", {}))
        for table in _conditions(document):
            _rename_keys(table, {was: name})
            _rename_values(table, name, levels)
        for key in ("prefer", "avoid"):
            _rename_values(factor, key, levels)
        _rename_keys(factor.get("max_wells", {}), levels)
        steps = table_at(document, "dosing.steps") or ()
        for table in (document.get("dosing", {}), *steps):
            for key in table.keys() - {"note", "smiles", "do", "form", "by", "robot", "steps"}:
                _rename_values(table, key, {was: name})
        for step in (step for step in steps if step.get("add") == name):
            _rename_keys(step.get("levels", {}), levels)
        for key in ("same", "stocks"):
            _rename_values(document.get("plate", {}), key, {was: name})


def _conditions(document: Any) -> Iterator[MutableMapping]:
    """The tables whose keys are factors."""
    plate = document.get("plate", {})
    yield from document.get("forbid", ())
    yield from (factor.get("only_with", {}) for factor in document["factors"].values())
    yield from (
        one.get("condition", {}) for k in ("controls", "pinned") for one in plate.get(k, ())
    )
    yield plate.get("max_levels", {})


def _rename_keys(table: MutableMapping, names: Mapping[str, str]) -> None:
    for old in [key for key in table if names.get(key, key) != key]:
        table[names[old]] = table.pop(old)


def _rename_values(table: MutableMapping, key: str, names: Mapping[str, str]) -> None:
    if isinstance(value := table.get(key), list):
        for place, old in enumerate(value):
            if isinstance(old, str) and names.get(old, old) != old:
                value[place] = names[old]
    elif isinstance(value, str) and names.get(value, value) != value:
        table[key] = names[value]

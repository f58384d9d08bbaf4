"""Reading a campaign file, and reporting everything that is wrong with it at once."""

import os
import re
import tomllib
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from platewise_agent.core.errors import InputError, PlatewiseError
from platewise_agent.core.paths import path_in
from platewise_agent.spec.campaign import FILE_NAME, Spec
from platewise_agent.spec.consistency import factor_faults, method_faults, name_faults
from platewise_agent.spec.descriptors import read_descriptors
from platewise_agent.spec.dosing import with_definitions
from platewise_agent.spec.edits import declaration_faults
from platewise_agent.spec.factors import FactorSpec
from platewise_agent.spec.forbid import Rule, rule_faults
from platewise_agent.spec.opinion import opinion_faults
from platewise_agent.spec.plate_rules import plate_faults, unknown_factors
from platewise_agent.spec.prices import price_faults
from platewise_agent.spec.reagent_list import look_up_reagents, read_reagent_list
from platewise_agent.spec.require import requirement_faults
from platewise_agent.spec.section import faults_of

MAX_FILE_BYTES = 2_000_000

_QUOTED = r'"(?:[^"\\\n]|\\.)*+"' + r"|'[^'\n]*+'"
# Text in quotes is matched first, and stays as it is: it may be the name of a stored level.
_PASTED_SPACE = re.compile(rf"({_QUOTED})|[\u00a0\u2007\u2009\u202f]")


def file_text(folder: Path) -> str:
    """The campaign file, whatever is wrong with it. Bytes that are not UTF-8 survive encoding."""
    file = folder / FILE_NAME
    return file.read_bytes().decode("utf-8", "surrogateescape") if file.is_file() else ""


def named_paths(folder: Path) -> dict[str, Path]:
    """The files and folders that a campaign file refers to, by their text with its quotes.

    The file is not parsed, so that this works with a typo in it.
    """
    lines = (line for line in file_text(folder).splitlines() if not line.lstrip().startswith("#"))
    quoted = {text for line in lines for text in re.findall(_QUOTED, line) if text[1:-1].strip()}
    paths = {text: folder / os.path.expanduser(re.sub(r"\\+", "/", text[1:-1])) for text in quoted}  # noqa: PTH111
    # Unlike a path's own method, this says no to a SMILES that is too long for a file's name.
    return {text: path for text, path in paths.items() if os.path.exists(path)}  # noqa: PTH110


def read_file(folder: Path) -> dict[str, Any]:
    path = folder / FILE_NAME
    if not path.is_file():
        raise PlatewiseError(f"{folder} has no {FILE_NAME}; start one with `platewise init`")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(str(path), ["is larger than 2 MB; move long lists to reagent lists"])
    try:
        return parse_text(path.read_text(encoding="utf-8-sig"), path)
    except UnicodeDecodeError:
        raise InputError(str(path), ["is not UTF-8 text; save it with that encoding"]) from None


def parse_text(text: str, path: Path) -> dict[str, Any]:
    """The tables in the text of a campaign file. `path` is for messages."""
    # As tables are read, or an accent pasted from a Mac would match no cell.
    text = unicodedata.normalize("NFC", text)
    try:
        raw = tomllib.loads(_PASTED_SPACE.sub(lambda found: found[1] or " ", text))
    except RecursionError:
        raise InputError(str(path), ["nests its brackets too deeply; flatten it"]) from None
    except ValueError as error:
        remedy = "put text in straight quotes, and a SMILES with a backslash in single quotes"
        raise InputError(str(path), [f"is not valid TOML: {error}; {remedy}"]) from None
    if "database" in raw and "name" not in raw:
        raise InputError(str(path), ["name: a campaign in a shared database needs one; add it"])
    return raw


def validate_spec(raw: Mapping[str, Any], folder: Path, known: Sequence[str] = ()) -> Spec:
    """Check a campaign file's tables, and report any `known` faults with their own."""
    faults = [*known]
    tables = _table(raw.get("factors"))
    tables = {name: _with_reagents(name, table, folder, faults) for name, table in tables.items()}
    tables = {name: _with_descriptors(name, t, folder, faults) for name, t in tables.items()}
    raw = with_definitions(raw, folder, faults)
    unread = [f"factors.{name}: has 0 levels" for name in tables if _blamed(name, faults)]
    spec = None
    try:
        spec = Spec.model_validate({**raw, "factors": tables} if tables else raw)
    except ValidationError as error:
        faults += [fault for fault in faults_of(error) if not fault.startswith(tuple(unread))]
    # What parsed is checked further even if the rest did not, so that one run finds every fault.
    factors = spec.factors if spec else {name: _factor(table) for name, table in tables.items()}
    faults += name_faults([*factors], [*_table(raw.get("targets"))])
    faults += factor_faults(
        {name: factor or _factor(tables[name], ["substances"]) for name, factor in factors.items()}
    )
    faults += [x for name, one in factors.items() if one for x in opinion_faults(name, one)]
    faults += unknown_factors(_table(raw.get("plate")), factors)
    faults += _forbid_faults(raw.get("forbid"), factors)
    faults += method_faults(_table(raw.get("lab")), _table(raw.get("method")))
    if spec is not None:
        faults += [f"results.{fault}" for fault in spec.results.faults([*factors], spec.targets)]
        faults += declaration_faults(spec)
        faults += spec.schedule.faults(spec.targets)
        faults += requirement_faults(spec.require, spec.factors)
        faults += plate_faults(spec)
        faults += spec.reaction.faults(spec)
        faults += spec.reactivity.faults(spec) if spec.reactivity else ()
        faults += spec.memory.faults(spec) if spec.memory else ()
        faults += spec.substrates.faults(spec) if spec.substrates else ()
        faults += price_faults(spec) if spec.cost else ()
    if faults or spec is None:
        raise InputError(str(folder / FILE_NAME), faults)
    return spec


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _blamed(name: str, faults: list[str]) -> bool:
    return any(fault.startswith(f"factors.{name}: ") for fault in faults)


def _with_reagents(name: str, table: Any, folder: Path, faults: list[str]) -> Any:
    """A factor's table with its reagent list read in, or its reagents' names looked up."""
    if not isinstance(source := _table(table).get("substances"), str | list):
        return table
    try:
        if isinstance(source, list):
            substances, found = look_up_reagents(source)
        else:
            substances, found = read_reagent_list(path_in(folder, source))
    except PlatewiseError as error:
        substances, found = {}, [str(error)]
    faults += [f"factors.{name}: {fault}" for fault in found]
    return {**table, "substances": substances}


def _with_descriptors(name: str, table: Any, folder: Path, faults: list[str]) -> Any:
    """A factor's table with its table of descriptors read in."""
    if not isinstance(source := _table(table).get("descriptors"), str):
        return table
    try:
        return {**table, "descriptors": read_descriptors(path_in(folder, source))}
    except PlatewiseError as error:
        faults.append(f"factors.{name}.descriptors: {error}")
        return {**table, "descriptors": None}


def _factor(table: Any, keys: Collection[str] = FactorSpec.model_fields) -> FactorSpec | None:
    """The factor that some of a table's keys describe, by default all the known ones."""
    with suppress(ValidationError):
        return FactorSpec.model_validate({k: x for k, x in _table(table).items() if k in keys})
    return None


def _forbid_faults(rules: Any, factors: Mapping[str, FactorSpec | None]) -> Iterator[str]:
    if not isinstance(rules, list | tuple):
        return
    adapter = TypeAdapter(Rule)
    for number, table in enumerate(rules, start=1):
        with suppress(ValidationError):
            for fault in rule_faults(adapter.validate_python(table), factors):
                yield f"forbid (item {number}): {fault}"

"""How one file is to be read: the campaign's `[results]`, with what was said for this file."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from platewise_agent.core.errors import InputError, nearest
from platewise_agent.intake.wells import parse_well
from platewise_agent.spec import ResultsSpec, Spec, faults_of
from platewise_agent.tables import TableSource, read_table

_FROM = ("analysis well", "analysis", "analysis position", "position", "location", "vial")
_TO = ("reaction well", "reaction", "source well", "well")


class ReadingOptions(ResultsSpec):
    """The keys of `[results]`, and those that only make sense for one file.

    `target` is what a grid without a title holds. With `earlier`, wells are not looked at.
    With `as_run`, a reagent that differs from the plan is what was really dosed.
    `earlier_times` are where compounds last eluted, by their substrates' levels and their names.
    """

    target: str | None = None
    earlier: bool = False
    as_run: bool = False
    earlier_times: dict[tuple[tuple, str], float] = {}

    def passes_over(self, text: str) -> bool:
        return bool(self.ignore) and position_key(text) in self._ignored

    def names(self, text: str) -> bool:
        """Whether `ignore` lists a text that is no well, as `L1` might be taken to be."""
        return text.casefold() in map(str.casefold, self.ignore)

    def maps(self, text: str) -> bool:
        return position_key(text) in self.wells_by_position

    @cached_property
    def _ignored(self) -> set[str]:
        return set(map(position_key, self.ignore))

    @cached_property
    def wells_by_position(self) -> dict[str, str]:
        return {position_key(k): parse_well(well) or well for k, well in (self.map or {}).items()}


def position_key(text: str) -> str:
    """Equal for two spellings of a well, a vial's number or a sample's name."""
    return parse_well(text) or text.casefold()


def options_for(spec: Spec, given: Mapping[str, Any], from_frame: bool) -> ReadingOptions:
    """Options that are None are not given. A map may be a table, as `read_map` takes it."""
    given = {key: value for key, value in given.items() if value is not None}
    usual = spec.results.model_dump()
    if from_frame:  # a program's frame is by reaction well and in percent, whatever files are
        usual |= {"unit": None, "map": None, "quadrant": None}
    if given.keys() & {"map", "quadrant"}:
        usual |= {"map": None, "quadrant": None}
    if not isinstance(given.get("map", {}), dict):
        given["map"] = read_map(given["map"])
    if isinstance(given.get("columns"), dict):
        given["columns"] = usual["columns"] | given["columns"]
    for table in ("peaks", "compounds"):
        if isinstance(tables := given.get(table), dict):
            given[table] = usual[table] | {
                name: usual[table].get(name, {}) | keys if isinstance(keys, dict) else keys
                for name, keys in tables.items()
            }
    try:
        options = ReadingOptions.model_validate(usual | given)
        faults = list(options.faults(list(spec.factors), spec.targets))
    except ValidationError as error:
        raise InputError("the options", faults_of(error)) from None
    if options.target is not None and options.target not in spec.targets:
        faults.append(f"{options.target!r} is no target; {nearest(options.target, spec.targets)}")
    if faults:
        raise InputError("the options", faults)
    return options


def read_map(source: TableSource) -> dict[str, str]:
    """The reaction well for each position, from columns `analysis well` and `reaction well`."""
    table = read_table(source, expect=[*_FROM, *_TO])
    positions, wells = table.require(*_FROM), table.require(*_TO)
    found: dict[str, tuple[str, str]] = {}
    faults = []
    for index, row in enumerate(table.rows):
        position, well = row[positions], parse_well(row[wells]) or ""
        if row[wells] and not well:
            faults.append(f"{table.place(index, wells)}: {row[wells]!r} is no well; write it as A1")
        elif position and found.setdefault(position_key(position), (position, well))[1] != well:
            faults.append(f"{table.place(index)}: {position} is given two wells; keep one")
    if faults:
        raise table.error(faults)
    if not any(well for _, well in found.values()):
        raise table.error("names no reaction well; fill them in")
    return dict(found.values())

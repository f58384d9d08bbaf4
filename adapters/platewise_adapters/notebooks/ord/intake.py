"""Reaction records as earlier experiments of a campaign."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from platewise_adapters.notebooks.ord import terms
from platewise_adapters.notebooks.ord.records import Ingredient, Record, read_records
from platewise_agent.core.conditions import SET_JOINER, level_text
from platewise_agent.core.errors import InputError
from platewise_agent.core.units import converted
from platewise_agent.core.wording import first_few
from platewise_agent.intake import LevelReader
from platewise_agent.loop import Campaign
from platewise_agent.spec import Spec
from platewise_agent.tables import Table, heading_key, read_table

_REMEDY = "make a table of it with `platewise ord FILE --out CSV`, edit that, and ingest it"
_OTHER_AMOUNT = 1.5  # times as much, which is more than weighing explains


def read_ord(campaign: Campaign, path: Path | str) -> Table:
    """The records as a table for `Campaign.ingest`, without those that came from this campaign."""
    import pandas as pd

    path = Path(path)
    state, key = campaign.state(), campaign.state().ledger.key
    own = {terms.reaction_id(key, experiment) for experiment in state.experiments}
    records = [one for one in read_records(path) if one.results and one.id not in own]
    if not records:
        raise InputError(str(path), ["has no result that is new to this campaign; check the file"])
    if any(record.simulated for record in records) and not campaign.lab.simulated:
        raise InputError(str(path), ["holds simulated results, and this campaign is real"])
    matcher = _Matcher(campaign.spec, records)
    rows = [matcher.row(record) for record in records]
    if faults := list(matcher.faults()):
        raise InputError(str(path), [f"{fault}; {_REMEDY}" for fault in faults])
    results = pd.DataFrame([record.results for record in records])
    table = read_table(pd.concat([pd.DataFrame(rows), results], axis=1))
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return replace(table, source=str(path), sha256=digest)


class _Matcher:
    """Finds each factor's level: in the input of its name, or else anywhere by structure.

    What no factor accounts for must be alike in all records, or else they are different reactions.
    """

    def __init__(self, spec: Spec, records: Sequence[Record]) -> None:
        self._spec = spec
        self._readers = {n: LevelReader(n, f) for n, f in spec.factors.items() if not f.numeric}
        keys = {one.input for record in records for one in record.compounds}
        self._inputs = {
            name: {key for key in keys if heading_key(key) == heading_key(name)}
            for name in self._readers
        }
        self._temperature, self._time = terms.temperature_factor(spec), terms.time_factor(spec)
        self._levels: dict[tuple[str, Ingredient], str | None] = {}
        self._found: set[str] = set()
        self._rests: set[frozenset[str]] = set()
        self._amounts: dict[tuple[Ingredient, str, frozenset], list[float]] = defaultdict(list)

    def row(self, record: Record) -> dict[str, str]:
        cells = {name: x for name, x in record.levels.items() if name in self._spec.factors}
        rest = {f"{name} {x}" for name, x in record.levels.items() if name not in cells}
        if record.celsius is not None and self._temperature:
            name, unit = self._temperature
            cells.setdefault(
                name, level_text(converted(record.celsius, "°C", terms.TEMPERATURES[unit]))
            )
        elif record.celsius is not None and not record.levels:
            rest.add(f"{record.celsius:g} °C")
        if record.hours is not None and self._time:
            name, unit = self._time
            cells.setdefault(name, level_text(converted(record.hours, "h", terms.TIMES[unit])))
        elif record.hours is not None and not record.levels:
            rest.add(f"{record.hours:g} h")
        self._found |= cells.keys()
        explained: set[Ingredient] = set()
        for name in self._readers.keys() - cells.keys():
            cells[name] = self._cell(name, record.compounds, explained)
        if not record.levels:
            rest |= {one.smiles or one.name for one in record.compounds if one not in explained}
            rest |= {
                f"{name} {level_text(value)} {unit}".strip()
                for name, (value, unit) in record.conditions.items()
                if not name.endswith("details")
            }
            condition = frozenset(cells.items())
            for one, (amount, unit) in record.amounts.items():
                self._amounts[one, unit, condition].append(amount)
        self._rests.add(frozenset(rest))
        return {name: cells.get(name, "") for name in self._spec.factors}

    def faults(self) -> Iterator[str]:
        for name in self._spec.factors:
            if name not in self._found:
                yield f"no record gives the factor {name}"
        if varying := sorted(set().union(*self._rests) - frozenset.intersection(*self._rests)):
            listed = first_few(varying, 8)
            yield f"the records also differ in what is no level of any factor ({listed})"
        if uneven := {
            one.name
            for (one, _, _), amounts in self._amounts.items()
            if max(amounts) > _OTHER_AMOUNT * min(amounts)
        }:
            yield f"records of one condition differ in their amounts of {min(uneven)}"

    def _cell(self, name: str, compounds: Sequence[Ingredient], explained: set[Ingredient]) -> str:
        if self._inputs[name]:
            added = [one for one in compounds if one.input in self._inputs[name]]
            chosen = [one for one in added if not one.solvent] or added
            explained.update(added)
        else:
            chosen = [one for one in compounds if self._level(name, one)]
        levels = {self._level(name, one) or one.name for one in chosen}
        explained.update(one for one in compounds if self._level(name, one) in levels)
        if levels:
            self._found.add(name)
        return SET_JOINER.join(sorted(levels))

    def _level(self, name: str, compound: Ingredient) -> str | None:
        """By structure where both sides have one, since a name may be used loosely."""
        if (name, compound) not in self._levels:
            reader = self._readers[name]
            found = reader.matches(compound.name) if compound.name else []
            if compound.smiles and self._spec.factors[name].substances:
                alike = reader.matches(compound.smiles)
                found = [level for level in alike if level in found] or alike or found
            self._levels[name, compound] = found[0] if len(found) == 1 else None
        return self._levels[name, compound]

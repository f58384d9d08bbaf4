"""A dataset as a flat table, whose headings mean the same in every row."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from platewise_adapters.notebooks.ord.records import Ingredient, Record, Setting, read_records
from platewise_agent.core.conditions import SET_JOINER, level_text

if TYPE_CHECKING:
    import pandas as pd

Column = tuple[str, list[Any]]


def ord_table(path: Path | str) -> pd.DataFrame:
    """A row for each outcome: its inputs with their amounts, its conditions, and its results.

    Records that platewise wrote have their factors, and only what else tells two of them apart.
    """
    import pandas as pd

    records = read_records(Path(path))
    levels = [tuple(record.levels.items()) for record in records]
    stated = [*_inputs(records), ("temperature (°C)", [one.celsius for one in records])]
    stated.append(("time (h)", [one.hours for one in records]))
    if not all(levels):
        stated = [column for column in stated if any(x is not None for x in column[1])]
    else:
        stated = [column for column in stated if _tells_apart(column, levels)]
    others = _columns([record.conditions | record.handling for record in records])
    columns = [*stated, *(column for column in others if _tells_apart(column, levels))]
    origins = [{"origin": "simulated"} if record.simulated else {} for record in records]
    parts: tuple[Any, ...] = (
        {"reaction_id": [record.id for record in records]},
        [record.levels for record in records],
        *({heading: cells} for heading, cells in columns),
        [record.results | origin for record, origin in zip(records, origins, strict=True)],
    )
    return pd.concat([pd.DataFrame(part) for part in parts], axis=1)


def _tells_apart(column: Column, levels: Sequence[tuple]) -> bool:
    return len(set(zip(levels, column[1], strict=True))) > len(set(levels))


def _inputs(records: Sequence[Record]) -> Iterator[Column]:
    """Each input's structures, and its solvents' where any record has it as a solution."""
    spellings: dict[str, str] = {}
    for record in records:
        for one in record.compounds:
            spellings.setdefault(one.input.strip().casefold(), one.input.strip())
    keys = {one: spellings[one.input.strip().casefold()] for r in records for one in r.compounds}
    solutions = {key for one, key in keys.items() if not one.solvent}
    added: dict[str, list[list[Ingredient]]] = defaultdict(lambda: [[] for _ in records])
    for row, record in enumerate(records):
        for one in sorted(set(record.compounds), key=_label):
            added[keys[one] + " solvent" * (one.solvent and keys[one] in solutions)][row].append(
                one
            )
    for heading in sorted(added, key=str.casefold):
        rows = added[heading]
        yield heading, [SET_JOINER.join(map(_label, row)) or None for row in rows]
        # Two grades of Pd/C, say, have one structure.
        named = {(_label(one), one.name) for row in rows for one in row if one.name != one.smiles}
        if len(named) > len(dict(named)):
            yield f"{heading} name", [SET_JOINER.join(x.name for x in row) or None for row in rows]
        yield from _columns(list(_amounts(heading, rows, records)))


def _amounts(
    heading: str, rows: Sequence[Sequence[Ingredient]], records: Sequence[Record]
) -> Iterator[dict[str, Setting]]:
    """In a mixture, what is always there has a column of its own. The rest go in their order."""
    labels = [set(map(_label, row)) for row in rows if row]
    always = set.intersection(*labels) if max(map(len, labels)) > 1 else set()
    for row, record in zip(rows, records, strict=True):
        cells, count = dict[str, Setting](), 0
        for one in row:
            count += _label(one) not in always
            which = f" {_label(one)}" if _label(one) in always else f" {count}" * (count > 1)
            if one in record.amounts:
                cells[f"{heading}{which} amount"] = record.amounts[one]
        yield cells


def _columns(rows: Sequence[Mapping[str, Setting]]) -> Iterator[Column]:
    """A unit is in the heading if all rows share it, and otherwise in each cell."""
    for name in dict.fromkeys(name for row in rows for name in row):
        cells = [row.get(name) for row in rows]
        if len(units := {cell[1] for cell in cells if cell}) > 1:
            yield name, [x and f"{level_text(x[0])} {x[1]}".strip() for x in cells]
        else:
            yield name + f" ({min(units)})" * bool(min(units)), [x and x[0] for x in cells]


def _label(compound: Ingredient) -> str:
    return compound.smiles or compound.name

"""Worklists that are CSV files: an Echo's pick list, and the columns that a site chooses."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.formats import ROW_NAMES, well_position
from platewise_agent.dosing.equipment import Labware
from platewise_agent.dosing.liquid_classes import liquid_of
from platewise_agent.dosing.plan import DosingStep, Plan
from platewise_agent.spec.dosing import CSV_FIELDS, CsvSpec
from platewise_agent.tables.write import guard_text

DROP = 2.5
"""The nL in an Echo's smallest drop."""

_PER_UNIT = {"µL": 1, "uL": 1, "nL": 1000, "mL": 0.001, "mg": 1, "g": 0.001}
_ECHO_COLUMNS = (
    "Source Plate Name",
    "Source Plate Type",
    "Source Well",
    "Destination Plate Name",
    "Destination Well",
    "Transfer Volume",
    "Sample Name",
)

Cell = str | float | None


def pick_list(plan: Plan, steps: Sequence[DosingStep]) -> bytes:
    """Volumes are in nL. The source plate's type is what selects a fluid's calibration."""
    rows: list[Sequence[Cell]] = [_ECHO_COLUMNS]
    for step, transfer in ((each, one) for each in steps for one in each.transfers):
        rack, volume = plan.equipment.in_slot(transfer.source.slot), transfer.volume * 1000
        if abs(round(volume / DROP) * DROP - volume) > 1e-6:
            problem = f"{volume:g} nL is not a whole number of {DROP:g} nL drops"
            raise PlatewiseError(f'{problem}; set robot = "echo" in [dosing]')
        slot, well = transfer.source
        kind = liquid_of(plan, step, transfer.stock).liquid_class or (rack.labware if rack else "")
        rows.append((slot, kind, well, plan.id, transfer.well, volume, transfer.stock.name))
    return _text(rows, CsvSpec()).encode("ascii", errors="replace")


def site_csv(plan: Plan, steps: Sequence[DosingStep], options: CsvSpec | None) -> bytes:
    """A row for each transfer, or a row for each vial with a column for each stock."""
    options = options or CsvSpec()
    units = {"volume": options.volume_unit, "mass": options.mass_unit}
    moves = list(_moves(plan, steps, options))
    usual = {
        f"{name}_{units[name].replace('µ', 'u')}" if name in units else name: name
        for name in CSV_FIELDS[options.rows]
        if name != "new_tip" or plan.share_tips
    }
    columns = options.columns or usual

    def cells(move: dict[str, Cell]) -> list[Cell]:
        return [move[x] if isinstance(x, str) else x.get("text", "") for x in columns.values()]

    header: list[Cell] = list(columns)
    if options.rows == "transfers":
        rows = [cells(move) for move in moves]
    else:
        vials: dict[tuple[int, int], dict[str, Cell]] = {}
        amounts: dict[str, dict[tuple[int, int], float]] = {}
        for move in moves:
            place = well_position(str(move["position"]))[::-1]
            vials.setdefault(place, move)
            kind = "mass" if move["mass"] else "volume"
            column = amounts.setdefault(f"{move['step']}: {move['stock']} ({units[kind]})", {})
            column[place] = column.get(place, 0) + float(move[kind] or 0)
        header += amounts
        rows = [
            [*cells(vials[place]), *(column.get(place, 0) for column in amounts.values())]
            for place in sorted(vials)
        ]
    text = _text([header] * options.header + rows, options)
    try:
        return text.encode(options.encoding)
    except UnicodeEncodeError as error:  # a robot may go by names, so no two may become one
        problem = f"{options.encoding} cannot hold {text[error.start]!r}"
        raise PlatewiseError(f'dosing.csv.encoding: {problem}; use "utf-8", or rename') from None


def _moves(plan: Plan, steps: Sequence[DosingStep], options: CsvSpec) -> Iterator[dict[str, Cell]]:
    for step in steps:
        solids = [(well, dose.stock, None, dose.mass) for well, dose in step.doses if dose.mass]
        liquids = [(one.well, one.stock, one, 0.0) for one in step.transfers]
        for well, stock, transfer, mass in [*solids, *liquids]:
            source, volume = (transfer.source, transfer.volume) if transfer else (None, 0.0)
            rack = source and plan.equipment.in_slot(source.slot)
            yield {
                "plate": plan.id,
                "step": step.number,
                "substance": stock.substance,
                "stock": stock.name,
                "form": stock.form,
                "source_slot": source.slot if source else None,
                "source_well": _well(source.well, rack, options) if source and rack else None,
                "slot": plan.slot,
                "well": _well(well, plan.equipment.plate, options),
                "position": well,
                "volume": volume * _PER_UNIT[options.volume_unit] or None,
                "mass": round(mass, 3) * _PER_UNIT[options.mass_unit] or None,
                "liquid_class": liquid_of(plan, step, stock).liquid_class,
                "new_tip": int(transfer.fresh) if transfer else None,
            }


def _well(name: str, labware: Labware, options: CsvSpec) -> Cell:
    row, column = well_position(name)
    styles: dict[str, Cell] = {
        "A1": name,
        "A01": f"{ROW_NAMES[row]}{column + 1:02}",
        "by column": column * labware.rows + row + 1,
        "by row": row * labware.columns + column + 1,
    }
    return styles[options.wells]


def _text(rows: Iterable[Sequence[Cell]], options: CsvSpec) -> str:
    def written(cell: Cell) -> str:
        if cell is None or isinstance(cell, str):
            return guard_text(" ".join((cell or "").splitlines()))
        return f"{cell:.9f}".rstrip("0").rstrip(".").replace(".", options.decimal)

    out = io.StringIO()
    csv.writer(out, delimiter=options.delimiter).writerows(map(written, row) for row in rows)
    return out.getvalue()

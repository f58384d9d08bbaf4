"""A step as a person is told it: what, how much, and into which wells."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from platewise_agent.core.formats import FORMATS, ROW_NAMES, well_position
from platewise_agent.core.wording import counted, listed
from platewise_agent.dosing.doses import Dose, Stock
from platewise_agent.dosing.plan import DosingStep, with_unit

_EVERY = {1: "", 2: ", every other", 4: ", every fourth"}


class Direction(NamedTuple):
    """One line to tick off. `actions` counts its strokes or weighings."""

    what: str
    amount: str
    where: str
    actions: int = 0
    stir: bool = False


def directions(step: DosingStep, plate_format: int, filled: int) -> Iterator[Direction]:
    """The lines of a step, for a plate of so many `filled` wells."""
    yield from _from_source_plate(step, plate_format)
    moves = defaultdict(list)
    for move in step.moves:
        if move.stock:
            moves[move.stock, move.volume].append(move)
    for (stock, volume), own in moves.items():
        where, strokes = (
            places((move.wells for move in own), plate_format),
            sum(move.strokes for move in own),
        )
        yield Direction(stock.name, with_unit(volume, "µL"), where, strokes, stock.form == "slurry")
    others = defaultdict(list)
    for well, dose in step.doses:
        if not (step.moves and dose.volume):
            others[_what(dose), amount(dose)].append(well)
    for (what, each), wells in others.items():
        if step.by == "hand":
            yield Direction(
                what, each, places(([well] for well in wells), plate_format), len(wells)
            )
        else:
            yield Direction(
                what, each, counted(len(wells), "well") if len(wells) < filled else "every well"
            )


def _from_source_plate(step: DosingStep, plate_format: int) -> Iterator[Direction]:
    sources = defaultdict(list)
    for source in step.sources:
        sources[source.stock, source.volume].append(source)
    for (stock, volume), own in sources.items():
        where = f"a source plate's {listed([one.well for one in own], len(own))}"
        strokes = sum(one.strokes for one in own)
        yield Direction(stock.name, with_unit(volume, "µL"), where, strokes, stock.form == "slurry")
    for wells, group in groupby((m for m in step.moves if m.source), lambda move: move.source):
        moves = list(group)
        stir = any(one.stock.form == "slurry" for one in step.sources if one.well in wells)
        each, where = (
            with_unit(moves[0].volume, "µL"),
            places((move.wells for move in moves), plate_format),
        )
        strokes = sum(move.strokes for move in moves)
        yield Direction(f"source {wells[0]} to {wells[-1]}", each, where, strokes, stir)


def places(runs: Iterable[Sequence[str]], plate_format: int) -> str:
    """Such as `columns 1 and 7; row C (1 to 6); B3`. Brackets hold the part of each line."""
    lines: dict[tuple[str, str], list[int]] = defaultdict(list)
    singles, (rows, columns) = [], FORMATS[plate_format]
    for run in runs:
        if len(run) == 1:
            singles.append(run[0])
            continue
        (top, left), (down, across), (bottom, right) = map(well_position, (*run[:2], run[-1]))
        if left == right:
            part = f"{ROW_NAMES[top]} to {ROW_NAMES[bottom]}{_EVERY[down - top]}"
            lines["column", f" ({part})" * (len(run) < rows)].append(left)
        else:
            part = f"{left + 1} to {right + 1}{_EVERY[across - left]}"
            lines["row", f" ({part})" * (len(run) < columns)].append(top)
    phrases = []
    for (kind, part), numbers in lines.items():
        names = [ROW_NAMES[n] if kind == "row" else n + 1 for n in sorted(numbers)]
        phrases.append(f"{kind}{'s' * (len(names) > 1)} {listed(names, len(names))}{part}")
    singles.sort(key=well_position)
    return "; ".join([*phrases, *[", ".join(singles)] * bool(singles)])


def amount(dose: Dose) -> str:
    """A pre-dosed vial has been dried, so it counts by what is left."""
    if dose.by == "pre-dosed" and dose.micromoles and dose.stock.form != "neat":
        return with_unit(dose.micromoles, "µmol")
    return with_unit(dose.mass, "mg") if dose.mass else with_unit(dose.volume, "µL")


def _what(dose: Dose) -> str:
    stock = dose.stock
    if dose.by == "pre-dosed":
        return stock.substance
    pure = f", {100 * stock.purity:g}%" * (stock.purity < 1)
    return stock.name + f" (solid{pure})" * (stock.form == "solid")


def labels(step: DosingStep) -> dict[str, str]:
    """For each well, what tells its addition from those of the step's other wells."""
    amounts: dict[Stock, set[str]] = defaultdict(set)
    for _, dose in step.doses:
        amounts[dose.stock].add(amount(dose))
    names = _names(list(amounts))
    found = defaultdict(list)
    for well, dose in step.doses:
        varied = len(amounts[dose.stock]) > 1
        found[well].append(f"{names[dose.stock]} {amount(dose) * varied}".strip())
    return {well: " + ".join(parts) or step.name for well, parts in found.items()}


def _names(stocks: list[Stock]) -> dict[Stock, str]:
    """The shortest kind of name that tells the stocks apart."""
    kinds = (
        [stock.substance for stock in stocks],
        [stock.solvent or "" for stock in stocks if stock.substance == stocks[0].substance],
        [
            f"{stock.substance} in {stock.solvent}" if stock.solvent else stock.name
            for stock in stocks
        ],
    )
    apart = (names for names in kinds if len(set(names)) == len(stocks))
    return dict(zip(stocks, next(apart, [stock.name for stock in stocks]), strict=True))

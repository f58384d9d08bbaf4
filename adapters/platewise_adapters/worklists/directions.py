"""A step as a person is told it: what, how much, and into which wells."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from platewise_agent.core.formats import FORMATS, ROW_NAMES, well_position
from platewise_agent.core.wording import counted, listed
from platewise_agent.dosing.doses import Dose, Stock
from platewise_agent.dosing.plan import DosingStep, with_unit

_EVERY = {1: "", 2: " (every other)", 4: " (every fourth)"}


class Direction(NamedTuple):
    """One line to tick off. A slurry needs a `stir`."""

    what: str
    amount: str
    where: str
    stir: bool = False


def directions(step: DosingStep, plate_format: int, filled: int) -> Iterator[Direction]:
    """The lines of a step, for a plate of so many `filled` wells."""
    yield from _from_source_plate(step, plate_format)
    moves = defaultdict(list)
    for move in step.moves:
        if move.stock:
            moves[move.stock, move.volume].append(move)
    for (stock, volume), own in moves.items():
        where = places((move.wells for move in own), plate_format)
        yield Direction(stock.name, with_unit(volume, "µL"), where, stock.form == "slurry")
    weighed, others = defaultdict(list), defaultdict(list)
    for well, dose in step.doses:
        if step.by != "hand":
            others[_what(dose)].append(dose)
        elif not (step.moves and dose.volume):
            weighed[_what(dose), amount(dose)].append([well])
    for (what, each), wells in weighed.items():
        yield Direction(what, each, places(wells, plate_format))
    for what, doses in others.items():
        doses.sort(key=lambda dose: (dose.micromoles or 0, dose.volume))
        span = " to ".join(dict.fromkeys(map(amount, (doses[0], doses[-1]))))
        yield Direction(
            what, span, counted(len(doses), "well") if len(doses) < filled else "every well"
        )


def _from_source_plate(step: DosingStep, plate_format: int) -> Iterator[Direction]:
    sources = defaultdict(list)
    for source in step.sources:
        sources[source.stock, source.volume].append(source)
    for (stock, volume), own in sources.items():
        where = f"a source plate's {', '.join(one.well for one in own)}"
        yield Direction(stock.name, with_unit(volume, "µL"), where, stock.form == "slurry")
    for wells, group in groupby((m for m in step.moves if m.source), lambda move: move.source):
        moves = list(group)
        stir = any(one.stock.form == "slurry" for one in step.sources if one.well in wells)
        each, where = (
            with_unit(moves[0].volume, "µL"),
            places((move.wells for move in moves), plate_format),
        )
        yield Direction(f"source {wells[0]}:{wells[-1]}", each, where, stir)


def places(runs: Iterable[Sequence[str]], plate_format: int) -> str:
    """Such as `columns 1 and 7; A2:D2, B3`: whole lines first, and then ranges and wells."""
    lines: dict[str, list[object]] = defaultdict(list)
    parts = []
    for run in sorted(runs, key=lambda run: well_position(run[0])[::-1]):
        (top, left), (bottom, right) = well_position(run[0]), well_position(run[-1])
        kind = "column" if left == right else "row"
        if len(run) == FORMATS[plate_format][kind == "row"]:
            lines[kind].append(left + 1 if kind == "column" else ROW_NAMES[top])
        elif len(run) == 1:
            parts.append(run[0])
        else:
            gap = (bottom - top + right - left) // (len(run) - 1)
            parts.append(f"{run[0]}:{run[-1]}{_EVERY[gap]}")
    phrases = [f"{kind}{'s' * (len(x) > 1)} {listed(x, len(x))}" for kind, x in lines.items()]
    return "; ".join([*phrases, *[", ".join(parts)] * bool(parts)])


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
    names = _names(list(amounts)) if len(amounts) > 1 else dict.fromkeys(amounts, "")
    found = defaultdict(list)
    for well, dose in step.doses:
        varied = len(amounts[dose.stock]) > 1
        found[well].append(f"{names[dose.stock]} {amount(dose) * varied}".strip())
    return {
        well: " + ".join(parts) or step.doses[0][1].stock.substance for well, parts in found.items()
    }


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

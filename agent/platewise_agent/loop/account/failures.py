"""Where wells fail, in words: some levels of a factor, one end of a range, or two such together."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from platewise_agent.core.conditions import Condition, Level
from platewise_agent.core.formats import well_position
from platewise_agent.core.wording import listed
from platewise_agent.loop.account.plates import NEARLY_ALL
from platewise_agent.loop.experiments import Experiment
from platewise_agent.spec import Spec

FEWEST, MOST_REGIONS, PAIRED = 3, 3, 40
EVIDENCE = math.log(20)  # a Bayes factor, after allowing for the number of regions tried

Clause = tuple[str, int]
"""Its words, and a bit for each well that it holds."""


def looks_unfinished(plate: Sequence[Experiment]) -> bool:
    """Whether nearly all of a plate failed, or its last rows or columns are simply blank.

    Rows share reagents, so half a sheet would otherwise be taken for reagents that fail.
    """
    failed = [experiment for experiment in plate if experiment.failed]
    if len(failed) >= NEARLY_ALL * len(plate):
        return True
    if any(result.raw for experiment in failed for result in experiment.well.results):
        return False
    places = [(well_position(e.well.name), e.failed) for e in plate]
    orders = (sorted(places), sorted(places, key=lambda place: place[0][::-1]))
    return any(all(blank for _, blank in order[-len(failed) :]) for order in orders)


def failing_regions(
    spec: Spec, failed: Sequence[Condition], worked: Sequence[Condition]
) -> Iterator[str]:
    """A sentence for each region in which clearly more wells fail than elsewhere."""
    if len(failed) < FEWEST or not worked:
        return
    wells = [*failed, *worked]
    failures, left = (1 << len(failed)) - 1, (1 << len(wells)) - 1
    singles = [clause for name in spec.factors for clause in _clauses(spec, name, wells, failures)]

    def evidence(clause: Clause) -> float:
        parts = (clause[1] & left, ~clause[1] & left, left)
        (a, b), (c, d), whole = [
            ((x & failures).bit_count(), (x & ~failures).bit_count()) for x in parts
        ]
        if a < max(FEWEST, b):
            return -math.inf
        return _marginal(a, b) + _marginal(c, d) - _marginal(*whole)

    for _ in range(MOST_REGIONS):
        often = sorted(singles, key=lambda clause: -_lift(clause[1] & left, failures))[:PAIRED]
        pairs = [(f"{a} and {b}", x & y) for (a, x), (b, y) in combinations(often, 2)]
        scored = [(evidence(c) - math.log(len(some)), c) for some in (singles, pairs) for c in some]
        score, (words, bits) = max(scored, key=lambda pair: pair[0], default=(0.0, ("", 0)))
        if score < EVIDENCE:
            return
        inside, outside = bits & left, ~bits & left
        here, there = (
            f"{(x & failures).bit_count()} of {x.bit_count()}" for x in (inside, outside)
        )
        yield f"Wells with {words} fail: {here}, against {there} others. Plates now avoid them."
        left = outside


def _clauses(spec: Spec, name: str, wells: Sequence[Condition], failures: int) -> Iterator[Clause]:
    factor, places = spec.factors[name], defaultdict[Level, list[int]](list)
    for place, condition in enumerate(wells):
        level = condition[name]
        for part in level if isinstance(level, tuple) else (level,):
            places[part].append(place)
    bits = {level: _bits(some, len(wells)) for level, some in places.items()}

    if factor.numeric:
        for side, order in (("less", sorted(bits)), ("more", sorted(bits, reverse=True))):
            held = 0
            for level in order[:-1]:
                held |= bits[level]
                yield f"{name} {factor.text(level)} or {side}", held
        return
    order = sorted(bits, key=lambda level: -_lift(bits[level], failures))
    held = 0
    for count, level in enumerate(order, start=1):
        if (bits[level] & failures).bit_count() < 2:
            continue
        yield f"{name} {factor.text(level)}", bits[level]
        if _lift(bits[level], failures) > 0.5:
            held |= bits[level]
            names = sorted(factor.text(x) for x in order[:count] if bits[x] & ~held == 0)
            if len(names) > 1:
                yield f"{name} {' or '.join(listed(names).rsplit(' and ', 1))}", held


def _bits(places: Sequence[int], count: int) -> int:
    packed = bytearray(count // 8 + 1)
    for place in places:
        packed[place // 8] |= 1 << place % 8
    return int.from_bytes(packed, "little")


def _lift(bits: int, failures: int) -> float:
    """The share of some wells that failed, drawn towards none while they are few."""
    return (bits & failures).bit_count() / (bits.bit_count() + 1)


def _marginal(failed: int, worked: int) -> float:
    """The log likelihood of the counts, under Jeffreys' prior on their rate."""
    both = math.lgamma(failed + 0.5) + math.lgamma(worked + 0.5)
    return both - math.lgamma(failed + worked + 1) - math.log(math.pi)

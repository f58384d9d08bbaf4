"""Every combination of the most promising levels, so that changing one level is an addition."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from math import inf, prod
from statistics import fmean

import numpy as np

from platewise_agent.dosing.doses import Dose, Doser, Stock, UndosableError
from platewise_agent.dosing.effort import preparations
from platewise_agent.dosing.strokes import strokes_for
from platewise_agent.proposer.constraints.candidates import Candidates
from platewise_agent.proposer.selector import Selector
from platewise_agent.proposer.situation import Situation
from platewise_agent.space import row_keys

CONDITIONS = 12_000
CONDITIONS_PER_WELL = 24

Slots = tuple[int, ...]
"""The slots of one factor."""


@dataclass(frozen=True, eq=False)
class Menu:
    """Arrays have an entry for each combination, then for each fixed well, then for no well.

    `options` numbers each factor's level, shape (entries, factors), and changing one by 1 moves
    the entry by that factor's `stride`. Only `open` entries may be chosen.
    """

    rows: np.ndarray
    options: np.ndarray
    sizes: list[int]
    open: np.ndarray
    score: np.ndarray

    @property
    def strides(self) -> np.ndarray:
        return np.array([prod(self.sizes[f + 1 :]) for f in range(len(self.sizes))])

    @classmethod
    def of(cls, now: Situation, selector: Selector, ideal: np.ndarray, fixed: np.ndarray) -> "Menu":
        """`ideal` are the rows of the plate that ignores effort, beside the `fixed` ones."""
        options, slots = _options(now, selector, ideal), now.space.layout.slots
        sizes = [len(levels) for levels in options]
        numbers = np.indices(sizes).reshape(len(sizes), -1).T
        rows = np.hstack([np.array(levels)[numbers[:, f]] for f, levels in enumerate(options)])
        allowed = now.feasible.besides(fixed).keep(rows)
        if now.rules.caps:  # the plate's levels and stocks are chosen already
            needs = now.rules.needs(np.vstack([ideal, fixed]))
            items = {item for one in needs if one for item in one.items}
            needs = now.rules.needs(allowed)
            allowed = allowed[[bool(one and items.issuperset(one.items)) for one in needs]]
        pool = selector.scored(allowed)
        scores = dict(zip(row_keys(pool.rows), pool.score.tolist(), strict=True))
        score = np.array([scores.get(key, -inf) for key in row_keys(rows)])
        score = np.append(score, np.full(len(fixed) + 1, -inf))
        others = np.vstack([fixed, rows[:1]])
        numbers = np.vstack([numbers, _numbered(others, options, slots)])
        numbers[-1] = sizes
        return cls(np.vstack([rows, others]), numbers, sizes, np.isfinite(score), score)

    def numbered(self, rows: np.ndarray, slots: Sequence[slice]) -> np.ndarray:
        """As `options`, for any rows. A level that is not on the menu comes after the last."""
        options = [
            list(map(tuple, self.rows[: size * stride : stride, part].tolist()))
            for size, stride, part in zip(self.sizes, self.strides, slots, strict=True)
        ]
        return _numbered(rows, options, slots)

    def features(self, options: np.ndarray) -> tuple[np.ndarray, int]:
        """Each row's levels and pairs of levels, numbered, and how many numbers the levels take."""
        sizes = np.array(self.sizes) + 1
        varied = np.flatnonzero(sizes > 2).tolist() or [0]
        pairs = list(combinations(varied, 2))
        codes = [options[:, f] for f in varied]
        codes += [options[:, f] * sizes[g] + options[:, g] for f, g in pairs]
        starts = np.cumsum([0, *sizes[varied], *(sizes[f] * sizes[g] for f, g in pairs)])
        return np.column_stack(codes) + starts[:-1], int(starts[len(varied)])


def _numbered(rows: np.ndarray, options: list[list[Slots]], slots: Sequence[slice]) -> np.ndarray:
    numbers = [{option: n for n, option in enumerate(levels)} for levels in options]
    found = [
        [own.get(tuple(row[part]), len(own)) for own, part in zip(numbers, slots, strict=True)]
        for row in rows.tolist()
    ]
    return np.array(found, dtype=int).reshape(len(rows), len(options))


def _options(now: Situation, selector: Selector, ideal: np.ndarray) -> list[list[Slots]]:
    """The ideal plate's levels, the commonest first, and then others by their best candidate."""
    pool = Candidates.of(now.feasible, selector, now.rng).rows
    options, shares = [], []
    for f, slots in enumerate(now.space.layout.slots):
        counts = Counter(map(tuple, ideal[:, slots].tolist()))
        others = () if f in now.rules.zoned else map(tuple, pool[:, slots].tolist())
        options.append([*dict.fromkeys([*(option for option, _ in counts.most_common()), *others])])
        shares.append(counts)
    free = [f for f in range(len(options)) if f not in now.rules.zoned]
    most = max(CONDITIONS, CONDITIONS_PER_WELL * len(ideal))
    offered = list(map(len, options))

    def loss(f: int) -> float:
        """Rare levels go first, and then those of the factor that has kept most."""
        kept = [shares[f][option] + 0.5 for option in options[f]]
        return kept[-1] / fmean(kept) * offered[f] ** 0.25 / len(kept) ** 0.5

    while prod(map(len, options)) > most and (left := [f for f in free if len(options[f]) > 1]):
        options[min(left, key=loss)].pop()
    return options


@dataclass(frozen=True, eq=False)
class Work:
    """What each entry of a menu takes by hand.

    Neighbours with the same number in `liquids`, shape (additions, entries), share their `strokes`.
    `weighings` are each well's own. `stocks`, shape (entries, most), index their `preparations`.
    `takes`, shape (entries, limits), is what an entry uses of what is `available`.
    """

    liquids: np.ndarray
    strokes: np.ndarray
    weighings: np.ndarray
    stocks: np.ndarray
    preparations: np.ndarray
    takes: np.ndarray
    available: np.ndarray

    @classmethod
    def of(cls, now: Situation, menu: Menu, doser: Doser) -> "Work":
        channels, count = doser.procedure.dosing.channels or 1, len(menu.rows)
        liquids = np.zeros((len(doser.procedure.additions), count), dtype=int)
        known: dict[tuple[Dose, ...], int] = {(): 0}
        for n, condition in enumerate(now.space.decode(menu.rows[:-1])):
            if menu.open[n] or n >= prod(menu.sizes):
                try:
                    liquids[:, n] = [
                        known.setdefault(doses, len(known)) for doses in doser.additions(condition)
                    ]
                except UndosableError:
                    continue
        numbers: dict[Stock, int] = {}
        strokes, weighings = np.zeros((2, len(known)))
        stocks = np.zeros((len(known), max(map(len, known)) or 1), dtype=int)
        for n, doses in enumerate(known):
            for place, dose in enumerate(doses):
                if dose.by == "hand":
                    strokes[n] += strokes_for(dose.volume, channels)
                    weighings[n] += bool(dose.mass)
                if dose.volume and dose.by != "pre-dosed":
                    stocks[n, place] = numbers.setdefault(dose.stock, len(numbers) + 1)
        piped = liquids[strokes[liquids].any(axis=1)]
        return cls(
            piped,
            strokes[piped],
            weighings[liquids].sum(axis=0),
            stocks[liquids.T].reshape(count, -1),
            np.array([0, *map(preparations, numbers)]),
            *_limits(now, menu),
        )


def _limits(now: Situation, menu: Menu) -> tuple[np.ndarray, np.ndarray]:
    """Each limited amount is scaled so that a well takes at most 1."""
    takes: dict[tuple[str, float], np.ndarray] = {}
    wanted = np.flatnonzero(menu.open[:-1] | (np.arange(len(menu.rows) - 1) >= prod(menu.sizes)))
    for n, needs in zip(wanted, now.rules.needs(menu.rows[wanted]), strict=True):
        for name, amount, available in needs.amounts if needs else ():
            if available < inf and amount:
                if (name, available) not in takes:
                    takes[name, available] = np.zeros(len(menu.rows))
                takes[name, available][n] += amount
    matrix = np.array(list(takes.values())).reshape(len(takes), len(menu.rows)).T
    scale = matrix.max(axis=0, initial=0)
    return matrix / scale, np.array([available for _, available in takes]) / scale

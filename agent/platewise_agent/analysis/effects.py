"""The effects of factors, levels and pairs, in the target's unit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from platewise_agent.analysis.swaps import Swaps, background, swapped
from platewise_agent.core.conditions import Level
from platewise_agent.domain.plates import Estimate
from platewise_agent.space import Factor
from platewise_agent.surrogates import Model, Training
from platewise_agent.surrogates.scale import Scale

BACKGROUND, PAIR_BACKGROUND, SCREEN_BACKGROUND = 32, 12, 4
MOST_LEVELS, WORST_SHOWN, MOST_NUMBERS = 30, 5, 13
PAIR_FACTORS, PAIR_LEVELS, PAIRS = 6, 5, 3
PAIR_MARGINS = 1.4  # three deviations before widening: each is the strongest of some hundreds
PAIR_GAP = 0.05  # of the results' range


@dataclass(frozen=True)
class LevelEffect:
    """The mean target `expected` if every well had this level, and the `wells` that did."""

    level: Level
    expected: Estimate
    wells: int


@dataclass(frozen=True)
class FactorEffect:
    """`swing` is the gain from the `worst` level to the `best`, and `usual` the wells' mean.

    `levels` are best first, or in order for numbers. `left_out` counts those too many to show.
    """

    name: str
    levels: tuple[LevelEffect, ...]
    best: Level
    worst: Level
    swing: Estimate
    usual: float
    left_out: int


@dataclass(frozen=True, eq=False)
class Pair:
    """Two factors, with the `expected` target and the `wells` measured, shape (rows, columns).

    `expected` is NaN where a rule forbids the two. At the `strongest` cell it exceeds the sum of
    the two levels' own effects by `extra`.
    """

    names: tuple[str, str]
    rows: tuple[Level, ...]
    columns: tuple[Level, ...]
    expected: np.ndarray
    wells: np.ndarray
    strongest: tuple[Level, Level]
    extra: Estimate


def factor_effects(training: Training, model: Model) -> list[FactorEffect]:
    """Every factor that can vary, the strongest first."""
    found = (_factor(training, model, f) for f in range(len(training.space.factors)))
    return sorted(filter(None, found), key=lambda effect: -effect.swing.predicted)


def strongest_pairs(
    training: Training, model: Model, effects: Sequence[FactorEffect]
) -> list[Pair]:
    """Among the strongest factors, the pairs that most clearly act together."""
    rows = background(training, PAIR_BACKGROUND)
    found = (_pair(training, model, rows, *two) for two in combinations(effects[:PAIR_FACTORS], 2))

    def surely(pair: Pair) -> float:
        return abs(pair.extra.predicted) - PAIR_MARGINS * (pair.extra.high - pair.extra.predicted)

    clear = [pair for pair in found if pair and surely(pair) > 0]
    return sorted(clear, key=surely, reverse=True)[:PAIRS]


def _levels_of(training: Training, f: int) -> list[Level]:
    factor, slots = training.space.factors[f], training.space.layout.slots[f]
    return [factor.decode(indices) for indices in training.rows[:, slots].tolist()]


def _options(factor: Factor, tried: Counter[Level]) -> list[Level]:
    """The offered levels. Of a set's many, those with one member or none, and those tried."""
    offered = factor.levels[: factor.offered]
    if factor.spec.choose is None:
        return list(offered)
    small: list[Level] = [(), *((str(level),) for level in offered)]
    return list(dict.fromkeys([*small, *(level for level, n in tried.items() if n > 1)]))


def _shown(training: Training, model: Model, f: int, options: list[Level]) -> list[Level]:
    """As many as can be drawn: evenly spaced numbers, or else the best and the worst."""
    if training.space.factors[f].spec.numeric:
        places = np.linspace(0, len(options) - 1, min(len(options), MOST_NUMBERS))
        return [options[i] for i in places.round().astype(int)]
    if len(options) <= MOST_LEVELS:
        return options
    rows = background(training, SCREEN_BACKGROUND)
    grid = swapped(training.space, rows, [{f: level} for level in options])
    rough = model.predict(grid.reshape(-1, grid.shape[-1])).predicted.reshape(len(options), -1)
    order = np.argsort(-training.target.sign * rough.mean(axis=1), kind="stable")
    return [options[i] for i in (*order[: MOST_LEVELS - WORST_SHOWN], *order[-WORST_SHOWN:])]


def _factor(training: Training, model: Model, f: int) -> FactorEffect | None:
    factor, target = training.space.factors[f], training.target
    tried = Counter(_levels_of(training, f))
    options = _options(factor, tried)
    levels = _shown(training, model, f, options)
    rows = background(training, BACKGROUND)
    swaps = Swaps(model, training.space, rows, [{f: level} for level in levels])
    possible = np.flatnonzero(~np.isnan(swaps.means))
    if len(possible) < 2:
        return None
    ranking = possible[np.argsort(-target.sign * swaps.means[possible], kind="stable")]
    only = np.eye(len(levels))
    return FactorEffect(
        name=factor.name,
        levels=tuple(
            LevelEffect(levels[i], _within(swaps.combine(only[i]), training), tried[levels[i]])
            for i in (possible if factor.spec.numeric else ranking)
        ),
        best=levels[ranking[0]],
        worst=levels[ranking[-1]],
        swing=swaps.combine(target.sign * (only[ranking[0]] - only[ranking[-1]])),
        usual=swaps.usual,
        left_out=len(options) - len(levels),
    )


def _within(estimate: Estimate, training: Training) -> Estimate:
    parts = [estimate.predicted, estimate.low, estimate.high]
    return Estimate(*np.clip(parts, *_possible(training)).tolist())


def _possible(training: Training) -> tuple[float, float]:
    return Scale.of(training.target, training.values).bounds or (-np.inf, np.inf)


def _pair(
    training: Training, model: Model, rows: np.ndarray, one: FactorEffect, other: FactorEffect
) -> Pair | None:
    names = [factor.name for factor in training.space.factors]
    f, g = names.index(one.name), names.index(other.name)
    down, across = _most_tried(one), _most_tried(other)
    if min(len(down), len(across)) < 2:
        return None
    cells = list(product(down, across))
    swaps = Swaps(model, training.space, rows, [{f: a, g: b} for a, b in cells])
    together = Counter(zip(_levels_of(training, f), _levels_of(training, g), strict=True))
    wells, possible = np.array([together[cell] for cell in cells]), ~np.isnan(swaps.means)
    # Each row of `residual` takes from one cell what the best sum of two separate effects explains.
    separate = np.array(
        [[*(a == x for x in down), *(b == x for x in across)] for a, b in cells], dtype=float
    )
    separate *= possible[:, None]
    residual = np.diag(possible) - separate @ np.linalg.pinv(separate)
    strength = np.abs(residual @ np.nan_to_num(swaps.means)) * (wells > 0)
    if strength.max() <= max(PAIR_GAP * np.ptp(training.values), 1e-9):
        return None
    best, shape = int(strength.argmax()), (len(down), len(across))
    expected = np.clip(swaps.means, *_possible(training))
    return Pair(
        names=(one.name, other.name),
        rows=down,
        columns=across,
        expected=expected.reshape(shape),
        wells=wells.reshape(shape),
        strongest=cells[best],
        extra=swaps.combine(residual[best]),
    )


def _most_tried(effect: FactorEffect) -> tuple[Level, ...]:
    ranked = sorted(effect.levels, key=lambda one: (one.level != effect.best, -one.wells))
    kept = {one.level for one in ranked[:PAIR_LEVELS] if one.wells}
    return tuple(one.level for one in effect.levels if one.level in kept)

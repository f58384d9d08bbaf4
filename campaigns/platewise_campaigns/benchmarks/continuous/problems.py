"""The problems, each on a scale where its optimum is 100."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from platewise_adapters.labs.amination import true_yield
from platewise_campaigns.benchmarks.continuous.emulators import SETTINGS, emulator, experiments

SAMPLED = 4000
CLIMBS = 6

Function = Callable[[pd.DataFrame], np.ndarray]


@dataclass(frozen=True, eq=False)
class Problem:
    """`build()` gives the function to maximize over `ranges` and `labels`.

    It is scaled so that its best is 100. A `percent` keeps its zero; for any other, the poorest
    tenth of the space lies below zero. No default was tuned on one that is `held_out`.
    """

    build: Callable[[], Function]
    ranges: Mapping[str, tuple[float, float]]
    labels: Mapping[str, list[str]] | None = None
    percent: bool = False
    held_out: bool = False

    @property
    def factors(self) -> dict[str, dict[str, Any]]:
        """As a campaign file states them, with the default steps."""
        named = {name: {"labels": levels} for name, levels in (self.labels or {}).items()}
        return {**named, **{name: {"range": ends} for name, ends in self.ranges.items()}}

    def __call__(self, conditions: pd.DataFrame) -> np.ndarray:
        low, high = self.extent
        return 100 * (self._function(conditions) - low) / (high - low)

    @cached_property
    def _function(self) -> Function:
        return self.build()

    @cached_property
    def extent(self) -> tuple[float, float]:
        """What is scaled to 0 and to 100. The best is climbed to, off any grid."""
        rng, (low, high) = np.random.default_rng(0), np.array([*self.ranges.values()]).T
        shares = rng.random((SAMPLED, len(low)))
        labels = {name: rng.choice(each, SAMPLED) for name, each in (self.labels or {}).items()}

        def at(points: np.ndarray, rows: Any) -> np.ndarray:
            numbers = dict(zip(self.ranges, (low + points * (high - low)).T, strict=True))
            return self._function(pd.DataFrame(numbers | {n: x[rows] for n, x in labels.items()}))

        def loss(point: np.ndarray, row: int) -> float:
            return -at(point[None], [row])[0]

        values, box = at(shares, slice(None)), [(0, 1)] * len(low)
        starts = np.argsort(-values)[:CLIMBS]
        best = max(-minimize(loss, shares[row], (row,), bounds=box).fun for row in starts)
        return 0.0 if self.percent else float(np.quantile(values, 0.1)), float(best)


def _standard(
    function: Callable[[np.ndarray], np.ndarray], count: int, ends: tuple[float, float], **more: Any
) -> Problem:
    ranges = {f"x{n}": ends for n in range(1, count + 1)}
    return Problem(lambda: lambda frame: function(frame[[*ranges]].to_numpy()), ranges, **more)


def _hartmann(widths: list[list[float]], centres: list[list[int]]) -> Problem:
    def function(x: np.ndarray) -> np.ndarray:
        distances = ((x[:, None] - np.array(centres) / 1e4) ** 2 * widths).sum(axis=2)
        return np.exp(-distances) @ [1.0, 1.2, 3.0, 3.2]

    return _standard(function, len(widths[0]), (0, 1))


def _rosenbrock(x: np.ndarray) -> np.ndarray:
    """By its logarithm, or all of the valley would be within the noise of the best."""
    return -np.log1p((100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(axis=1))


def _styblinski_tang(x: np.ndarray) -> np.ndarray:
    return -(x**4 - 16 * x**2 + 5 * x).sum(axis=1) / 2


def _branin(x: np.ndarray) -> np.ndarray:
    a, b = 15 * x[:, 0] - 5, 15 * x[:, 1]
    bowl = (b - 5.1 * a**2 / (4 * np.pi**2) + 5 * a / np.pi - 6) ** 2
    return -(bowl + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10)


def _amination() -> Function:
    return lambda frame: np.array([*map(true_yield, records(frame))])


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return [dict(zip(frame.columns, row, strict=True)) for row in frame.to_numpy(object).tolist()]


def _turnover() -> Function:
    """The yield for each mol% of catalyst."""
    percent = emulator(experiments(1))
    return lambda frame: percent(frame) / frame["catalyst_loading"].to_numpy()


def _flow(build: Callable[[], Function], *catalysts: str, **more: Any) -> Problem:
    """With the three catalysts that gave the best yields."""
    return Problem(build, SETTINGS, {"catalyst": [*catalysts]}, percent=True, **more)


_KINETICS = {"temperature": (40, 140), "loading": (0.5, 5), "concentration": (0.05, 1)}

PROBLEMS = {
    "hartmann-3": _hartmann(
        [[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]],
        [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]],
    ),
    "hartmann-6": _hartmann(
        [
            [10, 3, 17, 3.5, 1.7, 8],
            [0.05, 10, 17, 0.1, 8, 14],
            [3, 3.5, 1.7, 10, 17, 8],
            [17, 8, 0.05, 10, 0.1, 14],
        ],
        [
            [1312, 1696, 5569, 124, 8283, 5886],
            [2329, 4135, 8307, 3736, 1004, 9991],
            [2348, 1451, 3522, 2883, 3047, 6650],
            [4047, 8828, 8732, 5743, 1091, 381],
        ],
    ),
    "amination": Problem(_amination, {**_KINETICS, "time": (1, 24)}, percent=True),
    "flow-suzuki-1": _flow(_turnover, "P1-L1", "P1-L4", "P1-L7"),
    "branin": _standard(_branin, 2, (0, 1), held_out=True),
    "rosenbrock-3": _standard(_rosenbrock, 3, (-2, 2), held_out=True),
    "styblinski-tang-4": _standard(_styblinski_tang, 4, (-5, 5), held_out=True),
    "flow-suzuki-4": _flow(
        lambda: emulator(experiments(4)), "P1-L1", "P1-L2", "P2-L1", held_out=True
    ),
}

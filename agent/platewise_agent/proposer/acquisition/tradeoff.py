"""Several goals as one thing to maximize: how far a condition could extend the Pareto front.

The gain in hypervolume is averaged over rays from the worst corner (Golovin and Zhang, ICML 2020,
lemma 5), so its cost does not grow with the front. Where there is none, conditions are told apart
by their distance from the front.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from platewise_agent.annealer import Qubos
from platewise_agent.core.pareto import undominated
from platewise_agent.domain.outlook import Outlook
from platewise_agent.proposer.acquisition.batch import Scores
from platewise_agent.proposer.acquisition.objective import Objective
from platewise_agent.proposer.costs import Costs
from platewise_agent.proposer.fitting import condition_means
from platewise_agent.proposer.ladders import Ladders
from platewise_agent.proposer.reasons import extending
from platewise_agent.space import distinct
from platewise_agent.spec import TargetSpec
from platewise_agent.spec.cost import COST
from platewise_agent.surrogates import Belief
from platewise_agent.surrogates.scale import Scale

RAYS = 128
FRONT_KEPT = 100
SD_SHARES = (0.0, 0.5, 1.0, 1.5)  # of each goal's uncertainty, at which the gain is taken
DISTANCE = 0.5
BEYOND_FRONT = 0.1  # in spreads of the results
SHORTFALL = 3.0  # the charge for missing a threshold by one spread of the results


@dataclass(frozen=True, eq=False)
class Tradeoff(Objective):
    """`goals` are the targets that have results, and last the cost if it is traded.

    Points have a column for each, in spreads of its values, and higher is better. For a window,
    that is nearer to its middle.
    """

    goals: Mapping[str, TargetSpec]
    costs: Costs | None

    def scores(self, rows: np.ndarray) -> Scores:
        beliefs = [model.belief(rows) for model in self.fitted.models.values()]
        mean = self._points(rows, beliefs)
        sd = np.zeros_like(mean)
        sd[:, : len(beliefs)] = np.column_stack([belief.sd for belief in beliefs])
        gains = [self._gain(self.acquisition.score(mean, share * sd)) for share in SD_SHARES]
        missed = (self._thresholds - mean - sd / 2).clip(0).sum(axis=1)
        return Scores(
            np.mean(gains, axis=0) - SHORTFALL * missed,
            (np.mean(gains, axis=0) - gains[0]).clip(0.1 * sd.max(axis=1)),
            lambda at: np.sum([belief.covariance(at) for belief in beliefs], axis=0),
        )

    def draws(self, count: int, rng: np.random.Generator) -> Qubos:
        """Each draw weighs the goals in its own way, so that their minima span the front."""
        weights = rng.dirichlet(np.ones(len(self.goals)), count).astype(np.float32).T
        linear, quadratic = np.float32(0), np.float32(0)
        for weight, name in zip(weights, self.goals, strict=True):
            if name in self.fitted.models:
                part, weight = (
                    self.fitted.models[name].draws(count, rng),
                    -self._pull(name) * weight,
                )
            elif self.costs is not None:
                part, weight = self.costs.qubo(), weight / np.float32(self._scales[name].spread)
            linear = linear + weight[:, None] * part.linear
            quadratic = quadratic + weight[:, None, None] * part.quadratic
        return Qubos(np.asarray(linear), np.asarray(quadratic))

    def leaders(self, count: int) -> np.ndarray:
        return np.vstack([super().leaders(count), self._front[0]])

    def reasons(self, rows: np.ndarray) -> list[str]:
        why, (expected, beyond) = super().reasons(rows), self._beyond_results(rows)
        for n in np.flatnonzero(self.extends(rows) & beyond).tolist():
            why[n] = extending(self.now.spec.goals, {name: x[n] for name, x in expected.items()})
        return why

    def _beyond_results(self, rows: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The estimates that are shown, and whether they meet the thresholds and beat, in some
        goal, each measured condition that does.
        """
        costs, goals, measured = self.now.costs, self.now.spec.goals, self._measured
        expected = {
            name: model.predict(rows).predicted for name, model in self.fitted.models.items()
        }
        seen = {name: condition_means(one, measured) for name, one in self.fitted.trainings.items()}
        if costs:
            expected[COST], seen[COST] = costs(rows), costs(measured)
        beaten, met = (
            np.ones((len(rows), len(measured)), dtype=bool),
            np.ones(len(rows), dtype=bool),
        )
        for name, values in expected.items():
            goal = goals[name]
            low, high = goal.limits
            met &= (low <= values) & (values <= high)
            beaten &= (low <= seen[name]) & (seen[name] <= high)
            if goal.optimize:
                beaten &= goal.merit(seen[name]) >= goal.merit(values)[:, None]
        return expected, met & ~beaten.any(axis=1)

    def outlook(self, untried: np.ndarray | None) -> Outlook:
        found = super().outlook(untried)
        if found.worthwhile or untried is None or not any(g.optimize for g in self.goals.values()):
            return found
        if not (self.extends(untried, BEYOND_FRONT) & self._beyond_results(untried)[1]).any():
            return found
        better = "untried conditions are expected to beat every trade-off so far"
        return Outlook(True, f"Another plate may pay: {better}.")

    def extends(self, rows: np.ndarray, margin: float = 0.0) -> np.ndarray:
        """Which rows are expected to meet the thresholds and lie beyond the front."""
        points = self._points(rows, [model.belief(rows) for model in self.fitted.models.values()])
        return (self._distance(points) > margin) & (points >= self._thresholds).all(axis=1)

    def _points(self, rows: np.ndarray, beliefs: list[Belief]) -> np.ndarray:
        columns = [belief.mean for belief in beliefs]
        if self.costs is not None:
            # A retired level without a price counts as dear.
            # A saving counts only once the factor has been varied, and its price in yield is known.
            costs = self.costs(self._ladders.held(rows))
            costs = np.nan_to_num(costs, nan=self._typical_costs.max())
            columns.append(self._scales[COST].forward(costs))
        return np.column_stack([*map(self._merit, self.goals, columns)])

    def _middle(self, name: str) -> float:
        return float(self._scales[name].forward(np.array(self.goals[name].limits)).mean())

    def _merit(self, name: str, scaled: np.ndarray) -> np.ndarray:
        goal = self.goals[name]
        return -np.abs(scaled - self._middle(name)) if goal.window else goal.sign * scaled

    def _pull(self, name: str) -> np.float32:
        """A QUBO cannot fold, so a window pulls from the usual result towards its middle."""
        goal = self.goals[name]
        return np.float32(np.tanh(self._middle(name)) or 1 if goal.window else goal.sign)

    @cached_property
    def _ladders(self) -> Ladders:
        return Ladders(self.now)

    @cached_property
    def _measured(self) -> np.ndarray:
        return distinct(np.vstack([one.rows for one in self.fitted.trainings.values()]))

    @cached_property
    def _typical_costs(self) -> np.ndarray:
        assert self.costs is not None
        return self.costs(self.now.space.layout.sample(1000, np.random.default_rng(0)))

    @cached_property
    def _scales(self) -> dict[str, Scale]:
        scales = {
            name: Scale.of(one.target, one.values) for name, one in self.fitted.trainings.items()
        }
        if self.costs is not None:
            scales[COST] = Scale.by_bounds(self.goals[COST], self._typical_costs)
        return scales

    def _scaled(self, name: str, values: list[float] | np.ndarray) -> np.ndarray:
        return self._merit(name, self._scales[name].forward(np.array(values, dtype=float)))

    @cached_property
    def _thresholds(self) -> np.ndarray:
        return np.array(
            [
                -np.inf if goal.threshold is None else self._scaled(name, [goal.threshold])[0]
                for name, goal in self.goals.items()
            ]
        )

    @cached_property
    def _traded(self) -> np.ndarray:
        """The columns in which more is always better. With none, every margin counts."""
        traded = np.array([goal.optimize for goal in self.goals.values()])
        return traded if traded.any() else ~traded

    @cached_property
    def _box(self) -> tuple[np.ndarray, np.ndarray]:
        """The worst that has been seen of each traded goal, and the best that is possible."""
        worst, best = [], []
        for name in self.goals:
            seen = (
                self.fitted.trainings[name].values
                if name in self.fitted.models
                else self._typical_costs
            )
            worst.append(self._scaled(name, seen).min() - 0.1)
            bounds = self._scales[name].bounds
            reach = self._scaled(name, list(bounds)).max() if bounds else np.inf
            best.append(0.0 if self.goals[name].window else reach)
        return np.array(worst)[self._traded], np.array(best)[self._traded]

    @cached_property
    def _front(self) -> tuple[np.ndarray, np.ndarray]:
        """Rows and points, by the surrogates' means so that a lucky result does not set the bar."""
        rows = self._measured
        points = self._points(rows, [model.belief(rows) for model in self.fitted.models.values()])
        good = (points >= self._thresholds).all(axis=1)
        rows, points = rows[good], points[good][:, self._traded]
        front = undominated(points)
        front = front[:: -(-len(front) // FRONT_KEPT) or 1]
        return rows[front], np.vstack([points[front], self._box[0]])

    @cached_property
    def _rays(self) -> np.ndarray:
        rays = np.abs(np.random.default_rng(0).standard_normal((RAYS, int(self._traded.sum()))))
        return (rays / np.linalg.norm(rays, axis=1, keepdims=True)).astype(np.float32)

    def _volumes(self, points: np.ndarray) -> np.ndarray:
        """How far along each ray a point dominates, to the power of the goals: (points, rays)."""
        reach = (points - self._box[0]).clip(0).astype(np.float32)
        lengths = np.minimum.reduce([reach[:, [n]] / ray for n, ray in enumerate(self._rays.T)])
        return lengths ** points.shape[1]

    def _distance(self, points: np.ndarray) -> np.ndarray:
        """By how much every goal could worsen before the front dominates a point."""
        points, front = points[:, self._traded], self._front[1]
        return np.maximum.reduce([points[:, [n]] - one for n, one in enumerate(front.T)]).min(
            axis=1
        )

    def _gain(self, points: np.ndarray) -> np.ndarray:
        points = points.copy()
        points[:, self._traded] = np.minimum(points[:, self._traded], self._box[1])
        held = self._volumes(self._front[1]).max(axis=0)
        more = (self._volumes(points[:, self._traded]) - held).clip(0).mean(axis=1)
        goals = int(self._traded.sum())
        length = (held.mean() + more) ** (1 / goals) - held.mean() ** (1 / goals)
        return goals * length + DISTANCE * self._distance(points)

"""What a robustness study's results say."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from platewise_agent.core.conditions import Condition, snap
from platewise_agent.core.wording import counted, listed
from platewise_agent.domain.history import training_value
from platewise_agent.domain.plates import Estimate
from platewise_agent.loop.development.robustness import CENTRE, STUDY
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.state import Snapshot
from platewise_agent.surrogates.surface import Surface

ROBUST = 0.9
RUNS = 1024  # settings at which the chance is averaged
STEP = 0.25  # of an amount, by which the window grows
SPARE_RESULTS = 4  # beyond one for each setting
CLEAR = 0.95


@dataclass(frozen=True)
class Study:
    """The settings in `vary` were moved by ± so much around the `centre`, on some `plates`.

    If each setting falls anywhere in its span, a run meets every threshold with the `chance`, and
    gives what is `expected`. Both have 90% intervals. Anywhere in the `window` the chance is at
    least 90%. `effects` are the changes of each target across each setting's span, and `tightest`
    is the setting that matters most. What the results cannot tell is left empty.
    """

    title: str
    centre: Condition
    vary: Mapping[str, float]
    plates: Sequence[int]
    results: int
    advice: str
    cautions: Sequence[str] = ()
    chance: Estimate | None = None
    expected: Mapping[str, Estimate] = field(default_factory=dict)
    window: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    effects: Mapping[str, Mapping[str, Estimate]] = field(default_factory=dict)
    tightest: str | None = None


@dataclass(frozen=True, eq=False)
class FittedStudy:
    """With a surface for each target, and the `points` with results, in steps of the amounts."""

    study: Study
    surfaces: Mapping[str, Surface]
    points: np.ndarray


def studies(state: Snapshot) -> list[Study]:
    """Oldest first."""
    return [one.study for one in fitted_studies(state)]


def fitted_studies(state: Snapshot) -> list[FittedStudy]:
    groups: dict[str, list[Experiment]] = defaultdict(list)
    for experiment in state.experiments:
        if experiment.well.reason.startswith(STUDY) and not experiment.outdated:
            groups[experiment.well.reason.rpartition(": ")[0]].append(experiment)
    return [one for title, wells in groups.items() if (one := _fitted(state, title, wells))]


def _fitted(state: Snapshot, title: str, wells: list[Experiment]) -> FittedStudy | None:
    spec = state.spec
    if (middle := next((e for e in wells if e.well.reason.endswith(CENTRE)), None)) is None:
        return None
    centre = {n: x for n, x in middle.condition.items() if isinstance(x, int | float)}
    reach = {n: max(abs(_at(e.condition, n) - x) for e in wells) for n, x in centre.items()}
    if not (vary := {name: snap(amount) for name, amount in reach.items() if amount}):
        return None

    def points(some: Sequence[Experiment]) -> np.ndarray:
        steps = [[(_at(e.as_run, n) - centre[n]) / x for n, x in vary.items()] for e in some]
        return np.array(steps).reshape(-1, len(vary))

    # A corner that fell off a cliff looks like an accident. Until that is settled, it counts.
    doubted = [e for e in wells if (doubt := state.account.of(e)) and not doubt.settled]
    used = [e for e in wells if e.values and (e in doubted or not state.account.set_aside(e))]
    plates, surfaces = sorted({e.well.plate or 0 for e in wells}), {}
    for name, target in spec.steering.items():
        if _covers(points(some := [e for e in used if name in e.values])):
            found = (e.values[name] for e in some)
            values = np.array([training_value(x.outcome, x.value or 0.0, target) for x in found])
            surfaces[name] = Surface.of(target, points(some), values)
    study = Study(title, dict(middle.condition), vary, plates, len(used), "")
    needed = [n for n, goal in spec.steering.items() if goal.threshold is not None]
    if lacking := [name for name in needed or [spec.leading] if name not in surfaces]:
        where = f"plate{'s' * (len(plates) > 1)} {listed(plates)}"
        advice = (
            f"The robustness study on {where} has too few results for {listed(lacking)} so far."
        )
        return FittedStudy(replace(study, advice=advice), {}, points(used))
    study = replace(study, cautions=[*_cautions(state, wells, used, doubted, vary)])
    study = _judged(study, surfaces, [surfaces[name] for name in needed], spec.leading)
    return FittedStudy(study, surfaces, points(used))


def _at(condition: Condition, name: str) -> float:
    return level if isinstance(level := condition[name], int | float) else np.nan


def _covers(points: np.ndarray) -> bool:
    """Whether there are results at both ends of every setting, that tell their slopes apart."""
    count = points.shape[1]
    if len(points) < count + SPARE_RESULTS or not np.isfinite(points).all():
        return False
    ends = (points.min(axis=0) < -0.5).all() and (points.max(axis=0) > 0.5).all()
    return bool(ends and np.linalg.matrix_rank(points - points.mean(axis=0), tol=0.3) == count)


def _cautions(
    state: Snapshot,
    wells: Sequence[Experiment],
    used: Sequence[Experiment],
    doubted: Sequence[Experiment],
    vary: Mapping[str, float],
) -> Iterator[str]:
    if failed := [e.place for e in wells if e.failed]:
        yield f"The chance leaves out wells that failed, so may be too high: {listed(failed, 4)}."
    if missing := len(wells) - len(used) - len(failed):
        yield f"It rests on {len(used)} of {len(wells)} wells; {missing} are missing or set aside."
    if doubted:
        yield f"It counts wells that are in doubt: {listed([e.place for e in doubted], 4)}."
    if heated := [name for name in vary if state.spec.scope(name) == "plate"]:
        yield f"A difference between plates cannot be told from an effect of {listed(heated)}."


def _judged(
    study: Study, surfaces: Mapping[str, Surface], limited: Sequence[Surface], leading: str
) -> Study:
    names, rng = list(study.vary), np.random.default_rng(0)
    runs = rng.uniform(-1, 1, (RUNS // 2, len(names)))
    runs = np.vstack([runs, -runs])
    ends = np.vstack([np.eye(len(names)), -np.eye(len(names))])
    effects = {}
    for target, surface in surfaces.items():
        high, low = np.split(surface.scale.backward(surface.scaled(ends)), 2, axis=1)
        effects[target] = dict(zip(names, map(_estimate, (high - low).T), strict=True))
    tightest = _tightest(limited or [surfaces[leading]], runs)
    study = replace(
        study,
        expected={name: _estimate(surface.runs(runs)) for name, surface in surfaces.items()},
        effects=effects,
        tightest=None if tightest is None else names[tightest],
    )
    control = f" Control {study.tightest} most tightly." if study.tightest else ""
    if not limited:
        advice = "Give a target at_least or at_most, for the chance of meeting it."
        return replace(study, advice=advice + control)
    chance, window = _estimate(_chance(limited, runs).mean(axis=1)), {}
    for name, span in zip(names, _window(limited, len(names)), strict=False):
        least, greatest = (snap(_at(study.centre, name) + x * study.vary[name]) for x in span)
        window[name] = least, greatest
    verdict = "Robust" if chance.predicted >= ROBUST else "Not robust"
    verdict = f"Probably {verdict.lower()}" if chance.low < ROBUST < chance.high else verdict
    odds, poorest, best = map(chance_text, (chance.predicted, chance.low, chance.high))
    odds += f" ({poorest} to {best})" * (poorest != best)
    advice = f"{verdict}: a run meets every threshold with a chance of {odds}"
    advice += f", by {counted(study.results, 'result')}.{control}"
    return replace(study, chance=chance, window=window, advice=advice)


def chance_text(chance: float) -> str:
    """No study of a few wells shows certainty."""
    return "over 99%" if chance > 0.99 else "under 1%" if chance < 0.01 else f"{chance:.0%}"


def _estimate(draws: np.ndarray) -> Estimate:
    return Estimate(float(draws.mean()), *map(float, np.quantile(draws, [0.05, 0.95])))


def _chance(surfaces: Sequence[Surface], points: np.ndarray) -> np.ndarray:
    return np.prod([surface.chance(points) for surface in surfaces], axis=0)


def _tightest(surfaces: Sequence[Surface], runs: np.ndarray) -> int | None:
    """The setting that most moves the target likeliest to miss, if any clearly moves it."""
    surface = min(surfaces, key=lambda one: one.chance(runs).mean())
    count, values = runs.shape[1], surface.scaled(runs)
    held = (surface.scaled(runs * (np.arange(count) != n)) for n in range(count))
    most = int(np.argmax([np.mean((values - one) ** 2) for one in held]))
    low, middle, high = surface.scaled(np.outer([-1, 0, 1], np.eye(count)[most])).T
    changes = np.array([high - low, high - middle, low - middle])
    return most if np.abs(np.sign(changes).mean(axis=1)).max() >= CLEAR else None


def _window(surfaces: Sequence[Surface], count: int) -> list[tuple[float, float]]:
    """A box, grown side by side from the centre, or else from the likeliest point."""

    def worst(box: np.ndarray) -> float:
        points = np.array([*product(*({a, (a + b) / 2, b} for a, b in box))])
        return float(_chance(surfaces, points).mean(axis=0).min())

    box = np.zeros((count, 2))
    if worst(box) < ROBUST:
        points = np.array([*product((-1.0, 0.0, 1.0), repeat=count)])
        box += points[_chance(surfaces, points).mean(axis=0).argmax(), :, None]
        if worst(box) < ROBUST:
            return []
    for _ in range(round(2 / STEP)):
        for setting, side in product(range(count), (0, 1)):
            wider = box.copy()
            wider[setting, side] += STEP if side else -STEP
            if abs(wider[setting, side]) <= 1 and worst(wider) >= ROBUST:
                box = wider
    return [(low, high) for low, high in box.tolist()] if np.ptp(box, axis=1).all() else []

"""Which conditions are really different from the best, and worth falling back on."""

import numpy as np

from platewise_agent.loop.development.choices import hazard, solvents_in
from platewise_agent.proposer.fitting import Fit
from platewise_agent.proposer.situation import Situation

FAR = 0.4  # of a setting's span: a change as large as taking another reagent
USABLE = 0.7  # of the way from the worst result to the first row
WORTH_TRADING = 0.85


def with_alternatives(now: Situation, fitted: Fit, rows: np.ndarray) -> np.ndarray:
    """Of rows, best first: the first, the best that is unlike it, and one unlike both.

    The third is one that gains something, if such a one is nearly as good.
    """
    spec, predicted = now.spec, {n: found.predicted for n, found in fitted.predict(rows).items()}
    goals = {name: goal for name, goal in spec.steering.items() if name in predicted}
    merits = {name: goal.merit(predicted[name]) for name, goal in goals.items()}
    worst = goals[spec.leading].merit(fitted.trainings[spec.leading].values).min()
    lead = merits.pop(spec.leading) - worst
    met = np.all([[*map(goal.met_by, predicted[name])] for name, goal in goals.items()], axis=0)
    usable = (lead >= USABLE * lead[0]) & (met >= met[0])
    others = [merit for name, merit in merits.items() if goals[name].optimize]
    others += [-now.costs(rows)] if now.costs else []
    hazards = [hazard(solvents_in(spec, condition)) for condition in now.space.decode(rows)]
    others += [-np.array(hazards, dtype=float)]
    gaining = (lead >= WORTH_TRADING * lead[0]) & np.any([x > x[0] for x in others], axis=0)

    chosen, apart = [0], np.full(len(rows), np.inf)
    far = 2 if sum(len(np.unique(column)) > 1 for column in rows.T) > 2 else 1
    for wanted in (usable, usable & gaining):
        apart = np.minimum(apart, _distance(now, rows, rows[chosen[-1]]))
        wishes = [(far, wanted), (far, usable), (1, usable), (1, True), (0.5, True)]
        fitting = (np.flatnonzero((apart >= least) & among) for least, among in wishes)
        chosen += next((found[:1].tolist() for found in fitting if len(found)), [])
    return rows[chosen]


def _distance(now: Situation, rows: np.ndarray, row: np.ndarray) -> np.ndarray:
    """One for each other reagent. Settings count by their change, and for less beside reagents."""
    reagents, settings = np.zeros(len(rows)), np.zeros(len(rows))
    for factor, slots in zip(now.space.factors, now.space.layout.slots, strict=True):
        if factor.spec.numeric:
            settings += (factor.gaps[rows[:, slots.start], row[slots.start]] / FAR).clip(0, 1)
        elif factor.spec.mix:
            reagents += (2 - 2 * factor.likeness[rows[:, slots.start], row[slots.start]]).clip(0, 1)
        else:
            reagents += (rows[:, slots] != row[slots]).any(axis=1)
    return reagents + (settings.clip(0, 1) / 2 if reagents.any() else settings)

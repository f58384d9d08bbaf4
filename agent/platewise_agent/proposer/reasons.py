"""Why each well is on its plate, in a sentence."""

from collections.abc import Mapping

import numpy as np

from platewise_agent.core.conditions import level_text
from platewise_agent.core.wording import counted, listed
from platewise_agent.proposer.fitting import Fit
from platewise_agent.proposer.stopping import best_within
from platewise_agent.space import EMPTY
from platewise_agent.spec import TargetSpec
from platewise_agent.surrogates import Prediction, Training

BALANCED = "Balanced design: with no results yet, the plate's levels share its wells evenly."
BY_PRIOR = ", with no results of this campaign's own yet."
PROMISING = "Promising by {}" + BY_PRIOR
EXPLORING = "Explores beyond what is favoured by {}" + BY_PRIOR
SAMPLED = 300


def reasons(training: Training, rows: np.ndarray, prediction: Prediction) -> list[str]:
    """A sentence for each row, from its prediction and the results at its levels."""
    target, space = training.target, training.space
    merit = target.merit(training.values)
    # A good bet is expected in the top quarter of the way from the median to the best.
    bar = merit.max() - (merit.max() - np.median(merit)) / 4 if np.ptp(merit) else np.inf
    records = {}
    for f, slots in enumerate(space.layout.slots):
        if len(space.factors[f].levels) > 1 or len(space.factors) == 1:
            for level in np.unique(rows[:, slots]):
                if level != EMPTY:
                    values = training.values[(training.rows[:, slots] == level).any(axis=1)]
                    records[f, level] = len(values), values.mean() if len(values) else 0.0
    hopes = best_within(target, prediction)
    sentences = []
    for row, expected, hope in zip(rows, prediction.predicted, hopes, strict=True):
        held = [(f, level) for f, slots in enumerate(space.layout.slots) for level in row[slots]]
        held = [key for key in held if key in records]
        if target.merit(expected) >= bar:
            claim = f"Likely among the best: about {target.text(expected)} expected"
            key = max(
                held, key=lambda k: (records[k][0] > 0, target.merit(records[k][1])), default=0
            )
        else:
            claim = f"Explores: uncertain, and could reach {target.text(hope)}"
            key = min(held, key=lambda k: records[k][0], default=0)
        if isinstance(key, tuple):
            factor, (count, mean) = space.factors[key[0]], records[key]
            record = f"averaged {target.text(mean)} in {counted(count, 'well')}"
            name = f"{factor.name} {level_text(factor.levels[key[1]])}"
            claim += f"; {name} {record if count else 'is untried'}"
        sentences.append(f"{claim}.")
    return sentences


def extending(goals: Mapping[str, TargetSpec], expected: Mapping[str, float]) -> str:
    """The sentence for a well that is expected beyond the Pareto front."""
    values = ", ".join(f"{name} {goals[name].text(value)}" for name, value in expected.items())
    return f"Likely to beat every trade-off so far: about {values}."


def with_evidence(why: list[str], rows: np.ndarray, fitted: Fit, sign: int) -> list[str]:
    """The reasons, with the best evidence of each kind of trusted prior that speaks for a row."""
    if (prior := fitted.prior) is None:
        return why
    usual = prior.space.layout.sample(SAMPLED, np.random.default_rng(0))
    support = sign * (prior.each(rows) - prior.each(usual).mean(axis=0))
    if fitted.standings:
        support *= [one.trust >= 0.4 and one.weight > 0 for one in fitted.standings]
    sentences, shared = zip(*(one.evidence(rows, sign) for one in prior.sources), strict=True)
    support *= 3.0 ** np.column_stack(shared)  # a chemist is convinced by the same reagents
    kinds, reasons = [source.kind for source in prior.sources], []
    for n, reason in enumerate(why):
        speaking = [s for s in np.argsort(support[n]) if support[n, s] > 0 and sentences[s][n]]
        evidence = {kinds[source]: sentences[source][n] for source in speaking}
        named = [kind for kind in dict.fromkeys(kinds) if kind in evidence or not evidence]
        if not fitted.models:
            reason = (PROMISING if evidence else EXPLORING).format(listed(named))
        reasons.append(" ".join([reason, *filter(None, map(evidence.get, named))]))
    return reasons

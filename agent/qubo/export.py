"""A QUBO in the form that annealing hardware takes."""

from collections.abc import Sequence

import dimod
import numpy as np

from agent.annealer import Qubos
from agent.annealer.samplers import to_bqm
from agent.conditions import level_text
from agent.errors import PlatewiseError
from agent.history import History
from agent.proposer.situation import situation
from agent.space import Factor, Layout
from agent.spec import Spec


def labelled_bqm(
    factors: Sequence[Factor], layout: Layout, qubos: Qubos, penalty: float | None
) -> dimod.BinaryQuadraticModel:
    """The last of the QUBOs with its rules as penalties, over variables `(factor, level)`.

    The usual penalty is more than any two bits can be worth, so breaking a rule never pays.
    """
    if penalty is not None and not 0 < penalty < 1e15:
        raise PlatewiseError("the penalty must be a positive number; correct it")
    linear, quadratic = qubos.linear[-1:], qubos.quadratic[-1:].copy()
    for bits, most in zip(layout.bits, layout.most, strict=True):
        quadratic[:, bits, bits] *= most > 1  # such levels never meet
    worth = float((np.abs(linear) + np.abs(quadratic).sum(axis=2)).max())
    model = to_bqm(layout, Qubos(linear, quadratic), 0, penalty or 2 * worth or 1.0)
    names = [(f.name, level_text(level)) for f in factors for level in f.levels[: f.offered]]
    return model.relabel_variables(dict(enumerate(names)))


def campaign_bqm(spec: Spec, history: History, penalty: float | None) -> dimod.BinaryQuadraticModel:
    """The QUBO of the surrogates' mean, which is the last of their draws."""
    with situation(spec, history) as now:
        if not now.objective.models:
            raise PlatewiseError("there are no results to make a QUBO of; ingest some first")
        qubos = now.charged.draws(2, now.rng)
        return labelled_bqm(now.space.factors, now.space.layout, qubos, penalty)

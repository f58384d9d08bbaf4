"""A QUBO in the form that annealing hardware takes."""

from collections.abc import Sequence

import dimod
import numpy as np

from platewise_agent.annealer import Qubos
from platewise_agent.annealer.samplers import to_bqm
from platewise_agent.core.conditions import level_text
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.space import Factor, Layout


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

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from platewise_agent.loop.loading import parse_spec
from platewise_agent.space import Space
from platewise_agent.surrogates import Training
from platewise_agent.surrogates.hyperparameters import KernelFamily
from platewise_agent.surrogates.process import fit

LONG = {
    "a": {"range": [0, 300], "step": 1},
    "b": {"labels": [f"b{n}" for n in range(250)], "choose": [0, 2]},
}


@pytest.mark.parametrize("sets_are_empty", [False, True])
def test_the_fitted_weights_are_the_mode_of_the_whole_kernel(sets_are_empty):
    """The fit leaves out untried levels, and has its own gradients."""
    space, rng = (
        Space.of(parse_spec({"factors": LONG, "targets": {"y": {}}}, Path())),
        np.random.default_rng(0),
    )
    rows = space.layout.sample(60, rng)
    rows[:: 1 if sets_are_empty else 3, 1:] = -1
    scaled, family = np.sin(rows[:, 0] / 50) + rng.normal(0, 0.1, 60), KernelFamily(space)

    def loss(weights):
        kernel, off = family.kernel(weights), weights - family.prior
        covariance = kernel.between(rows, rows) + kernel.noise * np.eye(len(rows))
        return off @ family.precision @ off / 2 - multivariate_normal(cov=covariance).logpdf(scaled)

    mode = family.fit(rows, scaled)
    steps = 0.3 * np.eye(len(mode))
    assert min(loss(mode + step) for step in (*steps, *-steps)) > loss(mode) - 0.05


@pytest.mark.parametrize("noise", [0, 10])
def test_a_process_of_many_results_believes_the_same(monkeypatch, noise):
    """It remembers rows, and whitens in single precision, which no noise at all tries hardest."""
    spec = parse_spec({"factors": LONG, "targets": {"yield": {}}}, Path())
    space, rng = Space.of(spec), np.random.default_rng(0)
    rows, one, other = np.split(space.layout.sample(240, rng), [200, 220])
    other = np.vstack([other, one[:5], rows[:5], other[:2]])
    values = rows[:, 0] / 3 + rng.normal(0, noise, len(rows))
    model = fit(Training(space, spec.targets["yield"], rows, values), rng)

    def answers(model):
        first, second, some = model.belief(one), model.belief(other), np.array([7, 2])
        spreads = first.covariance(some).ravel(), second.covariance(some).ravel()
        return np.concatenate([first.mean, second.mean, second.sd**2, *spreads])

    exact = answers(model)
    monkeypatch.setattr("platewise_agent.surrogates.process.MANY_RESULTS", 0)
    monkeypatch.setattr("platewise_agent.surrogates.explained.COLUMNS_KEPT", 15)
    assert 0 < np.abs(answers(replace(model)) - exact).max() < 1e-4

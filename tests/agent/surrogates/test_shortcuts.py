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


@pytest.mark.parametrize(("noise", "least", "most"), [(0, 0, 1e-8), (10, 1e-8, 1e-4)])
def test_a_process_of_many_results_believes_the_same(monkeypatch, noise, least, most):
    """It remembers rows, and works in single precision unless the results have no noise."""
    spec = parse_spec({"factors": LONG, "targets": {"yield": {}}}, Path())
    space, rng = Space.of(spec), np.random.default_rng(0)
    rows, one, other = np.split(space.layout.sample(240, rng), [200, 220])
    rows, other = np.vstack([rows, rows[:9]]), np.vstack([other, one[:5], rows[:5], other[:2]])
    values = rows[:, 0] / 3 + rng.normal(0, noise, len(rows))
    training = Training(space, spec.targets["yield"], rows, values)

    def answers(model):
        beliefs, some = [model.belief(asked) for asked in (one, other, rows)], np.array([7, 2])
        return np.hstack([np.r_[b.mean, b.sd**2, b.covariance(some).ravel()] for b in beliefs])

    exact = answers(saved := fit(training, np.random.default_rng(0)))
    monkeypatch.setattr("platewise_agent.surrogates.process.MANY_RESULTS", 0)
    monkeypatch.setattr("platewise_agent.surrogates.explained.COLUMNS_KEPT", 25)
    assert least < np.abs(answers(fit(training, np.random.default_rng(0))) - exact).max() < most
    assert answers(fit(training, rng, saved.state())) == pytest.approx(exact, abs=1e-8)

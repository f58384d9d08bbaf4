from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from platewise_agent.loop.loading import parse_spec
from platewise_agent.space import Space
from platewise_agent.surrogates import Training, blend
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


def _screen(count):
    factors = {name: {"labels": list("pqrstuvw")} for name in "abcd"}
    spec = parse_spec({"factors": factors, "targets": {"yield": {}}}, Path())
    space, rng = Space.of(spec), np.random.default_rng(0)
    rows, asked = np.split(space.layout.sample(count + 300, rng), [count])
    rows[:, 0] %= 7  # the last level is untried
    values = 30 + rows @ [3, -2, 1, 0] + 9 * (rows[:, 0] == rows[:, 1]) + rng.normal(0, 4, count)
    return Training(space, spec.targets["yield"], rows, values), asked


def test_a_thinned_process_ranks_nearly_as_the_whole(monkeypatch):
    monkeypatch.setattr("platewise_agent.surrogates.thinned.KEPT", 120)
    monkeypatch.setattr("platewise_agent.surrogates.blend.THINNED_PAST", 399)
    training, asked = _screen(400)
    model = blend.fit(training, np.random.default_rng(0))
    rough, exact, some = model.ranking(asked), model.belief(asked), np.arange(9)
    assert rough.mean == pytest.approx(exact.mean)
    assert rough.covariance(some) == pytest.approx(exact.covariance(some))
    assert 0 < np.median(np.abs(rough.sd / exact.sd - 1)) < 0.1
    untried = asked[:, 0] == 7
    assert rough.sd[untried].mean() == pytest.approx(exact.sd[untried].mean(), rel=0.1)


def test_kept_hyperparameters_serve_only_the_same_results(tmp_path, monkeypatch):
    plain, _ = _screen(150)
    training = replace(plain, cache=tmp_path)

    def weights(one):
        return fit(one, np.random.default_rng(0)).state().arrays["weights"].tolist()

    fresh = weights(plain)
    assert weights(training) == fresh
    corrected = np.r_[90, plain.values[1:]]
    other = weights(replace(training, values=corrected))
    assert other == weights(replace(plain, values=corrected)) != fresh
    with monkeypatch.context() as patch:
        patch.delattr("platewise_agent.surrogates.hyperparameters.minimize")
        assert weights(training) == fresh
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:50])
    assert weights(training) == fresh

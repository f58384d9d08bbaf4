from pathlib import Path

import numpy as np
import pytest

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
def test_leaving_out_untried_levels_gives_the_same_weights(monkeypatch, sets_are_empty):
    space = Space.of(parse_spec({"factors": LONG, "targets": {"yield": {}}}, Path()))
    rows = space.layout.sample(30, np.random.default_rng(0))
    rows[:: 1 if sets_are_empty else 3, 1:] = -1
    scaled = np.sin(rows[:, 0] / 50)
    narrowed = KernelFamily(space).fit(rows, scaled)
    monkeypatch.setattr("platewise_agent.surrogates.hyperparameters.MANY_LEVELS", 1000)
    assert narrowed == pytest.approx(KernelFamily(space).fit(rows, scaled), abs=1e-6)


def test_a_process_that_keeps_its_last_solve_believes_the_same(monkeypatch):
    spec = parse_spec({"factors": LONG, "targets": {"yield": {}}}, Path())
    space, rng = Space.of(spec), np.random.default_rng(0)
    rows, one, other = np.split(space.layout.sample(60, rng), 3)
    model = fit(Training(space, spec.targets["yield"], rows, rows[:, 0] / 3), rng)

    def answers():
        first, second, some = model.belief(one), model.belief(other), np.array([7, 2])
        spreads = first.covariance(some).ravel(), second.covariance(some).ravel()
        return np.concatenate([first.mean, second.sd, *spreads, model.predict(other).low])

    solved_each_time = answers()
    monkeypatch.setattr("platewise_agent.surrogates.process.MANY_RESULTS", 0)
    assert answers() == pytest.approx(solved_each_time)

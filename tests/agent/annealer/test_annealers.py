from itertools import combinations

import dimod
import numpy as np
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

from platewise_agent.annealer import Qubos, Selection, open_annealer
from platewise_agent.annealer.samplers import allowed_rows, to_bqm
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.space import Layout
from platewise_agent.spec import MethodSpec
from tests.layouts import layouts, listed

SEEDS = st.integers(0, 1000)


def random_qubos(bits, seed, count=1):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.normal(size=(count, bits, bits)), 1)
    return Qubos(rng.normal(size=(count, bits)), upper + upper.transpose(0, 2, 1))


def exact(layout, qubos, index=0):
    model = to_bqm(layout, qubos, index, penalty=100)
    assume(len(model.variables) <= 14)
    return dimod.ExactSolver().sample(model)


@given(layouts(factors=3, levels=3, rules=2), SEEDS)
def test_the_dimod_model_has_the_best_condition_as_its_ground_state(layout, seed):
    rows, qubos = listed(layout), random_qubos(sum(layout.sizes), seed)
    assume(len(rows))
    samples, energies = exact(layout, qubos), qubos.energies(layout, rows)[0]
    assert samples.first.energy == pytest.approx(energies.min())
    assert allowed_rows(layout, samples)[0].tolist() == rows[energies.argmin()].tolist()


@pytest.mark.parametrize("name", ["slots", "neal"])
@given(layouts(factors=3, levels=3, rules=2), SEEDS)
@example(Layout((2, 1, 1), (2, 0, 1), (2, 1, 1)), 44)  # the first penalty is too low
def test_annealers_reach_the_exact_minimum(name, layout, seed):
    assume(layout.census.size)
    qubos = random_qubos(sum(layout.sizes), seed, count=2)
    best = [exact(layout, qubos, index).first.energy for index in range(2)]
    rows = open_annealer(MethodSpec(annealer=name))(layout, qubos, 128, np.random.default_rng(seed))
    assert layout.allows(np.vstack(rows)).all()
    assert qubos.energies(layout, rows).min(axis=1) == pytest.approx(best)


@given(layouts(factors=5, rules=6), SEEDS)
def test_slot_moves_never_leave_the_space(layout, seed):
    assume(layout.census.size)
    qubos = random_qubos(sum(layout.sizes), seed)
    rows = open_annealer(MethodSpec())(layout, qubos, 32, np.random.default_rng(seed))
    assert layout.allows(rows[0]).all()


def test_an_unknown_sampler_option_is_an_error():
    with pytest.raises(PlatewiseError, match="did you mean 'num_reads'"):
        open_annealer(MethodSpec(annealer="neal", sampler_options={"num_read": 5}))


def test_swaps_never_lose_to_the_greedy_plate_and_often_beat_it():
    gaps = []
    for seed in range(30):
        qubos = random_qubos(12, seed)
        selection = Selection(qubos.linear[0], qubos.quadratic[0] ** 2, 5)
        chosen = selection.solve(np.random.default_rng(seed))
        best = min(selection.energy(np.array(c)) for c in combinations(range(12), 5))
        assert len(set(chosen)) == 5
        gaps.append([selection.energy(one) - best for one in (chosen, selection.greedy())])
    swapped, greedy = np.transpose(gaps)
    assert (swapped <= greedy + 1e-9).all()
    assert swapped.mean() < greedy.mean() / 2


def test_a_plate_converts_to_a_dimod_model():
    qubos = random_qubos(10, seed=0)
    selection = Selection(qubos.linear[0], qubos.quadratic[0] ** 2, 4)
    layout = Layout((len(selection.reward),), (selection.size,), (selection.size,))
    qubo = Qubos(-selection.reward[None], selection.charge[None])
    samples = dimod.ExactSolver().sample(to_bqm(layout, qubo, 0, penalty=100))
    best = min(selection.energy(np.array(c)) for c in combinations(range(10), 4))
    assert samples.first.energy == pytest.approx(best)

from collections import Counter

import numpy as np
import pytest

from platewise_agent.core.conditions import condition_key
from platewise_agent.core.errors import SpaceExhaustedError
from platewise_agent.domain.history import History, Observation
from platewise_agent.proposer import outlook, predict, propose
from platewise_agent.spec import Spec

LABELS = {name: {"labels": [f"{name}{i}" for i in range(6)]} for name in "abcd"}


def spec_of(factors=LABELS, size=24, targets=None, **more):
    targets = targets or {"yield": {}}
    return Spec.model_validate(
        {"factors": factors, "targets": targets, "plate": {"size": size}, **more}
    )


def run(spec, measure, plates, offered=None):
    seen = []
    for number in range(1, plates + 1):
        history = History(seen, [one.condition for one in seen], next_plate=number)
        wells = propose(spec, history, offered).wells
        name = next(iter(spec.targets))
        seen = seen + [Observation(w.condition, name, measure(w.condition)) for w in wells]
    return History(seen, [one.condition for one in seen], next_plate=plates + 1)


def additive(condition):
    return 5.0 * sum(int(level[1]) for level in condition.values())


@pytest.mark.parametrize("seed", range(3))
def test_the_first_plate_is_balanced(seed):
    factors = {f"f{n}": {"labels": [str(i) for i in range(n)]} for n in (2, 3, 7, 10, 12, 60)}
    wells = propose(spec_of(factors, size=50, seed=seed), History()).wells
    for name, factor in factors.items():
        counts = Counter(well.condition[name] for well in wells)
        uses = [counts[level] for level in factor["labels"]]
        assert max(uses) - min(uses) <= 1
    assert len({(w.condition["f7"], w.condition["f10"]) for w in wells}) >= 42  # chance: 36


@pytest.mark.parametrize("annealer", ["slots", "neal"])
@pytest.mark.parametrize(("goal", "best"), [("max", 100), ("min", 0)])
def test_two_plates_find_the_optimum(annealer, goal, best):
    spec = spec_of(targets={"yield": {"goal": goal}}, method={"annealer": annealer})
    assert best in [one.value for one in run(spec, additive, 3).observations]


def test_the_same_state_and_seed_give_the_same_plate():
    history = run(spec_of(), additive, 1)
    reordered = History(history.observations[::-1], history.taken[::-1], next_plate=2)
    assert propose(spec_of(), history) == propose(spec_of(), reordered)
    assert propose(spec_of(), history) != propose(spec_of(seed=1), history)


def test_names_and_their_order_carry_no_information():
    smiles = ["CCO", "CCN", "c1ccccc1", "CC(=O)O", "CCCl", "C1CCOC1"]

    def structures_run(names, order):
        substances = {names[i]: smiles[i] for i in order}
        spec = spec_of({"s": {"substances": substances}, "t": {"range": [0, 20]}}, size=10)
        history = run(spec, lambda c: 3 * c["t"] + 4 * len(substances[c["s"]]), 2)
        return [(substances[c["s"]], c["t"]) for c in history.taken]

    assert structures_run("abcdef", range(6)) == structures_run("zqmkba", [3, 1, 5, 0, 2, 4])


def test_sets_ranges_and_rules_hold_on_every_plate():
    factors = {
        "salts": {"labels": list("pqrstu"), "choose": [0, 2]},
        "solvent": {"labels": ["THF", "DMAc"]},
        "t": {"range": [40, 100], "step": 10},
    }
    forbid = [
        {"solvent": ["THF"], "t": {"above": 66}},
        {"salts": ["p"], "solvent": ["DMAc"], "t": [100]},
    ]
    history = run(
        spec_of(factors, forbid=forbid), lambda c: c["t"] / 2 + 40 * ("p" in c["salts"]), 3
    )
    assert len(set(map(condition_key, history.taken))) == 72
    assert {len(c["salts"]) for c in history.taken} == {0, 1, 2}
    for c in history.taken:
        assert not (c["solvent"] == "THF" and c["t"] > 66)
        assert not ("p" in c["salts"] and c["solvent"] == "DMAc" and c["t"] == 100)
    assert max(one.value for one in history.observations) == 85


def test_a_small_space_is_used_to_its_last_condition():
    spec = spec_of({name: LABELS[name] for name in "ab"}, size=15)
    last = propose(spec, run(spec, additive, 2))
    assert len(last.wells) == 6 and "Only 6 of 15" in last.note
    history = run(spec, additive, 3)
    assert len(set(map(condition_key, history.taken))) == 36
    with pytest.raises(SpaceExhaustedError):
        propose(spec, history)


def test_only_offered_conditions_are_proposed():
    offered = [well.condition for well in propose(spec_of(size=100), History()).wells]
    history = run(spec_of(), additive, 3, offered)
    assert set(map(condition_key, history.taken)) < set(map(condition_key, offered))
    assert max(one.value for one in history.observations) == max(map(additive, offered))


@pytest.mark.parametrize("target", ["yield", "turnovers"])
@pytest.mark.parametrize("values", [[0], [100], [3, 3], [0] * 24, [55] * 24, [-4, 120, 50]])
def test_few_or_equal_results_still_give_a_wide_plate(target, values):
    spec = spec_of(targets={target: {}})
    taken = [well.condition for well in propose(spec, History()).wells]
    seen = [Observation(c, target, value) for c, value in zip(taken, values, strict=False)]
    wells = propose(spec, History(seen, taken, next_plate=2)).wells
    assert len(wells) == 24
    assert all(len({well.condition[name] for well in wells}) >= 4 for name in LABELS)
    for well in wells:
        estimate = well.estimates[target]
        assert estimate.low <= estimate.predicted <= estimate.high
        assert estimate.low < estimate.high


def test_intervals_cover_new_measurements():
    rng = np.random.default_rng(0)

    def noisy(condition):
        return 10 + 0.8 * additive(condition) + rng.normal(0, 4)

    fresh = [well.condition for well in propose(spec_of(size=200, seed=9), History()).wells]
    covered = []
    for seed in range(5):
        found = predict(spec_of(), run(spec_of(size=96, seed=seed), noisy, 1), fresh)["yield"]
        values = np.array([*map(noisy, fresh)])
        covered.append((found.low <= values) & (values <= found.high))
        assert np.abs(found.predicted - values).mean() < 5
    assert 0.85 < np.mean(covered) < 0.96


def test_outlook_tells_a_plateau_from_a_dead_start():
    rng = np.random.default_rng(0)
    plateau = run(spec_of(), lambda _: rng.normal(70, 1), 3)
    assert not outlook(spec_of(), plateau).worthwhile
    assert outlook(spec_of(), run(spec_of(), lambda _: 0.0, 2)).worthwhile
    assert outlook(spec_of(), run(spec_of(), additive, 1)).worthwhile

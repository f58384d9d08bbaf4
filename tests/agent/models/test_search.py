from itertools import combinations

import dimod
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from platewise import PlatewiseError, YieldModel
from platewise_agent.models.lowest import lowest
from platewise_campaigns.benchmarks.annealer import random_qubo
from platewise_campaigns.benchmarks.annealer_paper.search import exhaustive, layout_of
from tests.couplings import as_reactions, couplings

TABLE = couplings()
CHLORIDE, DBU = "Clc1ccc(C)cc1", "C1CCC2=NCCCN2CC1"
CONDITIONS = ["ligand", "base", "temperature"]


@pytest.fixture(
    scope="module",
    params=[
        ("gp", {}),
        ("qubo-annealed", {}),
        ("qubo-ml", {"encoding": "substructure", "temperature": "binary"}),
        ("qubo-ml", {"encoding": "maccs", "reaction": "reac_diff"}),
    ],
    ids=str,
)
def model(request):
    return YieldModel.fit(TABLE, "yield", request.param[0], options=request.param[1])


def test_search_ranks_conditions_as_predict_does(model):
    found = model.search({"halide": CHLORIDE}, top=100)
    listed = model.predict(TABLE[TABLE["halide"] == CHLORIDE])
    listed = listed.sort_values("yield_predicted", ascending=False)
    columns = [*CONDITIONS, "yield_predicted"]
    assert found[columns].values.tolist() == listed[columns].values.tolist()
    assert found.loc[0, CONDITIONS].tolist() == ["L1", DBU, 100]


def test_a_table_gets_a_search_for_each_row(model):
    found = model.search(pd.DataFrame({"halide": [CHLORIDE, "Ic1ccc(C)cc1"]}), top=1)
    assert found["ligand"].tolist() == ["L1", "L3"]


def test_the_exported_qubo_is_lowest_at_the_best_condition(model):
    exported = model.qubo({"halide": CHLORIDE})
    sample = dimod.ExactSolver().sample(exported).first.sample
    chosen = {variable for variable, bit in sample.items() if bit}
    assert chosen == {("ligand", "L1"), ("base", DBU), ("temperature", "100")}


def test_a_goal_of_less_is_searched_for():
    model = YieldModel.fit(TABLE, "yield", "qubo-ml", goal="min")
    assert model.search(top=1).iloc[0, 1:5].tolist() == [CHLORIDE, "L2", "CCN(CC)CC", 60]


def test_a_reaction_states_its_substrates():
    model = YieldModel.fit(as_reactions(TABLE), "yield", "qubo-ml")
    best = model.search({"rxn": f"Nc1ccccc1.{CHLORIDE}>>"}, top=1).iloc[0]
    assert (best["agent 1"], best["ligand"], best["yield_unseen"]) == (DBU, "L1", "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"stated": {"halid": CHLORIDE}}, "no factor 'halid'; did you mean 'halide'"),
        ({"stated": {"halide": "c1cc"}}, "not a SMILES"),
        ({"stated": {"ligand": "L1"}}, "cannot choose halide"),
        ({"stated": TABLE[:1]}, "nothing is left to search"),
        ({"top": 0}, "1 to 1,000"),
        ({"choose": {"ligand": (1, 2)}}, "not one of the model's sets"),
    ],
)
def test_mistakes_are_refused(arguments, message):
    model = YieldModel.fit(TABLE, "yield", "qubo-ml", options={"encoding": "maccs"})
    with pytest.raises(PlatewiseError, match=message):
        model.search(**arguments)


@pytest.mark.parametrize("name", ["gp", "qubo-ml"])
def test_the_best_set_is_found_in_a_space_too_large_to_list(name):
    rng = np.random.default_rng(0)
    worth = {f"r{n}": rng.normal(0, 3) for n in range(30)} | {"r3": 12, "r7": 11, "r8": 10}
    sets = [rng.choice(list(worth), rng.integers(1, 5), replace=False) for _ in range(200)]
    yields = [40 + sum(map(worth.get, members)) for members in sets]
    table = pd.DataFrame({"additives": [" + ".join(members) for members in sets], "yield": yields})
    model = YieldModel.fit(table, "yield", name)
    found = model.search(top=5)["additives"]
    assert found.is_unique and {"r3", "r7", "r8"} < {*found[0].split(" + ")}
    assert model.search(top=1, choose={"additives": (1, 2)})["additives"][0] == "r3 + r7"


@settings(max_examples=8)
@given(st.integers(0, 1000))
def test_annealing_matches_listing_every_condition(seed):
    layout, rng = layout_of(16, 5), np.random.default_rng(seed)
    qubos = random_qubo(layout, rng)
    found = qubos.energies(layout, lowest(layout, qubos, 10, rng))[0]
    assert found == pytest.approx(exhaustive(layout, qubos, 10))


def test_listing_agrees_with_the_definition_of_the_energy():
    layout = layout_of(5, 3)
    qubos = random_qubo(layout, np.random.default_rng(0))
    energies = [
        qubos.linear[0, bits].sum() + qubos.quadratic[0][np.ix_(bits, bits)].sum() / 2
        for size in range(1, 7)
        for bits in map(list, combinations(range(8), size))
        if 1 <= sum(bit < 5 for bit in bits) <= 4 and sum(bit >= 5 for bit in bits) <= 2
    ]
    assert exhaustive(layout, qubos, 1000) == pytest.approx(sorted(energies))


def test_what_describes_a_ligand_is_not_chosen_apart_from_it():
    angles = {"L1": 150, "L2": 210, "L3": 210}
    table = TABLE.assign(**{"cone angle": TABLE["ligand"].map(angles)})
    model = YieldModel.fit(table, "yield", "qubo-ml")
    for stated in ({}, {"ligand": "L2"}, {"cone angle": 210}):
        found = model.search({"halide": CHLORIDE, **stated}, top=100)
        assert list(found["ligand"].map(angles)) == list(found["cone angle"].astype(float))
    assert set(found["ligand"]) == {"L2", "L3"}
    with pytest.raises(PlatewiseError, match="state that too"):
        model.search({"halide": CHLORIDE, "ligand": "L9"})
    with pytest.raises(PlatewiseError, match="no ligand in training"):
        model.search({"halide": CHLORIDE, "cone angle": 99})

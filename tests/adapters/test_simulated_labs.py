import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewise import Campaign
from platewise_adapters.labs.amination import true_yield
from platewise_adapters.labs.replay import ReplayLab
from platewise_agent.domain.labs import open_lab
from platewise_agent.domain.screen import Screen
from platewise_agent.loop.loading import load_spec, parse_spec
from platewise_agent.space import Space
from platewise_agent.spec import Spec
from platewise_campaigns.starting import start_example

GOOD = {"ligand": "RuPhos", "base": "Cs2CO3", "solvent": "dioxane", "temperature": 85.0}


def test_the_virtual_space_is_large_and_mostly_poor(tmp_path):
    start_example(tmp_path, "virtual")
    spec = load_spec(tmp_path)
    assert Space.of(spec).size > 1_000_000
    random = np.random.default_rng(0)
    levels = {name: factor.levels for name, factor in spec.factors.items()}
    conditions = [{n: x[random.integers(len(x))] for n, x in levels.items()} for _ in range(1000)]
    yields = np.array([true_yield(condition) for condition in conditions])
    assert (yields < 5).mean() > 0.4
    assert 0 < (yields > 70).mean() < 0.02


def test_the_best_base_depends_on_the_solvent():
    def best(solvent):
        bases = ("NaOtBu", "LiHMDS", "NaOTMS", "Cs2CO3", "K3PO4", "MTBD")
        return max(bases, key=lambda base: true_yield({**GOOD, "solvent": solvent, "base": base}))

    assert len({best(solvent) for solvent in ("toluene", "dioxane", "tAmOH", "DMSO")}) > 1


@given(
    st.dictionaries(
        st.sampled_from(
            ["ligand", "Base", "solvent", "additive", "temperature", "time", "loading", "x"]
        ),
        st.one_of(
            st.sampled_from(["XPhos", "None", "unheard of", "water"]),
            st.floats(-1e15, 1e15),
            st.sampled_from([(), ("LiCl", "water")]),
        ),
    )
)
def test_any_condition_has_a_yield(condition):
    assert 0 <= true_yield(condition) <= 100


def test_the_virtual_lab_answers_every_target_within_its_bounds(tmp_path):
    raw = {
        "plate": {"size": 12},
        "factors": {"ligand": {"labels": list("ABCDEF")}, "time": {"values": [1, 4, 16]}},
        "targets": {"yield": {}, "ee": {}},
        "lab": {"kind": "virtual", "failures": 0.3},
    }
    spec = parse_spec(raw, tmp_path)
    campaign = Campaign.in_memory(spec, open_lab(spec, tmp_path))
    campaign.run(1)
    results = campaign.results()
    assert 0 < results["yield"].isna().sum() < 12
    assert results["yield"].isna().equals(results["ee"].isna())
    assert results["ee"].dropna().between(-100, 100).all()


@pytest.mark.parametrize(("noise", "failures"), [(0, 0), (5, 0.2)])
def test_replay_adds_the_noise_and_failures_asked_for(noise, failures):
    factors = {"a": {"values": list(range(20))}, "b": {"values": list(range(20))}}
    spec = Spec.model_validate(
        {"plate": {"size": 300}, "factors": factors, "targets": {"yield": {}}}
    )
    conditions = [{"a": float(a), "b": float(b)} for a in range(20) for b in range(20)]
    screen = Screen(
        spec, conditions, {"yield": np.array([30 + c["a"] + c["b"] for c in conditions])}
    )
    campaign = Campaign.in_memory(spec, ReplayLab.of(screen, noise, failures))
    campaign.run(1)
    results = campaign.results()
    errors = results["yield"] - (30 + results["a"] + results["b"])
    assert errors.std() == pytest.approx(noise, rel=0.15)
    assert errors.isna().mean() == pytest.approx(failures, rel=0.3)


def test_the_order_of_a_table_tells_no_proposer_anything():
    spec = Spec.model_validate(
        {"factors": {"a": {"values": list(range(200))}}, "targets": {"yield": {}}}
    )

    def offered(order):
        screen = Screen(spec, [{"a": float(a)} for a in order], {"yield": order / 2})
        return [condition["a"] for condition in ReplayLab.of(screen).offered()]

    rising = np.arange(200)
    assert offered(rising) == offered(rising[::-1])
    assert sorted(offered(rising)) == rising.tolist()
    assert abs(np.corrcoef(offered(rising), rising)[0, 1]) < 0.25

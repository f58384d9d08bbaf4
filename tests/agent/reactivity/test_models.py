"""Fitting both models, on a slice of the shipped parameters."""

import numpy as np
import pytest
import torch

from platewise_agent.reactivity import shipped
from platewise_agent.reactivity.building import build
from platewise_agent.reactivity.descriptions import describe
from platewise_agent.reactivity.fitting import fit
from platewise_agent.reactivity.imrrnet_training import network_log_k, train_network
from platewise_agent.reactivity.model import ReactivityModel
from platewise_agent.reactivity.pictures import attention_of
from platewise_agent.reactivity.process import ParameterProcess
from platewise_agent.reactivity.sites import ROLES, families
from platewise_agent.reactivity.tokens import PADDING, UNKNOWN, encode, sentence, vocabulary_of


@pytest.fixture(scope="module")
def some():
    return shipped.shipped_model().measured.only(range(0, 904, 6), range(0, 229, 3))


def test_every_family_matches_one_atom():
    assert {family.pattern.GetNumAtoms() for role in ROLES for family in families(role)} == {1}


@pytest.mark.parametrize("role", ROLES)
def test_the_shipped_model_was_built_by_this_code(role):
    model = shipped.shipped_model()
    stored, fresh = model.roles[role].process.molecules, describe(model.measured.smiles(role), role)
    for name, array in fresh.arrays().items():
        same = np.allclose if name == "numbers" else np.array_equal
        assert same(array + 1, stored.arrays()[name] + 1), "run `platewise reactivity-build`"


def test_what_is_shipped_is_small_credited_and_true_to_the_data(data_file):
    from platewise_campaigns.datasets.mayr import load_mayr

    assert sum(len(shipped.shipped_bytes(x)) for x in (shipped.MODEL, shipped.NETWORK)) < 3e6
    notice = shipped.shipped_bytes(shipped.NOTICE).decode()
    assert "Mayr" in notice and data_file("mayr/LICENSE").read_text("utf-8") in notice
    assert load_mayr() == shipped.shipped_model().measured


def test_new_molecules_are_predicted_well_and_within_their_margins(some):
    model, everything = fit(some), shipped.shipped_model().measured
    trained = set(some.smiles("nucleophile"))
    new = [one for one in everything.nucleophiles[::3] if one.smiles not in trained]
    species, solvents, truth, _ = zip(*new, strict=True)
    found, _ = model.roles["nucleophile"].predict(species, solvents)
    missed = np.abs(found.values[:, 0, 0] - truth)
    assert missed.mean() < 2.5 and 0.8 < (missed < found.margins[:, 0, 0]).mean() < 0.98


def test_calibration_predicts_each_fold_without_it(some):
    process = fit(some).roles["electrophile"].process
    held = np.arange(len(process.values)) % 3 == 0
    shifted = process.values + 0.0
    shifted[held] = shifted[held][::-1]
    other = ParameterProcess(process.molecules, process.solvents, shifted, process.weights)
    assert np.allclose(other.held_out(held)[0][held], process.held_out(held)[0][held])


def test_a_build_can_be_loaded_and_predicts_as_it_did(some, tmp_path):
    build(some, "A licence.", tmp_path, steps=2)
    loaded = ReactivityModel.from_bytes((tmp_path / shipped.MODEL).read_bytes(), some)
    first, second = (
        m.roles["nucleophile"].predict(["CCCCCN"], [""])[0] for m in (loaded, fit(some))
    )
    assert np.allclose(first.values, second.values) and np.allclose(first.margins, second.margins)
    assert (tmp_path / shipped.NOTICE).read_text("utf-8").endswith("A licence.")


def test_an_atom_is_two_words_and_an_unknown_one_falls_back():
    assert [word[:2] for word in sentence("CO")] == [(0, 0), (0, 1), (1, 0), (1, 1)]
    codes = encode(["CBr", "C"], vocabulary_of(["CO"])).tolist()
    assert codes[0][0] == codes[0][1] > UNKNOWN and codes[0][2:] == [UNKNOWN] * 2
    assert codes[1][2:] == [PADDING] * 2


@pytest.mark.parametrize("variant", ["attention", "no attention", "parameters"])
def test_a_network_learns_pairs_that_it_has_not_seen(some, variant):
    few = some.only(range(0, 150, 8), range(0, 75, 5))
    known = np.random.default_rng(0).random(few.log_k().shape) < 0.85
    network = train_network(few, known, variant, 60, seed=0)
    predicted = network_log_k(network, few, ~known)
    assert np.nanmean(np.abs(predicted - few.log_k())) < 0.4 * few.log_k().std()
    # Padding is masked, so a pair does not depend on its batch.
    alone = np.zeros_like(known)
    alone[tuple(np.argwhere(~known)[0])] = True
    assert network_log_k(network, few, alone)[alone] == pytest.approx(predicted[alone], abs=1e-3)


def test_a_held_back_molecule_leaves_no_trace_in_a_network(some):
    few = some.only(range(6), range(4))
    known = np.arange(6)[:, None] < np.full(4, 5)
    other = some.only([*range(5), 100], range(4))
    first, second = (train_network(x, known, "attention", 2, 0).state_dict() for x in (few, other))
    assert all(torch.equal(first[name], second[name]) for name in first)


def test_the_shipped_network_knows_its_data_and_shares_out_its_attention():
    found = attention_of("COc1ccccc1", "C=CC(=O)OC")
    assert found.log_k == pytest.approx(-24.0, abs=2)
    assert [shares.shape for shares in found.received] == [(2, 8), (2, 6)]
    assert all(np.allclose(shares.sum(axis=1), 1) for shares in found.received)

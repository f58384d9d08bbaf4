"""Predictions from the shipped model, and above all when it refuses a verdict."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem

from platewise import PlatewiseError, predict_reactivity
from platewise_agent.chemistry.reagents import reagents
from platewise_agent.reactivity import pairs

PIPERIDINE, ACRYLATE, ANISOLE = "C1CCNCC1", "C=CC(=O)OC", "COc1ccccc1"
DULL = "CC1=CC(=O)CCC1"  # the weakest measured electrophile, with which a wrong verdict is easiest


def predict(nucleophiles, electrophiles, **options):
    frame = pd.DataFrame({"nucleophile": nucleophiles, "electrophile": electrophiles})
    return predict_reactivity(frame, **options)


def one(nucleophile, electrophile, **options):
    return predict([nucleophile], [electrophile], **options).iloc[0]


def assert_no_verdict(found):
    assert list(found.loc[found.in_domain, ["nucleophile", "electrophile"]].values) == []
    assert set(found.verdict) == {""} and all(found.why_no_verdict)
    assert (found.log_k_high > -6).all()
    assert (found.log_k_low <= found.log_k).all() and (found.log_k <= found.log_k_high).all()


def test_measured_molecules_get_mayrs_equation():
    found = one(ANISOLE, ACRYLATE)
    assert found.log_k == pytest.approx(1.2 * (-1.18 - 18.84), abs=0.01)
    assert found.log_k_high == pytest.approx(found.log_k + 1)
    assert (found.nucleophile_source, found.electrophile_source) == ("measured", "measured")
    assert found.verdict == "compatible"


def test_the_top_of_the_interval_decides():
    found = predict(["Nc1ccccc1", "Nc1cccc(F)c1", "CCCCCCN", "Cc1ccc(C)cc1"], "CCCC(C)=O")
    assert list(found.verdict == "compatible") == list(found.log_k_high < -6)
    assert ((found.log_k < -6) & (found.verdict == "may react")).any()


def test_new_molecules_are_placed_among_their_measured_kin():
    found = one("CCC1CCNCC1", "Brc1ccc([CH+]c2ccccc2)cc1")
    assert (found.nucleophile_source, found.electrophile_source) == ("predicted", "predicted")
    assert 15 < found.mayr_N < 19 and 4 < found.mayr_E < 7
    assert found.verdict == "may react" and found.log_k_high - found.log_k_low > 2


def test_the_solvent_picks_the_measurement_and_its_absence_spans_them():
    nitronate = "C[CH-][N+](=O)[O-]"
    wet, dry, unknown = (one(nitronate, ACRYLATE, solvent=s) for s in ("H2O", "dmso", None))
    assert (wet.mayr_solvent, dry.mayr_solvent) == ("water", "DMSO")
    assert dry.mayr_N - wet.mayr_N > 10 and unknown.log_k == dry.log_k
    assert (unknown.log_k_low, unknown.log_k_high) == (wet.log_k_low, dry.log_k_high)
    assert one(nitronate, ACRYLATE, solvent="DCM").nucleophile_source == "predicted"
    with pytest.raises(PlatewiseError, match="measured in the solvent 'THF'"):
        one(nitronate, ACRYLATE, solvent="THF")


def test_a_measurement_in_water_clears_a_pair_only_in_water():
    frame = pd.DataFrame({"nucleophile": "[Cl-]", "electrophile": "O=C1C=CCCC1"}, index=range(3))
    found = predict_reactivity(frame.assign(Solvent=["water", "DMF", ""]))
    assert list(found.verdict) == ["compatible", "may react", "may react"]


STRANGERS = [
    *("[Na+].[Cl-]", "CC(=O)[O-].[K+]", "[Cs+].[Cs+].[O-]C([O-])=O", "[Li]CCCC", "C[Mg]Br"),
    *(
        "CCCCCC",
        "C",
        "C1CCCCC1",
        "CC(C)CC(C)(C)C",
        "[Pd]",
        "Cl[Pd]Cl",
        "[He]",
        "[CH3]",
        "*",
        "[H][H]",
    ),
    *("CCN.Cl", "CCN.C=CC(=O)OC", "OB(O)c1ccccc1", "ClCCl", "C" * 150 + "N", "C[As](C)C"),
    *(reagent.smiles for reagent in reagents() if reagent.role == "precatalyst"),
]


def test_salts_metals_and_alkanes_are_out_of_domain_in_either_column():
    assert_no_verdict(predict(STRANGERS, DULL))
    assert_no_verdict(predict(ANISOLE, STRANGERS))


def test_a_molecule_in_the_wrong_column_is_out_of_domain():
    measured = pairs.shipped_model().measured
    nucleophiles = [*measured.smiles("nucleophile")[::4], "CCCCCCN", "CC(=O)[CH-]C(=O)OC"]
    assert_no_verdict(predict(ANISOLE, nucleophiles))
    assert_no_verdict(predict([*measured.smiles("electrophile")[::2], "C=CC(=O)OCCCC"], DULL))


def test_a_mild_group_does_not_hide_a_fierce_one_that_was_never_measured():
    electrophiles = ["ClCC(C)=O", "C=CC(=O)Cl", "C=CC(=O)OCC1CO1", "C=CC(=O)O", "CC(=O)C(F)(F)F"]
    electrophiles += ["C=CC(=O)ON1C(=O)CCC1=O", "C=CS(=O)(=O)Cl", "CC(=O)CCC=O", "CI"]
    assert_no_verdict(predict(ANISOLE, electrophiles))
    nucleophiles = ["C=CCO", "C=CCS", "CSc1ccccc1", "CN(C)c1ccccc1", "C=CC[O-]", "[CH2-]CCC"]
    assert_no_verdict(predict(nucleophiles, DULL))


def test_the_faster_of_two_sites_counts():
    both, alone = predict(ANISOLE, ["CC(=O)CCC=C(C)C(=O)OC", "CC=C(C)C(=O)OC"]).mayr_E
    assert both > alone + 1


@settings(max_examples=12)
@given(st.integers(1, 2**31 - 1), st.booleans())
def test_spelling_changes_nothing(seed, kekule):
    def respelt(smiles):
        (shuffled,) = Chem.MolToRandomSmilesVect(Chem.MolFromSmiles(smiles), 1, randomSeed=seed)
        molecule = Chem.AddHs(Chem.MolFromSmiles(shuffled))
        molecule.GetAtomWithIdx(0).SetAtomMapNum(7)
        return (
            Chem.MolToSmiles(molecule, canonical=False, kekuleSmiles=True) if kekule else shuffled
        )

    nucleophiles = ["CNCCN1CCOCC1", "Fc1ccc2[nH]ccc2c1", "COC(=O)[C@@H]1CCCN1", "[Na+].[Cl-]"]
    electrophiles = ["CCOC(=O)/C=C/C(=O)OCC", "Brc1ccc([CH+]c2ccccc2)cc1", "C/C=C/C(C)=O", DULL]
    found = predict([*map(respelt, nucleophiles)], [*map(respelt, electrophiles)])
    assert found.iloc[:, 2:].equals(predict(nucleophiles, electrophiles).iloc[:, 2:])


def test_resonance_forms_and_inert_counter_ions_change_nothing():
    nucleophiles = ["CC(=O)[CH-]C(=O)OC", "CC([O-])=CC(=O)OC", "CC(=O)C=C([O-])OC"]
    electrophiles = [
        "CN(C)c1ccc([CH+]c2ccc(N(C)C)cc2)cc1",
        "CN(C)c1ccc(C=C2C=CC(=[N+](C)C)C=C2)cc1",
        "CN(C)c1ccc([CH+]c2ccc(N(C)C)cc2)cc1.F[B-](F)(F)F",
    ]
    found = predict(nucleophiles, electrophiles)
    assert len(found.iloc[:, 2:].drop_duplicates()) == 1 and found.mayr_E[0] == -7.02


def test_a_frame_keeps_its_index_and_columns_and_a_second_pass_changes_nothing():
    frame = pd.DataFrame({"Nucleophile": ["DBU"], "electrophile": ACRYLATE, "log_k": 3}, index=[7])
    found = predict_reactivity(frame)
    assert found.loc[7, "log_k_given"] == 3 and found.loc[7, "nucleophile_source"] == "measured"
    assert predict_reactivity(found).equals(found)


def test_all_pairs_crosses_lists_of_different_lengths():
    found = predict([PIPERIDINE, ANISOLE, "DMAP"], [ACRYLATE, DULL, None], all_pairs=True)
    assert np.array_equal(found.log_k, predict(found.nucleophile, found.electrophile).log_k)
    assert len(found) == 6


def test_every_bad_cell_is_named_and_size_is_limited(monkeypatch):
    with pytest.raises(PlatewiseError) as caught:
        predict(["C1CC", PIPERIDINE], [ACRYLATE, ""])
    assert "row 1, column 'nucleophile': 'C1CC' is not a SMILES" in str(caught.value)
    assert "row 2, column 'electrophile': is empty" in str(caught.value)
    monkeypatch.setattr(pairs, "MAX_MOLECULES", 2)
    with pytest.raises(PlatewiseError, match="3 different molecules"):
        predict([ANISOLE, PIPERIDINE], ACRYLATE)

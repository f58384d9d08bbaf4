import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem

from platewise import PlatewiseError, YieldModel
from platewise_agent.spec import MethodSpec
from tests.couplings import as_reactions, couplings

ESTIMATES = ["yield_predicted", "yield_low", "yield_high"]
TABLE = couplings()
ROW = TABLE.iloc[[40]].drop(columns="yield")


@pytest.fixture(scope="module", params=["gp", MethodSpec().surrogate, "qubo-ml", "qubo-annealed"])
def model(request):
    return YieldModel.fit(TABLE.drop(index=TABLE.index[::5]), "yield", request.param)


def fit(frame, target="yield", **hints):
    return YieldModel.fit(frame, target, "qubo-ml", **hints)


def test_rows_left_out_are_predicted_within_their_intervals(model):
    found = model.predict(TABLE[::5])
    assert (found["yield_predicted"] - found["yield"]).abs().mean() < 2.5
    assert found["yield"].between(found["yield_low"], found["yield_high"]).mean() >= 0.8
    assert (found["yield_high"] - found["yield_low"]).mean() < 20
    assert found[TABLE.columns].equals(TABLE[::5]) and not found["yield_unseen"].any()


@pytest.mark.parametrize(
    ("change", "flag"),
    [
        ({"ligand": "L9"}, "ligand: L9"),
        ({"halide": "c1ccccc1Br"}, "halide: Brc1ccccc1"),
        ({"temperature": 140}, "temperature: 140"),
        ({"temperature": None}, "temperature: not given"),
    ],
)
def test_a_level_never_seen_is_flagged(model, change, flag):
    found = model.predict(ROW.assign(**change)).iloc[0]
    assert found["yield_unseen"] == flag
    assert found["yield_low"] <= found["yield_predicted"] <= found["yield_high"]


def test_an_unknown_label_has_a_wider_interval(model):
    found = model.predict(pd.concat([ROW, ROW.assign(ligand="L9")]))
    known, new = found["yield_high"] - found["yield_low"]
    assert new > 2 * known


def test_a_row_is_predicted_alike_whatever_is_beside_it(model):
    others = [("Brc1ccccc1", 70), ("Clc1ccc2ccccc2c1C(F)(F)F", 300), ("Ic1ccc(C)cc1", 80)]
    rows = pd.concat([ROW.assign(halide=halide, temperature=heat) for halide, heat in others])
    alone = pd.concat([model.predict(rows.iloc[[n]]) for n in range(len(rows))])
    assert model.predict(rows).equals(alone)


def test_spelling_and_headings_change_nothing(model):
    other = ROW.assign(halide="c1cc(C)ccc1I", ligand=" l1 ", temperature="80 °C")
    other = other.rename(columns={"halide": "HALIDE"}).iloc[:, ::-1]
    assert model.predict(other)[ESTIMATES].equals(model.predict(ROW)[ESTIMATES])


def test_a_saved_model_predicts_the_same(model, tmp_path):
    model.save(tmp_path)
    rows = pd.concat([TABLE, ROW.assign(halide="Brc1ccccc1")])
    assert YieldModel.load(tmp_path).predict(rows).equals(model.predict(rows))


def test_every_fault_of_a_table_is_named(model):
    rows = pd.concat([ROW.assign(halide="c1ccc"), ROW.assign(temperature="hot")])
    with pytest.raises(PlatewiseError) as refused:
        model.predict(rows.drop(columns="ligand"))
    for part in ("row 1, column 'halide'", "row 2, column 'temperature'", "no column 'ligand'"):
        assert part in str(refused.value)


def test_the_order_of_the_training_rows_changes_nothing():
    assert fit(TABLE[::-1]).predict(TABLE).equals(fit(TABLE).predict(TABLE))


def test_a_level_whose_wells_all_failed_is_unseen():
    model = fit(TABLE.assign(**{"yield": TABLE["yield"].where(TABLE["ligand"] != "L1")}))
    assert model.predict(ROW)["yield_unseen"].tolist() == ["ligand: L1"]


def test_a_change_to_what_never_varied_is_flagged():
    model = fit(TABLE.assign(solvent="THF"))
    rows = pd.concat([ROW.assign(solvent="thf"), ROW.assign(solvent="DMF")])
    assert model.predict(rows)["yield_unseen"].tolist() == ["", "solvent: DMF"]
    assert model.predict(ROW)["yield_unseen"].tolist() == [""]


def test_a_unit_may_be_spelt_in_another_way():
    model = fit(TABLE.rename(columns={"temperature": "temperature (°C)"}))
    spelt = model.predict(ROW.rename(columns={"temperature": "temperature (deg. C)"}))
    assert spelt["yield_predicted"].tolist() == model.predict(ROW)["yield_predicted"].tolist()


def test_another_unit_is_refused():
    model = fit(TABLE.rename(columns={"temperature": "temperature (°C)"}))
    with pytest.raises(PlatewiseError, match="is in K; the model needs it in °C"):
        model.predict(ROW.rename(columns={"temperature": "temperature (K)"}))


@pytest.mark.parametrize("heading", ["yield", "y"])
def test_fractions_come_back_as_fractions(heading, tmp_path):
    percent = couplings(0)
    frame = percent.drop(columns="yield").assign(**{heading: percent["yield"] / 100})
    frame.to_csv(tmp_path / "t.csv", index=False)
    for table in (frame, tmp_path / "t.csv"):
        found = fit(table, heading).predict(ROW)[f"{heading}_predicted"]
        assert 100 * found.item() == pytest.approx(percent["yield"][40], abs=1.5)


def test_names_serve_where_training_had_smiles_too():
    names = {"CCN(CC)CC": "B1", "C1CCC2=NCCCN2CC1": "B2"}
    both = TABLE.assign(base_smiles=TABLE["base"], base=TABLE["base"].map(names))
    model = fit(both)
    for column in ("base", "base_smiles"):
        assert model.predict(both.drop(columns=column))[ESTIMATES].equals(
            model.predict(both)[ESTIMATES]
        )


def test_names_among_smiles_are_kept_but_a_slip_is_refused():
    acids = [f"{'C' * n}C(=O)O" for n in range(15)]
    table = pd.DataFrame({"acid": [*acids, "lot A", "lot B", "lot D"], "yield": np.arange(18) * 5})
    assert "Factor acid: 18 substances, 3 of them with no structure." in fit(table).notes
    with pytest.raises(PlatewiseError, match="row 16, column 'acid'"):
        fit(table.replace({"lot A": "CC(=O", "lot B": "C1CC", "lot D": "CC)O"}))


def test_many_numbers_are_binned_and_only_flagged_outside_their_range():
    time = np.random.default_rng(0).uniform(1, 9, 400)
    model = YieldModel.fit(pd.DataFrame({"time": time, "yield": 10 * time}), "yield", "gp")
    found = model.predict(pd.DataFrame({"time": [4.321, 12]}))
    assert found["yield_predicted"][0] == pytest.approx(43.2, abs=1)
    assert found["yield_unseen"].tolist() == ["", "time: 12"]


REACTIONS = as_reactions(TABLE)


@pytest.fixture(scope="module")
def by_reaction():
    return YieldModel.fit(REACTIONS, "yield", "gp")


def test_reaction_smiles_are_sorted_into_roles(by_reaction):
    sizes = [len(one.levels) for one in by_reaction.card.table.factors if one.side]
    assert sizes == [1, 4, 2]
    found = by_reaction.predict(REACTIONS)
    assert (found["yield_predicted"] - found["yield"]).abs().max() < 4


@settings(max_examples=15)
@given(st.permutations(["Ic1ccc(C)cc1", "Nc1ccccc1", "CCN(CC)CC"]), st.integers(1, 99))
def test_the_order_and_spelling_of_molecules_change_nothing(by_reaction, molecules, seed):
    spelt = [Chem.MolToRandomSmilesVect(Chem.MolFromSmiles(m), 1, seed)[0] for m in molecules]
    row = REACTIONS.iloc[[37]]
    other = row.assign(rxn=".".join(spelt) + ">>Cc1ccc(Nc2ccccc2)cc1")
    assert by_reaction.predict(other)[ESTIMATES].equals(by_reaction.predict(row)[ESTIMATES])


def test_a_new_molecule_takes_the_empty_role(by_reaction):
    row = REACTIONS.iloc[[37]].assign(rxn="Nc1ccccc1.Ic1ccccc1>CCN(CC)CC>c1ccc(Nc2ccccc2)cc1")
    assert by_reaction.predict(row)["yield_unseen"].tolist() == ["reactant 2: Ic1ccccc1"]


def test_columns_of_reactants_and_reagents_are_a_reaction(by_reaction):
    parts = REACTIONS["rxn"].str.split(">", expand=True)
    parts.columns = ["reactants", "reagents", "products"]
    table = REACTIONS.drop(columns="rxn").join(parts)
    found = YieldModel.fit(table, "yield", "gp").predict(table)
    assert found[ESTIMATES].equals(by_reaction.predict(REACTIONS)[ESTIMATES])


def named_bases():
    names = TABLE["base"].map({"CCN(CC)CC": "weak", "C1CCC2=NCCCN2CC1": "strong"})
    return TABLE.assign(base=names, base_smiles=TABLE["base"])


def test_an_empty_smiles_beside_a_name_never_means_that_nothing_was_added():
    table = named_bases()
    model, gaps = fit(table), table.assign(base_smiles=table["base_smiles"].mask(table.index > 4))
    assert model.predict(gaps)[ESTIMATES].equals(model.predict(table)[ESTIMATES])
    with pytest.raises(PlatewiseError, match=r"row 6, column 'base_smiles': is empty, but strong"):
        fit(gaps)
    model = fit(table.assign(base_smiles=table["base_smiles"].mask(table["base"] == "weak")))
    assert "Factor base: 2 substances, 1 of them with no structure." in model.notes
    found = model.predict(table[:2].assign(base=["weak", "None"], base_smiles=""))
    assert found["yield_unseen"].tolist() == ["", "base: None"]


def test_a_built_in_name_serves_where_training_had_only_smiles():
    model = fit(TABLE)
    by_name, by_smiles = (model.predict(ROW.assign(base=x)) for x in ("Et3N", "CCN(CC)CC"))
    assert by_name[ESTIMATES].equals(by_smiles[ESTIMATES])


def test_fit_says_which_way_it_searches_unless_that_is_plain():
    impure = TABLE.rename(columns={"yield": "impurity"})
    assert "lowest impurity. Give --goal max" in fit(impure, "impurity").notes[-1]
    assert "--goal" not in str([fit(impure, "impurity", goal="min").notes, fit(TABLE).notes])


def test_arguments_take_one_name_alone_and_refuse_a_misspelt_choice():
    assert "No factor (left out as asked): ligand." in fit(TABLE, ignore="ligand").notes
    for wrong in ({"goal": "maximize"}, {"unit": "%"}, {"nd": "0"}):
        with pytest.raises(PlatewiseError, match="cannot be"):
            fit(TABLE, **wrong)

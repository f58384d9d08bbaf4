"""The models that read structures, through `YieldModel`."""

import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem
from typer.testing import CliRunner

from platewise import PlatewiseError, YieldModel
from platewise.cli.commands.model import model as commands
from tests.couplings import as_reactions, couplings

ESTIMATES = ["yield_predicted", "yield_low", "yield_high"]
TABLE = couplings()
REACTIONS = as_reactions(TABLE)
HELD = TABLE.index[::5]
OPTIONS = {"ensemble": {"members": 4}, "gnn": {"epochs": 90}, "log-rrim": {"epochs": 120}}
BRIEF = {"ensemble": {"members": 2}, "gnn": {"epochs": 2}, "log-rrim": {"epochs": 2}}
NETWORKS = ["gnn", "log-rrim"]
STRANGERS = [
    "C[C@H](N)c1ccccc1.C/C=C/c1ccc(Br)cc1>CCN(CC)CC.O.[Na+]~[OH-]>C/C=C/c1ccc(N[C@@H](C)c2ccccc2)cc1",
    "CCCCCCCCCCCCCCCCCCCC(=O)O.NC>ClCCl.[Pd]>CCCCCCCCCCCCCCCCCCCC(=O)NC",
    "C.O>>CC",
]


@pytest.fixture(scope="module", params=OPTIONS)
def model(request):
    return YieldModel.fit(
        REACTIONS.drop(index=HELD), "yield", request.param, options=OPTIONS[request.param]
    )


def brief(table, name, **options):
    return YieldModel.fit(table, "yield", name, options=BRIEF[name] | options)


def rows_of(*reactions):
    return pd.DataFrame({"rxn": reactions, "ligand": "L1", "temperature": 80})


def respelt(reaction, random):
    def side(text):
        molecules = []
        for smiles in filter(None, text.split(".")):
            molecule = Chem.MolFromSmiles(smiles.replace("~", "."))
            order = random.sample(range(molecule.GetNumAtoms()), molecule.GetNumAtoms())
            shuffled = Chem.RenumberAtoms(molecule, order)
            molecules.append(Chem.MolToSmiles(shuffled, canonical=False).replace(".", "~"))
        return ".".join(random.sample(molecules, len(molecules)))

    return ">".join(map(side, reaction.split(">")))


def test_rows_left_out_are_predicted_within_their_intervals(model):
    found = model.predict(REACTIONS.loc[HELD])
    errors = (found["yield_predicted"] - found["yield"]).abs()
    assert errors.mean() < 0.7 * (found["yield"] - TABLE["yield"].mean()).abs().mean()
    assert found["yield"].between(found["yield_low"], found["yield_high"]).mean() >= 0.7


@settings(max_examples=5)
@given(st.randoms(use_true_random=False))
def test_spelling_and_the_order_of_reagents_change_nothing(model, random):
    written = [REACTIONS["rxn"][7], *STRANGERS]
    other = model.predict(rows_of(*(respelt(text, random) for text in written)))
    assert other[ESTIMATES].equals(model.predict(rows_of(*written))[ESTIMATES])


def test_a_row_is_predicted_alike_whatever_is_beside_it(model):
    rows = pd.concat([rows_of(*STRANGERS), REACTIONS[::30].drop(columns="yield")])
    rows.iloc[0, 1:] = "L9", 300
    alone = pd.concat([model.predict(rows.iloc[[n]]) for n in range(len(rows))])
    assert model.predict(rows).equals(alone)


def test_a_saved_model_predicts_the_same(model, tmp_path):
    model.save(tmp_path)
    rows = rows_of(REACTIONS["rxn"][0], *STRANGERS)
    assert YieldModel.load(tmp_path).predict(rows).equals(model.predict(rows))


def test_an_unseen_level_widens_the_interval(model):
    row = REACTIONS.iloc[[40]]
    found = model.predict(pd.concat([row, row.assign(ligand="L9")]))
    # A network's interval from so few rows reaches the bounds, which would hide the widening.
    known, new = found.get("yield_epistemic", found["yield_high"] - found["yield_low"])
    assert new > 1.3 * known


def test_only_the_surest_rows_are_predicted_when_asked(model):
    whole = model.predict(REACTIONS)
    widths = whole["yield_high"] - whole["yield_low"]
    found = model.predict(REACTIONS, max_width=widths.median())
    assert found["yield_predicted"].isna().equals(widths > widths.median())
    assert found["yield_predicted"].isna().any() and found["yield_low"].equals(whole["yield_low"])


@pytest.mark.parametrize("name", BRIEF)
def test_training_ignores_spelling_and_row_order_and_needs_no_product(name):
    table = TABLE.drop(columns="product")
    kekulized = [
        Chem.MolToSmiles(Chem.MolFromSmiles(s), kekuleSmiles=True) for s in table["halide"]
    ]
    other = brief(table.assign(halide=kekulized)[::-1], name)
    assert other.predict(table).equals(brief(table, name).predict(table))


@pytest.mark.parametrize("name", BRIEF)
@pytest.mark.parametrize("values", [[3.0, 3.0], [0.0, 0.0], [-4e9, 2e9]])
def test_two_rows_of_labels_give_a_model(name, values):
    table = pd.DataFrame({"ligand": ["A", "B"], "score": values})
    model = YieldModel.fit(table, "score", name, factors=["ligand"], options=BRIEF[name])
    found = model.predict(table)
    assert found["score"].between(found["score_low"], found["score_high"]).all()


def test_the_two_uncertainties_make_up_the_interval():
    found = brief(TABLE, "gnn").predict(TABLE).query("yield_low > 0")
    sd = np.hypot(found["yield_aleatoric"], found["yield_epistemic"])
    assert len(found) and (found["yield_epistemic"] > 0).all()
    assert np.allclose(found["yield_predicted"] - found["yield_low"], 1.645 * sd, atol=0.02)


def test_the_squared_error_alone_learns_no_variance():
    spreads = [brief(TABLE, "gnn", **{"lambda": share}).predict(TABLE) for share in (0, 1)]
    assert [found["yield_aleatoric"].nunique() > 1 for found in spreads] == [False, True]


@pytest.mark.parametrize("name", NETWORKS)
def test_a_product_is_recalled_from_training_or_asked_for(name):
    model, bare = brief(TABLE, name), TABLE.drop(columns="product")
    assert model.predict(bare)[ESTIMATES].equals(model.predict(TABLE)[ESTIMATES])
    with pytest.raises(PlatewiseError, match="knows no single product of Brc1ccccc1"):
        model.predict(bare.assign(halide="Brc1ccccc1"))


def test_the_share_of_reactions_with_a_centre_is_reported():
    assert "known centre: 100%, 72 by template" in brief(REACTIONS, "log-rrim").notes[-1]
    assert "known centre: 0%. The sub" in brief(TABLE.drop(columns="product"), "log-rrim").notes[-1]


def test_pretrained_features_are_saved_with_the_model(tmp_path):
    path = tmp_path / "molecules.csv"
    path.write_text("smiles\nCCO\nc1ccccc1Br\nCC(=O)N\n", "utf-8")
    model = brief(TABLE, "log-rrim", pretrain=path, interaction=False)
    model.save(tmp_path / "model")
    path.write_text("smiles\nCCO\nc1ccc\n", "utf-8")
    assert YieldModel.load(tmp_path / "model").predict(TABLE).equals(model.predict(TABLE))
    with pytest.raises(PlatewiseError, match=r"molecules\.csv.*row 3.*not a SMILES"):
        brief(TABLE, "log-rrim", pretrain=path)


@pytest.mark.parametrize("name", ["ensemble", "log-rrim"])
def test_a_repeated_fit_takes_up_its_finished_stages(name, tmp_path, monkeypatch):
    first = YieldModel.fit(TABLE, "yield", name, options=BRIEF[name], scratch=tmp_path)
    monkeypatch.setattr(torch.Tensor, "backward", lambda _: pytest.fail("trained again"))
    again = YieldModel.fit(TABLE, "yield", name, options=BRIEF[name], scratch=tmp_path)
    assert again.predict(TABLE).equals(first.predict(TABLE))


def test_the_default_learns_from_numbers_that_never_repeat():
    x, z = np.random.default_rng(0).uniform(1, 2, (2, 120)).round(3)
    table = pd.DataFrame({"equivalents": x, "concentration": z, "rate": np.sin(6 * x) * z})
    model = YieldModel.fit(table[:90], "rate", options={"members": 2})
    found = model.predict(table[90:])
    assert (found["rate_predicted"] - found["rate"]).abs().mean() < 0.1 * table["rate"].std()


def test_a_misspelt_option_is_named():
    with pytest.raises(PlatewiseError, match="did you mean 'lambda'"):
        brief(TABLE, "gnn", lamda=1)


def test_atom_weights_are_drawn_for_log_rrim_alone(model, tmp_path):
    model.save(tmp_path / "model")
    rows_of(REACTIONS["rxn"][0], STRANGERS[0]).to_csv(tmp_path / "rows.csv", index=False)
    paths = [str(tmp_path / name) for name in ("model", "rows.csv", "pictures")]
    result = CliRunner().invoke(commands, ["atoms", *paths[:2], "--out", paths[2]])
    if model.card.model != "log-rrim":
        assert "--model log-rrim" in str(result.exception)
        return
    first, _ = sorted((tmp_path / "pictures").glob("*.svg"))
    discs = [one.get("style") for one in ET.parse(first).iter() if one.tag.endswith("ellipse")]
    assert len(discs) == 8 + 7 + 7 + 14 and len(set(discs)) > 5


@pytest.mark.parametrize("name", NETWORKS)
def test_a_row_that_leaves_its_product_empty_gets_that_of_training(name):
    for table, gaps in (
        (TABLE, TABLE.assign(product=TABLE["product"].mask(TABLE.index % 2 == 0))),
        (REACTIONS, REACTIONS.assign(rxn=REACTIONS["rxn"].str.replace(r"[^>]*$", "", regex=True))),
    ):
        model = brief(table, name)
        assert np.allclose(
            model.predict(gaps)[ESTIMATES], model.predict(table)[ESTIMATES], atol=0.01
        )

import tomllib
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewise_agent.core.errors import InputError
from platewise_agent.intake.drafting import Hints, campaign_text, draft
from platewise_agent.loop.loading import parse_spec

PHOSPHINES = {"L1": "CP(C)C", "L2": "CCP(CC)CC", "L3": "CP(C)c1ccccc1"}


@pytest.fixture
def grid():
    rows = list(product(PHOSPHINES, ["None", "NA", "0012"], [60, 80, 100]))
    frame = pd.DataFrame(rows, columns=["ligand", "additive", "Temp (°C)"])
    return frame.assign(**{"yield": np.random.default_rng(0).uniform(2, 95, len(rows)).round(1)})


def kinds(drafted):
    return {factor.name: factor.kind for factor in drafted.survey.factors}


def saved(tmp_path, text):
    (tmp_path / "old.csv").write_text(text, encoding="utf-8")
    return tmp_path / "old.csv"


def test_kinds_units_and_awkward_labels(grid):
    drafted = draft(grid)
    assert kinds(drafted) == {"ligand": "labels", "additive": "labels", "Temp": "values"}
    assert drafted.screen.spec.factors["additive"].levels == ("None", "NA", "0012")
    assert drafted.screen.spec.factors["Temp"].unit == "°C"
    assert drafted.screen.yields.tolist() == grid["yield"].tolist()


def test_structures_that_differ_only_in_case_stay_apart_among_labels(grid):
    rings = {"None": "c1ccncc1", "NA": "C1CCNCC1", "0012": "Base A"}
    grid["additive"] = grid["additive"].map(rings)
    grid.loc[grid.index[-1], "additive"] = "base a"
    assert set(draft(grid).screen.spec.factors["additive"].levels) == set(rings.values())


def test_what_was_not_varied_or_not_set_is_no_factor(grid):
    noise = np.random.default_rng(1).random(len(grid))
    extras = {
        "n": range(1, len(grid) + 1),
        "ELN": [f"AB-{n // 9}" for n in range(len(grid))],
        "tag": [f"x{n}" for n in range(len(grid))],
        "Date": ["2026-01-05", "2026-01-06", "2026-01-07"] * 9,
        "scale": 0.1,
        "Conversion (%)": (grid["yield"] / 10).round() * 10,
        "uv254": grid["yield"] * 37 + noise,
        "product_smiles": grid["ligand"].map(PHOSPHINES),
        "yield_high": [50, 60, 70] * 9,
    }
    drafted = draft(pd.DataFrame(extras).join(grid))
    assert list(kinds(drafted)) == ["ligand", "additive", "Temp"]
    assert list(drafted.survey.left_out) == list(extras)


def test_a_name_an_id_and_a_smiles_are_one_factor(grid):
    grid["Ligand ID"] = grid["ligand"].map({"L1": 7, "L2": 8, "L3": 9})
    grid["SMILES"] = grid["ligand"].map(PHOSPHINES)
    grid["ligand_mw"] = grid["ligand"].map({"L1": 76.1, "L2": 118.2, "L3": 138.1})
    factors = draft(grid).screen.spec.factors
    assert list(factors) == ["ligand", "additive", "Temp"]
    assert {name: s.smiles for name, s in factors["ligand"].substances.items()} == PHOSPHINES


def test_factors_that_happen_to_move_together_stay_apart(grid):
    grid["base"] = grid["ligand"].map({"L1": "B1", "L2": "B2", "L3": "B3"})
    assert list(kinds(draft(grid))) == ["ligand", "additive", "Temp", "base"]


def test_continuous_settings_are_factors_and_become_ranges(grid):
    grid["residence time"] = np.linspace(1.5, 30, len(grid))[::-1]
    spec = draft(grid).screen.spec
    written = tomllib.loads(campaign_text([], spec.factors, {}))
    assert written["factors"]["residence time"] == {"range": [1, 30], "step": 1}


def test_the_user_has_the_last_word(grid):
    grid["batch"] = ["x", "y", "z"] * 9
    drafted = draft(grid, Hints(factors=["batch"], ignore=["temp"], goal="min"))
    assert list(kinds(drafted)) == ["ligand", "additive", "batch"]
    assert drafted.screen.spec.targets["yield"].goal == "min"


def test_spellings_of_one_level_are_joined(tmp_path):
    text = "solvent,amine,T,yield\nMeCN,NCC(C)C,60 °C,5\nacetonitrile,CC(C)CN,60,6\nthf,,80°C,7\n"
    conditions = draft(saved(tmp_path, text)).screen.conditions
    assert conditions[0] == conditions[1] == {"solvent": "MeCN", "amine": "NCC(C)C", "T": 60}
    assert conditions[2] == {"solvent": "thf", "amine": "None", "T": 80}


def test_short_labels_are_not_taken_for_smiles(tmp_path):
    text = "halogen,source,vendor,yield\nF,NBS,B,5\nI,NCS,C,6\nI,NBS,B,7\nF,NCS,B,8\n"
    assert set(kinds(draft(saved(tmp_path, text), Hints(factors=["source"]))).values()) == {
        "labels"
    }


def test_replicates_blanks_and_missing_settings(tmp_path):
    text = "ligand;T;Yield (%)\nA;60;10,5\nA;60;20,5\nB;60;\nB;80;<5\nB;;40\n"
    drafted = draft(saved(tmp_path, text))
    assert drafted.screen.merged().yields.tolist() == [15.5, 5]
    assert "Rows left out because a setting is missing: 1 (row 6)." in drafted.notes


def test_a_word_among_numbers_and_an_empty_label_are_pointed_out(tmp_path):
    notes = draft(saved(tmp_path, "base,T,yield\nA,60,5\nA,reflux,6\n,80,7\n,60,8\nB,80,9\n")).notes
    assert "T is read as labels, not numbers, because row 3 holds 'reflux'." in notes
    assert "An empty cell of base is read as None." in notes


def test_room_temperature_is_a_number(tmp_path):
    drafted = draft(saved(tmp_path, "base,T,yield\nA,60,5\nA,rt,6\nB,80C,7\nB,R.T.,8\n"))
    factor = drafted.screen.spec.factors["T"]
    assert (factor.levels, factor.unit) == ((25, 60, 80), "°C")
    assert "'rt' in T is read as 25 °C." in drafted.notes


@pytest.mark.parametrize(
    ("heading", "usual", "odd"),
    [("time (h)", "2", "30 min"), ("time", "2 h", "30 min"), ("T (K)", "333", "rt")],
)
def test_numbers_in_two_units_are_never_pooled(tmp_path, heading, usual, odd):
    text = f"base,{heading},yield\nA,{usual},5\nA,{odd},6\nB,{usual},7\n"
    note = f"{heading} is read as labels, not numbers, because row 3 holds {odd!r}."
    assert note in draft(saved(tmp_path, text)).notes


def test_a_ditto_mark_is_no_level(tmp_path):
    with pytest.raises(InputError, match=r"row 3, column 'base'.*ditto"):
        draft(saved(tmp_path, "base,T,yield\nDBU,60,5\n〃,80,6\nTEA,60,7\nTEA,80,8\n"))


def test_fractions_are_refused_unless_stated(tmp_path):
    path = saved(tmp_path, "ligand,yield\nA,0.25\nB,0.5\n")
    with pytest.raises(InputError, match="--unit"):
        draft(path)
    assert draft(path, Hints(unit="fraction")).screen.yields.tolist() == [25, 50]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ligand,yield\n", "no rows"),
        ("ligand,ee\nA,5\nB,6\n", "--target"),
        ("ligand,yield\nA,5\nA,6\n", "--factor"),
        ("ligand,yield\nA,\nB,\n", "no row with both"),
        ("ligand,yield\nA,5\nB,600\n", "row 3"),
        ("ligand_smiles,yield\nC1CC,5\nCC(,6\nCCO,7\n", r"(?s)row 2.*row 3"),
        ("base,base,yield\nA,X,5\nB,X,6\nB,Y,7\nA,Y,8\n", "one heading"),
    ],
)
def test_a_table_that_cannot_be_used_says_why(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        draft(saved(tmp_path, text))


@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=6), min_size=2, max_size=5))
def test_any_labels_survive_the_campaign_file(cells):
    frame = pd.DataFrame({"ligand": ["first", "second", *cells], "yield": 5.0})
    try:
        spec = draft(frame).screen.spec
    except InputError as refusal:
        assert "line break, a tab" in str(refusal)  # a control character
        return
    text = campaign_text(cells, spec.factors, {"targets": {"yield": {}}})
    assert parse_spec(tomllib.loads(text), Path()).factors == spec.factors


@pytest.mark.parametrize(
    "name",
    [
        "suzuki-3696",
        "direct-arylation",
        "ch-arylation",
        "amide-coupling",
        "cn-coupling",
        "arylation-cost",
    ],
)
def test_published_tables_draft_to_the_catalogues_factors(dataset, data_file, name):
    from platewise_campaigns.datasets import DATASETS

    def shape(screen):
        return sorted(len(factor.levels) for factor in screen.spec.factors.values())

    drafted = draft(data_file(DATASETS[name].file)).screen
    assert shape(drafted) == shape(dataset(name))
    assert drafted.yields.tolist() == dataset(name).yields.tolist()


def test_an_edbo_scope_with_descriptors_and_pending_rows(grid):
    cone = grid["ligand"].map({"L1": 118, "L2": 132, "L3": 122})
    scope = grid.rename(columns={"Temp (°C)": "temperature_index"}).assign(cone=cone)
    scope["yield"] = [*grid["yield"][:20], *["PENDING"] * 7]
    drafted = draft(scope)
    assert kinds(drafted) == {
        "ligand": "labels",
        "additive": "labels",
        "temperature_index": "values",
    }
    assert drafted.survey.left_out == {"cone": "describes ligand"}
    assert len(drafted.rows) == 20
    assert "Rows left out because their result is pending: 7." in drafted.notes
    assert "cone" in kinds(draft(scope, Hints(factors=["cone"])))

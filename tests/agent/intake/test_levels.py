"""Conditions and earlier experiments."""

import pandas as pd
import pytest

from platewise_agent.core.errors import InputError
from platewise_agent.intake import LevelReader, read_conditions
from platewise_agent.spec import FactorSpec
from platewise_agent.tables import read_bytes

HEAD = "Ligand,Batch,Additives,Temperature (°C),yield\n"


def conditions(bench, rows):
    return read_conditions(read_bytes((HEAD + rows).encode(), "old.csv"), bench.spec)


def test_names_structures_sets_and_numbers(bench):
    found = conditions(
        bench,
        "pph3,0012,water + LiCl,60.0\n"
        "C1=CC=CC=C1P(C1=CC=CC=C1)C1=CC=CC=C1,12,licl+water,60 °C\n"
        "None,NA,,61.2\n"
        "none,na,none,61.20\n"
        "PMe₃,1-2,(+)-sparteine+LiCl,25\n",
    )
    assert found[0] == found[1]
    assert list(found[0].values()) == ["PPh3", "0012", ("LiCl", "water"), 60]
    assert found[2] == found[3]
    assert list(found[2].values()) == ["None", "NA", (), 61.2]
    assert list(found[4].values()) == ["PMe3", "1-2", ("(+)-sparteine", "LiCl"), 25]


def test_an_empty_cell_is_none_unless_it_could_be_a_ditto(bench):
    assert conditions(bench, "PPh3,0012,,60\n,0012,,60\n")[1]["ligand"] == "None"
    with pytest.raises(InputError, match=r"row 4.*same as above"):
        conditions(bench, "None,0012,,60\nPPh3,0012,,60\n,0012,,60\n")


def test_every_fault_at_once(bench):
    with pytest.raises(InputError) as caught:
        conditions(bench, "PPh4,02-Jan,LiCl + LiCl,600\nPMe3,NA,LiCl + water + (+)-sparteine,\n")
    causes = ("3 levels", "did you mean 'PPh3'", "is a date", "twice", "600 is far", "is empty")
    assert len(caught.value.faults) == len(causes)
    assert all(cause in str(caught.value) for cause in causes)


def test_a_missing_factor_is_named(bench):
    with pytest.raises(InputError, match="no column for the factor 'batch'"):
        read_conditions(pd.DataFrame({"ligand": ["PPh3"]}), bench.spec)


def test_look_alikes_are_not_guessed():
    reader = LevelReader("x", FactorSpec(labels=("Co", "CO", "01", "001", "c1ccccc1")))
    assert [reader.read(text) for text in ("Co", "CO", "01")] == ["Co", "CO", "01"]
    for text in ("co", "1", "C1CCCCC1"):
        with pytest.raises(ValueError, match=r"could be|not a level"):
            reader.read(text)


def test_enantiomers_stay_apart():
    pair = {"L": "C[C@H](N)C(=O)O", "D": "C[C@@H](N)C(=O)O"}
    reader = LevelReader("x", FactorSpec.model_validate({"substances": pair}))
    assert reader.read("OC(=O)[C@@H](N)C") == "L"
    with pytest.raises(ValueError, match="not a level"):
        reader.read("CC(N)C(=O)O")


def test_earlier_experiments_keep_their_replicates(bench):
    text = HEAD + "PPh3,NA,,60,70\nPPh3,NA,,60,70\nunknown,NA,,60,PENDING\n"
    assert [(r.plate, r.well, r.value, r.row) for r in bench.read(text)] == [
        (None, None, 70, 0),
        (None, None, 70, 1),
    ]
    assert "leave out --plate" in bench.refusal(text, plate=1)


def test_an_old_sheet_with_wells_of_its_own(bench, make_bench):
    text = f"well,{HEAD}A1,PMe3,NA,,60,70\n"
    assert make_bench(plates=0).read(text)[0].well is None
    assert "--earlier" in bench.refusal(text)
    assert bench.read(text, earlier=True)[0].condition["ligand"] == "PMe3"


def test_a_factor_may_be_called_like_a_place(make_bench):
    bench = make_bench(factors={"position": {"labels": ["C2", "C4"]}, "column": {"labels": ["1"]}})
    assert bench.read("position,column,yield\nC2,1,40\n")[0].well is None


@pytest.mark.parametrize(
    ("cell", "level"), [("rt", 22), ("Room temp.", 22), ("60 C", 60), ("60°", 60), ("60℃", 60)]
)
def test_temperatures_as_people_write_them(make_bench, cell, level):
    bench = make_bench(plates=0, factors={"T": {"values": [22, 60], "unit": "°C"}}, plate={})
    assert bench.read(f"T,yield\n{cell},40\n")[0].condition == {"T": level}


@pytest.mark.parametrize(("cell", "cause"), [("rt", "write the degrees"), ("60 K", "not a number")])
def test_temperatures_in_doubt_are_refused(bench, cell, cause):
    assert cause in bench.refusal(f"well,temperature,yield\nA1,{cell},40\n")

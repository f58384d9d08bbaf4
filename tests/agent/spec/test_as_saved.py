"""Campaign files and reagent lists as people save them."""

import unicodedata

import pandas as pd
import pytest

from platewise import Campaign
from platewise_agent.core.errors import InputError
from platewise_agent.loop.loading import load_spec
from platewise_agent.spec.prices import Prices

LISTED = '[factors.base]\nsubstances = "bases.csv"\n[targets.yield]\n'


def saved(folder, text, bases=None):
    (folder / "campaign.toml").write_text(text, encoding="utf-8")
    if bases:
        (folder / "bases.csv").write_text(bases, encoding="utf-8")
    return folder


def test_an_accent_in_two_characters_is_the_same_name(tmp_path):
    text = unicodedata.normalize("NFD", '[factors.base]\nlabels = ["Hünig", "é"]\n[targets.yield]')
    campaign = Campaign.open(saved(tmp_path, text))
    campaign.ingest(pd.DataFrame({"base": ["Hünig"], "yield": [5]}))
    assert campaign.spec.factors["base"].levels == ("Hünig", "é")


@pytest.mark.parametrize(
    "cells", [("$0.25", "$1,250.50"), ("0,25 €", "1.250,50 €"), ("CHF 0.25", "1250.5")]
)
def test_prices_may_carry_their_currency(tmp_path, cells):
    bases = "name;price\nDBU;{}\nEt3N;{}\n".format(*cells)
    spec = load_spec(saved(tmp_path, LISTED + "[cost]", bases))
    assert Prices(spec).by_factor == {"base": {"DBU": 0.25, "Et3N": 1250.5}}


def test_two_currencies_are_not_added_up(tmp_path):
    with pytest.raises(InputError, match="one currency"):
        load_spec(saved(tmp_path, LISTED + "[cost]", "name,price\nDBU,$1\nEt3N,€1\n"))


def test_a_missing_list_is_one_fault(tmp_path):
    with pytest.raises(InputError) as caught:
        load_spec(saved(tmp_path, LISTED))
    (fault,) = caught.value.faults
    assert "does not exist" in fault


def test_a_colour_code_in_a_name_does_not_reach_the_terminal(tmp_path):
    with pytest.raises(InputError) as caught:
        load_spec(saved(tmp_path, LISTED, "name,smiles\n\x1b[32mDBU,CN\n"))
    assert "\x1b" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "table", "cause"),
    [
        (LISTED, "name,smiles\n", "bases.csv: has a header and no rows"),
        (
            LISTED.replace("\n[", '\ndescriptors = "bases.csv"\n['),
            "name,pKa,homo\nDBU,13.5,(0.21)\nEt3N,10.8,-0.19 eV\n",
            "row 3, column 'homo': '-0.19 eV' is not a number",
        ),
        (
            '[factors.base]\nlabels = ["a", "b"]\n[targets.yield]\n[results]\nmap = "bases.csv"',
            "analysis well,reaction well\n",
            "names no reaction well",
        ),
    ],
)
def test_refusals_name_the_cause(tmp_path, text, table, cause):
    with pytest.raises(InputError, match=cause):
        load_spec(saved(tmp_path, text, table))


def test_capitals_quoted_numbers_and_pasted_spaces_read_as_the_clean_file(tmp_path):
    clean = (
        'plates = 3\n[plate]\nsize = 8\n[factors.t]\nvalues = [0.5, 60]\nper = "well"\n'
        '[factors.lot]\nlabels = ["0012", "7"]\n[[forbid]]\nlot = "0012"\nt = 60\n'
        '[targets.yield]\ngoal = "max"\nat_least = 80\n'
    )
    typed = clean.replace(" = ", "\u00a0=\u00a0").replace("max", "Max").replace("well", "WELL")
    for number in ("3\n", "8\n", "0.5", "80"):
        typed = typed.replace(number, f'"{number.strip()}"' + "\n" * number.endswith("\n"))
    assert load_spec(saved(tmp_path, typed)) == load_spec(saved(tmp_path, clean))

"""`demo`, `init` and `replay`, as a user runs them."""

import json
from itertools import product

import pandas as pd
import pytest

from platewise import Campaign
from platewise_agent.loop.boiling import boiling_warnings
from platewise_campaigns.examples import example_names
from tests.bench import cli


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def old(tmp_path):
    """A sparse sheet, with a title, a replicate, a blank and a bound."""
    grid = product(["XPhos", "SPhos", "dppf", "None"], ["B1", "B2", "B3"], [60, 80])
    rows = [f"{n};A{n};{a};{b};{t};{3 * n},5" for n, (a, b, t) in enumerate(grid) if n % 4]
    rows += ["30;B1;XPhos;B1;80;5,5", "31;B2;XPhos;B1;60;", "32;B3;XPhos;B3;60;<5"]
    text = "\n".join(["Screen of May", "", "Entry;Well;Ligand;Base;Temp (°C);Yield (%)", *rows])
    (tmp_path / "old.csv").write_text(text, encoding="cp1252")
    return "old.csv"


def test_the_demo_learns_and_leaves_an_ordinary_campaign():
    assert "simulated" in cli("demo", "--plates", 3)
    means = Campaign.open("platewise-demo").results().groupby("plate")["yield"].mean()
    assert list(means.index) == [1, 2, 3]
    assert means[3] > 1.5 * means[1]

    cli("demo", "--plates", 1)
    assert len(Campaign.open("platewise-demo").plates()) == 3
    cli("demo", "platewise-demo-2", "--plates", 1)
    again = Campaign.open("platewise-demo-2").results().groupby("plate")["yield"].mean()
    assert again.equals(means[:2])


@pytest.mark.parametrize("command", [["demo"], ["init"], ["init", "--from-table", "old.csv"]])
def test_a_users_campaign_is_never_overwritten(tmp_path, old, command):
    cli("init", "mine", "--example", "amide")
    before = {path: path.read_bytes() for path in (tmp_path / "mine").iterdir()}
    assert "new folder" in cli(command[0], "mine", *command[1:], fails=True)
    assert {path: path.read_bytes() for path in (tmp_path / "mine").iterdir()} == before


@pytest.mark.parametrize("name", example_names())
def test_every_example_fills_a_plate_and_boils_nothing(name):
    cli("init", "new", "--example", name)
    campaign = Campaign.open("new")
    assert len(campaign.propose().wells) == campaign.spec.plate.size
    assert name not in ("suzuki", "buchwald-hartwig", "amide") or campaign.spec.plate.size == 96
    assert not boiling_warnings(campaign.spec)


def test_a_dataset_can_be_a_campaigns_lab(dataset):
    screen = dataset("deoxyfluorination")
    cli("init", "new", "--example", "replay-deoxyfluorination")
    cli("run", "new", "--plates", 1)
    table = pd.DataFrame(screen.conditions).assign(**screen.values)
    assert len(Campaign.open("new").results().merge(table)) == 50


def test_a_campaign_is_drafted_from_old_results_and_repeats_none(old):
    assert "Imported 21" in cli("init", "new", "--from-table", old, "--target", "yield")
    campaign = Campaign.open("new")
    assert list(campaign.spec.factors) == ["Ligand", "Base", "Temp"]
    assert campaign.spec.factors["Ligand"].substances["None"].smiles == ""
    earlier = campaign.results()
    assert earlier["yield"].max() == 69.5 and len(earlier) == 21

    cli("ingest", "new", old)
    assert len(campaign.results()) == 21
    plate = campaign.propose().to_frame()
    assert len(plate) == 5  # the blank may be run again
    assert plate.merge(earlier.dropna(subset="yield"), on=["Ligand", "Base", "Temp"]).empty


def test_a_refused_table_leaves_no_folder(tmp_path):
    (tmp_path / "old.csv").write_text("ligand,yield\nA,0.5\nB,0.25\n", encoding="utf-8")
    assert "--unit" in cli("init", "new", "--from-table", "old.csv", fails=True)
    assert not (tmp_path / "new").exists()
    cli("init", "new", "--from-table", "old.csv", "--unit", "fraction")
    assert Campaign.open("new").results()["yield"].tolist() == [50, 25]


def test_a_small_table_is_replayed_until_it_runs_out(old):
    summary = json.loads(cli("replay", old, "--plate-size", 8, "--out", "out.csv", "--json"))
    assert [plate["wells"] for plate in summary["plates"]] == [8, 16, 19]
    assert (summary["hits"], summary["regret"], summary["best"]) == (1, 0, 69.5)
    wells = pd.read_csv("out.csv", keep_default_na=False).set_index(["Ligand", "Base", "Temp"])
    assert wells.index.is_unique and wells["plate"].is_monotonic_increasing
    assert wells.loc[("XPhos", "B1", 80), "yield"] == 4.5  # the mean of two


def test_a_replay_sees_no_result_before_it_asks_for_it(tmp_path):
    table = pd.DataFrame(product("ABCDEFGH", "PQRSTU"), columns=["ligand", "base"])
    table["yield"] = [(37 * n) % 101 for n in range(48)]

    def wells():
        table.to_csv("table.csv", index=False)
        cli("replay", "table.csv", "--plates", 2, "--plate-size", 10, "--out", "out.csv")
        return pd.read_csv("out.csv")[["ligand", "base"]]

    chosen = wells()
    first = (chosen["ligand"] + chosen["base"])[:10]
    unseen = ~(table["ligand"] + table["base"]).isin(first)
    table.loc[unseen, "yield"] = 100 - table["yield"]
    assert wells().equals(chosen)


def test_replay_prints_hits_and_regret_and_credits_the_data(dataset):
    dataset("amide-coupling")
    output = cli("replay", "amide-coupling", "--plates", 1)
    assert all(word in output for word in ("Hits", "Regret", "Simulated", "Wang et al."))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["replay", "buchwald_hartwig"], "did you mean 'buchwald-hartwig'"),
        (["replay", "absent.csv"], "does not exist"),
        (["replay", "old.csv", "--target", "yeild"], "did you mean 'Yield"),
        (["replay", "old.csv", "--out", "old.csv"], "another name"),
        (["replay", "old.csv", "--out", "out.pdf"], ".csv"),
        (["init", "new", "--example", "suzki"], "did you mean 'suzuki'"),
        (["init", "new", "--target", "yield"], "--from-table"),
        (["init", "old.csv"], "is a file"),
        (["reagents", "unobtainium"], "SMILES"),
    ],
)
def test_mistakes_name_their_remedy(old, arguments, message):
    assert message in cli(*arguments, fails=True)


def test_the_catalogues_can_be_listed():
    assert json.loads(cli("reagents", "x-phos", "--json"))[0]["name"] == "XPhos"
    assert "Ahneman" in cli("datasets")


def test_replay_asks_for_the_unit_and_the_sheet(tmp_path):
    rows = pd.DataFrame({"ligand": list("ABCD"), "yield": [0.2, 0.9, 0.4, 0.1]})
    with pd.ExcelWriter(book := tmp_path / "old.xlsx") as writer:
        rows.to_excel(writer, sheet_name="first", index=False)
        rows.assign(**{"yield": [0.1, 0.2, 0.3, 0.5]}).to_excel(writer, sheet_name="b", index=False)
    asked = ["replay", book, "--plates", 1, "--plate-size", 2]
    assert "--sheet" in cli(*asked, fails=True)
    assert "--sheet" in cli("model", "fit", book, "--out", tmp_path / "model", fails=True)
    assert "--unit percent or --unit fraction" in cli(*asked, "--sheet", "b", fails=True)
    found = json.loads(cli(*asked, "--sheet", "b", "--unit", "percent", "--json"))
    assert found["table_best"] == 0.5

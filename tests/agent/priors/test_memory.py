"""A campaign starts from earlier experiments, and judges them by its own results."""

import json
import re
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from platewise import Campaign, PlatewiseError
from platewise_agent.loop.loading import parse_spec
from platewise_agent.loop.memory import cache as keeping
from platewise_agent.priors.memory import fitting
from platewise_agent.priors.memory.expectation import Recollection
from platewise_agent.space import Space
from tests.bench import cli, conditions, edit, start
from tests.earlier import (
    HALIDES,
    LIGANDS,
    campaign_file,
    new_campaign,
    old_campaign,
    old_wells,
    run,
    truth,
)

GOOD = 35  # a plate at random averages 13
TABLE = 'tables = "../old.csv"'


def found(campaign):
    return {source.name: source for source in campaign.check().memory}


def first_plate(campaign):
    return campaign.propose(preview=True).to_frame()


def with_table(tmp_path, frame, memory=TABLE, more=""):
    frame.to_csv(tmp_path / "old.csv", index=False)
    return new_campaign(tmp_path / "new", memory, more)


@pytest.mark.parametrize("way", ["forbidden", "retired"])
def test_imported_results_on_other_substrates_choose_the_first_plate(tmp_path, way):
    rule = '[[forbid]]\nhalide = ["tolyl", "anisyl"]' * (way == "forbidden")
    campaign = start(tmp_path, campaign_file(*HALIDES, more=rule))
    campaign.ingest(old_wells())
    if way == "retired":
        start(tmp_path, campaign_file("pyridyl"))
    wells = first_plate(campaign)
    assert set(wells["halide"]) == {"pyridyl"}
    assert truth(wells).mean() > GOOD


def test_another_campaign_chooses_the_first_plate_and_is_left_untouched(tmp_path):
    old_campaign(tmp_path / "old")

    def files():
        return {p: p.read_bytes() for p in (tmp_path / "old").rglob("*") if p.is_file()}

    before = files()
    campaign = new_campaign(tmp_path / "new", 'campaigns = ["../old"]')
    wells = campaign.propose().to_frame()
    cold = first_plate(start(tmp_path / "cold", campaign_file("pyridyl")))
    assert truth(wells).mean() > GOOD > 1.5 * truth(cold).mean()
    assert files() == before
    # The other campaign's numbers are named as its own, and are nowhere taken for ours.
    assert wells["yield_predicted"].isna().all()
    assert campaign.results()["yield"].isna().all() and not campaign.status().best
    reason = wells["reason"][truth(wells).argmax()]
    assert "Precedent: yield" in reason and "in old, with" in reason and "ligand PCy3" in reason


def test_a_table_with_other_names_factors_and_scale_is_matched_by_structure(tmp_path):
    wells = old_wells()
    table = pd.DataFrame(
        {
            "Aryl bromide SMILES": wells["halide"].map(lambda name: HALIDES[name][0]),
            "Phosphine": wells["ligand"].map({name: f"L-{n}" for n, name in enumerate(LIGANDS)}),
            "Phosphine SMILES": wells["ligand"].map(lambda name: LIGANDS[name][0]),
            "BASE": wells["base"].str.lower(),
            "Solvent": np.resize(["THF", "DMF"], len(wells)),
            "LCAP": 0.4 * wells["yield"],
        }
    )
    campaign = with_table(tmp_path, table)
    source = found(campaign)["old.csv"]
    assert source.factors["ligand"] == "Phosphine" and source.levels["ligand"] == 6
    assert (source.levels["base"], source.others) == (4, ["Solvent"])
    wells = first_plate(campaign)
    assert truth(wells).mean() > GOOD - 5
    assert "Precedent: LCAP" in wells["reason"][truth(wells).argmax()]
    assert "ligand (its Phosphine): has tried 6 of our 6" in cli("check", campaign.folder)


def test_one_name_for_two_structures_and_a_number_in_another_unit_are_not_matched(tmp_path):
    wells = old_wells().rename(columns={"equivalents": "equivalents (mL)"})
    smiles = {name: one for name, (one, _) in LIGANDS.items()} | {"PCy3": "CCCCP(CCCC)CCCC"}
    campaign = with_table(tmp_path, wells.assign(ligand_smiles=wells["ligand"].map(smiles)))
    edit(campaign.folder, "values =", 'unit = "eq"\nvalues =')
    source = found(campaign)["old.csv"]
    assert source.levels["ligand"] == 5
    assert "equivalents" not in source.factors and "it is in mL, not eq" in source.notes[0]


def test_status_shows_the_trust_that_each_source_has_earned(tmp_path):
    wrong = old_wells(seed=1)
    wrong.assign(**{"yield": 90 - wrong["yield"]}).to_csv(tmp_path / "wrong.csv", index=False)
    campaign = with_table(tmp_path, old_wells(), 'tables = ["../*.csv"]')
    wells = run(campaign, 3)
    memory = json.loads(cli("status", campaign.folder, "--json"))["outlook"]["memory"]
    trust = {one["source"]: one["trust"] for one in memory}
    assert trust["old.csv"] > 0.8 and trust["wrong.csv"] < 0.3
    assert not wells["reason"].str.contains("wrong.csv").any()
    assert "old.csv (70 wells): trust" in cli("status", campaign.folder)
    assert np.abs(wells["yield_predicted"] - wells["yield"]).mean() < 8
    assert "What matters" in campaign.report().read_text("utf-8")


def test_a_campaign_recovers_from_an_inverted_history(tmp_path):
    wells = old_wells()
    campaign = with_table(tmp_path, wells.assign(**{"yield": 90 - wells["yield"]}))
    run(campaign, 3)
    assert campaign.results()["yield"].max() == 80
    (standing,) = campaign.status().outlook.memory
    assert standing.trust < 0.2 and "contradict" in standing.text


def test_a_goal_of_less_remembers_the_low_results(tmp_path):
    wells = old_wells()
    campaign = with_table(tmp_path, wells.assign(**{"yield": 90 - wells["yield"]}))
    edit(campaign.folder, "[targets.yield]", '[targets.yield]\ngoal = "min"')
    assert truth(first_plate(campaign)).mean() > GOOD


def test_a_campaign_is_never_its_own_memory(tmp_path):
    campaign = new_campaign(tmp_path / "new", 'campaigns = ["../*"]')
    run(campaign, 2)
    shutil.copytree(tmp_path / "new", tmp_path / "copy")
    twin = start(tmp_path / "twin", campaign_file("pyridyl"))
    twin.ingest(campaign.results().drop(columns=["plate", "well"]).round(0))
    cli("export", campaign.folder, tmp_path / "old.csv")
    edit(campaign.folder, "[memory]", f"[memory]\n{TABLE}")
    sources = found(campaign)
    assert {name: x.wells for name, x in sources.items()} == dict.fromkeys(sources, 0)
    assert sources.keys() == {"new", "copy", "twin", "old.csv"}
    assert not campaign.history().memory
    assert "starts cold" in cli("check", campaign.folder)


def test_wells_that_are_known_already_count_once(tmp_path):
    old_campaign(tmp_path / "old")
    more = pd.concat([old_wells(), old_wells(["pyridyl"], 30)])
    campaign = with_table(tmp_path, more, f'campaigns = "../old"\n{TABLE}')
    campaign.ingest(old_wells(["pyridyl"], 30)[:10])
    assert {name: x.wells for name, x in found(campaign).items()} == {"old": 70, "old.csv": 20}


def test_simulated_results_never_inform_a_real_campaign(tmp_path):
    old_wells(count=144).to_csv(tmp_path / "all.csv", index=False)
    lab = '[lab]\nkind = "replay"\ntable = "../all.csv"'
    start(tmp_path / "old", campaign_file("tolyl", "anisyl", more=lab)).run(1)
    cli("export", tmp_path / "old", tmp_path / "old.csv")
    sources = found(new_campaign(tmp_path / "new", f'campaigns = "../old"\n{TABLE}'))
    assert len(sources) == 2
    assert all(not x.wells and "simulated" in x.notes[0] for x in sources.values())
    memory = '[memory]\ncampaigns = "../old"\ntables = "../all.csv"\n'
    sources = found(start(tmp_path / "replay", campaign_file("tolyl", "anisyl", more=memory + lab)))
    assert sources["old"].wells == 8 and "replays" in sources["all.csv"].notes[0]


def test_rejected_plates_are_not_remembered(tmp_path):
    old = old_campaign(tmp_path / "old")
    run(old)
    old.reject(1)
    assert found(new_campaign(tmp_path / "new", 'campaigns = "../old"'))["old"].wells == 70


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_a_shared_database_offers_every_other_campaign(tmp_path, kind, request):
    url = "sqlite:///../lab.db" if kind == "sqlite" else request.getfixturevalue("postgres_url")
    old_campaign(tmp_path / "old", f'name = "last week"\ndatabase = "{url}"')
    top = f'name = "this week"\ndatabase = "{url}"'
    campaign = new_campaign(tmp_path / "new", f'databases = "{url}"', top=top)
    assert run(campaign)["yield"].mean() > GOOD
    assert {name: x.wells for name, x in found(campaign).items()} == {
        "last week": 70,
        "this week": 0,
    }
    third = new_campaign(
        tmp_path / "third", 'campaigns = "../old"', top=top.replace("this", "next")
    )
    assert found(third)["old"].wells == 70


def test_a_source_is_fitted_once_and_again_when_it_changes(tmp_path, monkeypatch):
    campaign, fitted = with_table(tmp_path, old_wells()), []
    monkeypatch.setattr(keeping, "summarize", lambda *x: fitted.append(1) or fitting.summarize(*x))
    plate = first_plate(campaign)
    assert first_plate(Campaign.open(campaign.folder)).equals(plate) and len(fitted) == 1
    (kept,) = (campaign.folder / ".cache" / "memory").iterdir()
    kept.write_bytes(b"damaged")
    assert first_plate(campaign).equals(plate)
    old_wells()[::-1].to_csv(tmp_path / "old.csv", index=False)
    assert conditions(first_plate(campaign), ["ligand", "base"]) == conditions(
        plate, ["ligand", "base"]
    )
    old_wells().assign(**{"yield": lambda x: 90 - x["yield"]}).to_csv(tmp_path / "old.csv")
    assert truth(first_plate(campaign)).mean() < 10


def test_a_large_source_and_many_sources_are_all_learnt_from(tmp_path, monkeypatch):
    monkeypatch.setattr(keeping, "REGRESSORS", 30)
    for n in range(12):
        wells = old_wells(count=12, seed=n).assign(halide=f"H{n}")
        wells.to_csv(tmp_path / f"week-{n}.csv", index=False)
    campaign = new_campaign(tmp_path / "new", 'tables = "../week-*.csv"')
    memory = campaign.history().memory
    assert len(memory) == 6 and sum(summary.wells for summary in memory) == 144
    space, every = Space.of(campaign.spec), old_wells(["pyridyl"], 72)
    rows = space.encode(every.to_dict("records"))
    assert np.corrcoef(Recollection(memory[-1], space).mean(rows), every["yield"])[0, 1] > 0.85


def test_memory_finds_a_needle_among_sets_in_a_space_too_large_to_list(tmp_path):
    rng, names = np.random.default_rng(0), [f"L{n}" for n in range(12)]
    table = pd.DataFrame({f: rng.choice(names, 300) for f in ("ligand", "base", "solvent", "salt")})
    table["additives"] = [" + ".join(rng.choice(names, 2, replace=False)) for _ in range(300)]
    merit = (table[["ligand", "base", "solvent", "salt"]] == "L3").sum(axis=1)
    table["yield"] = 5 + 18 * (merit + table["additives"].str.contains("L3"))
    table.to_csv(tmp_path / "old.csv", index=False)
    text = "".join(f"[factors.{name}]\nlabels = {names}\n" for name in table.columns[:-1])
    text += f"choose = [0, 2]\n[targets.yield]\n[plate]\nsize = 6\n[memory]\n{TABLE}"
    wells = first_plate(start(tmp_path / "new", text))[table.columns[:-1]]
    assert wells.map(lambda level: "L3" in level).all(axis=1).any()


def test_the_rules_of_a_plate_hold_with_memory(tmp_path):
    campaign = with_table(tmp_path, old_wells())
    edit(campaign.folder, "size = 8", 'size = 8\nsame = ["base"]')
    assert set(first_plate(campaign)["base"]) == {"B2"}


def test_every_faulty_source_is_named_at_once_and_nothing_is_made(tmp_path):
    (tmp_path / "empty").mkdir()
    old_wells().drop(columns="yield").to_csv(tmp_path / "old.csv", index=False)
    memory = 'campaigns = ["../empty", "../x*"]\ndatabases = "sqlite:///../no.db"\n'
    campaign = new_campaign(tmp_path / "new", memory + 'tables = ["../old.csv", "gone.csv"]')
    message = cli("check", campaign.folder, fails=True)
    for fault in ("has no campaign.toml", "nothing fits", "no.db does", "`target`", "gone.csv"):
        assert fault in message
    with pytest.raises(PlatewiseError, match=r"memory.tables \(item 2\)"):
        campaign.propose()
    assert not (tmp_path / "no.db").exists() and not campaign.plates()
    assert "Get plate 1" in cli("status", campaign.folder)
    with pytest.raises(PlatewiseError, match="did you mean 'ligand'"):
        new_campaign(tmp_path / "new", 'tables = { file = "a", columns = { lignad = "L" } }')


def test_another_folder_cannot_send_the_password_to_its_own_server(tmp_path, monkeypatch, request):
    url = request.getfixturevalue("postgres_url")
    old_campaign(tmp_path / "old", f'name = "theirs"\ndatabase = "{url}"')
    monkeypatch.setenv("PLATEWISE_DATABASE_PASSWORD", "ours")
    with pytest.raises(PlatewiseError, match="a server that this file does not name"):
        found(new_campaign(tmp_path / "new", 'campaigns = "../old"'))


def test_a_gap_costs_a_well_only_in_a_factor_of_the_campaign(tmp_path):
    wells = old_wells().assign(time=np.resize([2, 4, np.nan, 8, 16], 70))
    wells.loc[:2, "equivalents"] = wells.loc[3:4, "yield"] = np.nan
    campaign = with_table(tmp_path, wells)
    assert found(campaign)["old.csv"].wells == 65
    assert truth(first_plate(campaign)).mean() > GOOD


def test_the_manual_has_valid_examples():
    text = (Path(__file__).parents[3] / "docs" / "memory.md").read_text("utf-8")
    first, *others = map(tomllib.loads, re.findall(r"```toml\n(.*?)```", text, re.S))
    for more in ({}, *others):
        assert parse_spec(first | more, Path()).memory


def test_another_campaign_is_read_in_its_present_names_unless_its_file_is_broken(tmp_path):
    old_campaign(tmp_path / "old")
    edit(tmp_path / "old", "labels = ['B1',", "renamed = { B1 = 'DBU' }\nlabels = ['DBU',")
    campaign = new_campaign(tmp_path / "new", 'campaigns = "../old"')
    edit(campaign.folder, "'B1'", "'DBU'")
    assert found(campaign)["old"].levels["base"] == 4
    edit(tmp_path / "old", "[plate]", "[plate")
    assert found(campaign)["old"].levels["base"] == 3


@pytest.mark.parametrize("memory", [TABLE, 'campaigns = "../old"'])
def test_a_source_may_keep_the_names_that_the_campaign_has_given_up(tmp_path, memory):
    wells = old_wells().rename(columns={"yield": "titre", "equivalents": "excess"})
    wells.to_csv(tmp_path / "old.csv", index=False)
    text = campaign_file(*HALIDES).replace("yield", "titre").replace("equivalents", "excess")
    start(tmp_path / "old", text).ingest(wells)
    campaign = new_campaign(tmp_path / "new", memory)
    edit(campaign.folder, "labels = ['B1',", "renamed = { B1 = 'DBU' }\nlabels = ['DBU',")
    edit(campaign.folder, "[factors.equivalents]", "[factors.equivalents]\nwas = 'excess'")
    edit(campaign.folder, "[targets.yield]", "[targets.yield]\nwas = 'titre'")
    (source,) = found(campaign).values()
    assert (source.wells, source.levels["base"], source.levels["equivalents"]) == (70, 4, 3)


def test_a_word_among_numbers_costs_only_its_own_wells(tmp_path):
    wells = old_wells().astype({"equivalents": object})
    wells.loc[:1, "equivalents"] = "excess"
    campaign = with_table(tmp_path, wells)
    source = found(campaign)["old.csv"]
    assert (source.wells, source.levels["equivalents"]) == (68, 3)
    assert first_plate(campaign)["equivalents"].mean() > 2
    wells.rename(columns={"equivalents": "equivalents (mL)"}).to_csv(tmp_path / "old.csv")
    edit(campaign.folder, "values =", 'unit = "eq"\nvalues =')
    assert "it is in mL, not eq" in found(campaign)["old.csv"].notes[0]


def test_labels_that_are_numbers_are_matched(tmp_path):
    wells = old_wells()
    campaign = with_table(tmp_path, wells.assign(base=wells["base"].str[1]))
    edit(campaign.folder, "['B1', 'B2', 'B3', 'B4']", "['1', '2', '3', '4']")
    assert found(campaign)["old.csv"].levels["base"] == 4
    assert first_plate(campaign)["base"].mode()[0] == "2"


def test_a_table_in_doubt_is_refused_with_the_key_that_settles_it(tmp_path):
    wells = old_wells()
    wells.assign(**{"yield": wells["yield"] / 100}).to_csv(tmp_path / "small.csv", index=False)
    wells.assign(**{"yield": [*wells["yield"][1:], "n.d."]}).to_csv(tmp_path / "nd.csv")
    with pd.ExcelWriter(tmp_path / "two.xlsx") as book:
        wells[:30].to_excel(book, sheet_name="May")
        wells[30:].to_excel(book, sheet_name="June")
    stray = '{ file = "../old.csv", columns = { base = "yield" } }'
    memory = f'tables = ["../small.csv", "../nd.csv", "../two.xlsx", {stray}]'
    message = cli("check", with_table(tmp_path, wells, memory).folder, fails=True)
    for key in ('`unit = "fraction"`', '`nd = "zero"`', '`sheet = "May"`', "`columns`"):
        assert key in message
    assert " --" not in message and "[results]" not in message

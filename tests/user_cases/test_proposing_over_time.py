"""What users of other optimizers ran into as one plate followed another."""

import itertools

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from typer.testing import CliRunner

from platewise import Campaign, SpaceExhaustedError
from platewise.cli import app
from tests.bench import SMALL, cli, conditions, edit, learnt, run_plate, sheet, start


def labels(factors, levels, size):
    """A campaign file, and its factors' names."""
    names = [f"factor{i}" for i in range(factors)]
    tables = [f"[factors.{name}]\nlabels = {[f'L{i}' for i in range(levels)]}" for name in names]
    return "\n".join([f"[plate]\nsize = {size}", *tables, "[targets.yield]"]), names


def table(rows, names, yields):
    return pd.DataFrame([[f"L{i}" for i in row] for row in rows], columns=names).assign(
        **{"yield": yields}
    )


def test_a_plate_from_a_file_and_one_command(tmp_path):
    text, names = labels(6, 6, 24)
    start(tmp_path, text)
    known = table([[i] * 6 for i in range(5)], names, [5, 40, 12, 0, 63])
    known.to_excel(tmp_path / "old.xlsx", index=False)
    assert "46,656" in cli("check", tmp_path)
    cli("ingest", tmp_path, tmp_path / "old.xlsx")
    cli("propose", tmp_path)
    plate = pd.read_csv(tmp_path / "plates" / "plate-001.csv")
    assert len(conditions(plate, names) - conditions(known, names)) == 24
    assert plate.yield_predicted.notna().all()


def test_proposing_shows_progress_apart_from_its_output(tmp_path):
    run_plate(start(tmp_path))
    result = CliRunner().invoke(app, ["propose", str(tmp_path)])
    assert "Choosing plate 2" in result.stderr
    assert "Choosing" not in result.stdout


def test_five_plates_in_a_row_repeat_nothing(tmp_path):
    campaign = start(tmp_path)
    plates = [run_plate(campaign) for _ in range(5)]
    assert len(set().union(*map(conditions, plates))) == 40


def test_imported_results_are_not_proposed_after_a_restart(tmp_path):
    text, names = labels(4, 4, 50)
    rows = list(itertools.product(range(4), repeat=4))[:200]
    known = table(rows, names, [7.0 * sum(row) for row in rows])
    assert start(tmp_path, text).ingest(known).imported == 200
    plate = Campaign.open(tmp_path).propose()
    assert len(conditions(plate, names) - conditions(known, names)) == 50


def test_a_short_plate_says_why_and_the_end_is_clean(tmp_path):
    campaign = start(tmp_path, SMALL.replace("size = 8", "size = 50").replace(", 100]", "]"))
    said = cli("propose", tmp_path)
    plate = campaign.plate(1)
    assert len(plate.wells) == 30
    assert "30" in plate.note
    assert plate.note in said
    campaign.ingest(plate.to_frame()[["well"]].assign(**{"yield": range(30)}))
    assert "Every allowed condition" in cli("status", tmp_path)
    assert "Finished" in cli("run", tmp_path)
    with pytest.raises(SpaceExhaustedError):
        campaign.propose()
    assert len(campaign.plates()) == 1


def test_replicates_count_by_their_mean(tmp_path):
    text, names = labels(2, 4, 4)
    rows = [(0, 0)] * 3 + [(1, 1), (2, 2), (3, 3), (0, 1)]

    def campaign(folder, triplicate):
        started = start(tmp_path / folder, text)
        started.ingest(table(rows, names, [*triplicate, 85, 10, 20, 60]))
        return started

    noisy, steady = campaign("noisy", [70, 74, 90]), campaign("steady", [77.9, 78, 78.1])
    winner, second = noisy.status().best[:2]
    assert (winner.values, winner.confirmed) == ((85,), False)
    assert (second.values, second.mean, second.confirmed) == ((70, 74, 90), {"yield": 78}, True)
    wide, narrow = (c.predict(table(rows[:1], names, 0)).iloc[0] for c in (noisy, steady))
    assert wide.yield_high - wide.yield_low > narrow.yield_high - narrow.yield_low


def test_a_withdrawn_result_leaves_the_model_but_not_the_history(tmp_path):
    campaign = start(tmp_path)
    asked = run_plate(campaign, [98, *range(10, 17)]).to_frame()[:1]
    assert campaign.predict(asked).yield_predicted[0] > 40
    cli("retract", tmp_path, "A1", "--plate", 1, "--note", "misintegrated")
    assert campaign.predict(asked).yield_predicted[0] < 20
    assert campaign.status().best[0].values == (16,)
    history = [(entry.action, entry.detail, entry.note) for entry in campaign.log(1, "A1")]
    assert history == [("recorded", "yield 98", ""), ("retracted", "yield 98", "misintegrated")]


def test_pending_plates_do_not_overlap_and_cancelling_frees_them(tmp_path):
    start(tmp_path, SMALL.replace("size = 8", "size = 24"))
    first, second = (Campaign.open(tmp_path).propose() for _ in range(2))
    assert len(conditions(first) | conditions(second)) == 45
    cli("cancel", tmp_path, "--plate", 1)
    assert not (tmp_path / "plates" / "plate-001.csv").exists()
    assert conditions(Campaign.open(tmp_path).propose()) == conditions(first)


def test_a_ligand_is_added_and_another_retired(tmp_path):
    campaign = start(tmp_path)
    run_plate(campaign), run_plate(campaign)
    before = campaign.results()
    edit(tmp_path, 'PMe3 = "CP(C)C"', 'PBu3 = "CCCCP(CCCC)CCCC"')
    ligands = set(campaign.propose().to_frame().ligand)
    assert "PBu3" in ligands
    assert "PMe3" not in ligands
    assert_frame_equal(campaign.results()[:16], before)
    assert len(learnt(campaign)) == 16


def test_results_outside_a_narrowed_range_still_teach(tmp_path):
    campaign = start(tmp_path)
    levels = itertools.product(["PMe3", "PEt3", "PPh3"], ["DBU", "K3PO4", "None"])
    hot = pd.DataFrame(levels, columns=["ligand", "base"]).assign(temperature=100)
    campaign.ingest(hot.assign(**{"yield": [90 if base == "DBU" else 5 for base in hot.base]}))
    edit(tmp_path, "[60, 80, 100]", "[80]")
    assert set(campaign.propose().to_frame().temperature) == {80}
    expected = campaign.predict(hot.assign(temperature=80)).groupby("base").yield_predicted.mean()
    assert expected["DBU"] > expected["K3PO4"] + 20
    assert not campaign.status().best[0].offered


def test_previews_agree_and_store_nothing(tmp_path):
    campaign = start(tmp_path)
    run_plate(campaign)

    def files():
        return {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}

    before = files()
    assert cli("propose", tmp_path, "--preview") == cli("propose", tmp_path, "--preview")
    preview = campaign.propose(preview=True)
    assert files() == before
    assert_frame_equal(campaign.propose().to_frame(), preview.to_frame())


def test_each_well_has_an_estimate_in_real_units_and_a_reason(tmp_path):
    campaign = start(tmp_path)
    run_plate(campaign, range(50, 66, 2))
    campaign.propose()
    wells = Campaign.open(tmp_path).plate(2).to_frame()
    assert (wells.yield_low < wells.yield_predicted).all()
    assert (wells.yield_predicted < wells.yield_high).all()
    assert wells.yield_predicted.between(45, 70).all()
    assert wells.reason.str.contains("%").all()


def test_a_plateau_gets_plain_advice_to_stop(tmp_path):
    text, names = labels(3, 5, 30)
    campaign = start(tmp_path, text)
    for _ in range(3):
        plate = campaign.propose()
        yields = 20 + 60 * (plate.to_frame()[names[0]] == "L0")
        campaign.ingest(sheet(plate, yields), plate=plate.number)
    assert "unlikely to pay" in cli("status", tmp_path)


def test_a_plate_of_zeros_leads_to_wide_exploration(tmp_path):
    text, names = labels(4, 6, 24)
    campaign = start(tmp_path, text)
    run_plate(campaign, [0] * 24)
    assert campaign.status().outlook.worthwhile
    assert "explores" in cli("status", tmp_path)
    assert campaign.propose().to_frame()[names].nunique().min() >= 5

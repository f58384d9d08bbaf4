"""Faults that users of other optimizers met when entering results."""

import math

import pandas as pd
import pytest

from platewise import Campaign, PlatewiseError

FACTORS = """
[plate]
size = 4

[factors.ligand]
labels = ["XPhos", "None", "0012"]

[factors.equivalents]
values = [0.1, 0.3]

[factors.temperature]
values = [60]
unit = "°C"
"""


def start(folder, targets="[targets.yield]"):
    (folder / "campaign.toml").write_text(FACTORS + targets, encoding="utf-8")
    return Campaign.open(folder)


def saved(folder, text, name="results.csv"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def trained_on(campaign):
    return [(o.condition, o.target, o.value) for o in campaign.history().observations]


def test_three_spellings_of_a_number_are_one_level(tmp_path):
    campaign = start(tmp_path)
    rows = 'XPhos,0.3,60,10\nNone,"0.30",60,20\n0012,0.30000000000000004,60,30\n'
    campaign.ingest(saved(tmp_path, f"ligand,equivalents,temperature,yield\n{rows}"))
    assert set(campaign.results()["equivalents"]) == {0.3}
    assert list(campaign.results()["ligand"]) == ["XPhos", "None", "0012"]
    assert list(campaign.propose().to_frame()["equivalents"]) == [0.1] * 3


def test_a_logged_temperature_is_kept_and_a_slip_refused(tmp_path):
    campaign = start(tmp_path)
    first, second, *_ = (well.name for well in campaign.propose().wells)
    text = f"well,Temperature (°C),yield\n{first},61.2,40\n{second},{{}},50\n"
    with pytest.raises(PlatewiseError, match=r"row 3, column 'Temperature \(°C\)': 600"):
        campaign.ingest(saved(tmp_path, text.format(600)))
    assert not trained_on(campaign)
    campaign.ingest(saved(tmp_path, text.format(60)))
    row = campaign.results().iloc[0]
    assert (row["temperature"], row["temperature_actual"], row["yield"]) == (60, 61.2, 40)


def test_only_a_true_zero_trains(tmp_path):
    campaign = start(tmp_path)
    clogged, blank, zero, good = campaign.propose().wells
    rows = f"{clogged.name},#N/A\n{blank.name},\n{zero.name},0\n{good.name},55\n"
    campaign.ingest(saved(tmp_path, f"well,yield\n{rows}"))
    assert trained_on(campaign) == [(zero.condition, "yield", 0), (good.condition, "yield", 55)]
    assert [math.isnan(x) for x in campaign.results()["yield"]] == [True, True, False, False]
    again = [well.condition for well in campaign.propose().wells]
    assert clogged.condition in again
    assert blank.condition in again
    assert zero.condition not in again


def test_ee_joins_the_well_a_day_later(tmp_path):
    campaign = start(tmp_path, "[targets.yield]\n[targets.ee]")
    sheet = pd.DataFrame({"well": campaign.propose().to_frame()["well"], "yield": [10, 20, 30, 40]})
    campaign.ingest(saved(tmp_path, sheet.assign(ee="").to_csv(index=False)))
    assert [(target, x) for _, target, x in trained_on(campaign)] == [
        ("yield", x) for x in (10, 20, 30, 40)
    ]
    later = sheet[["well"]].assign(**{"ee (%)": [-5, 50, 90, 99]})
    campaign.ingest(saved(tmp_path, later.to_csv(index=False), "chiral.csv"))
    results = campaign.results()
    assert results[["yield", "ee"]].to_numpy().tolist() == [[10, -5], [20, 50], [30, 90], [40, 99]]

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

from platewise import PlatewiseError
from tests.bench import cli, start

FILE = """
[plate]
size = 24
{}
[factors.ligand]
labels = ["L1", "L2"]
[factors.temperature]
range = [40, 100]
step = 10
unit = "°C"
{}
[factors.loading]
range = [1, 5]
step = 1
unit = "mol%"
[factors.base]
range = [1, 3]
step = 0.5
[targets.yield]
{}
"""
CENTRE = {"ligand": "L1", "temperature": 80.0, "loading": 3.0, "base": 2.0}
VARY = {"temperature": 4, "loading": 0.5, "base": 0.2}


def with_a_hit(folder, plate="", per="", target="at_least = 75", top=""):
    campaign = start(folder, FILE.format(plate, per, target), top)
    campaign.ingest(pd.DataFrame([{**CENTRE, "yield": 80}]))
    return campaign


def measure(campaign, plates, slope=16):
    rng = np.random.default_rng(0)
    for plate in plates:
        frame = plate.to_frame()
        values = 80 + slope * (frame.loading - 3) + rng.normal(0, 1, len(frame))
        campaign.ingest(frame[["well"]].assign(**{"yield": values}), plate=plate.number)


def test_each_temperature_gets_its_own_plate_and_the_centre_is_repeated(tmp_path):
    frames = [p.to_frame() for p in with_a_hit(tmp_path).robustness("earlier-1", None, VARY)]
    assert [{*frame.temperature} for frame in frames] == [{80}, {76}, {84}]
    wells = pd.concat(frames)
    assert sum(row == CENTRE for row in wells[list(CENTRE)].to_dict("records")) == 4
    assert ({*wells.loading}, {*wells.base}) == ({2.5, 3, 3.5}, {1.8, 2, 2.2})
    assert np.abs(wells[list(VARY)].corr() - np.eye(3)).to_numpy().max() < 1e-9


def test_a_study_can_be_of_the_recommended_condition(tmp_path):
    campaign = with_a_hit(tmp_path)
    campaign.ingest(pd.DataFrame([{**CENTRE, "loading": 1.0, "yield": 10}]))
    first, *_ = campaign.robustness("recommended", None, VARY)
    assert first.note.startswith("Robustness of earlier-1 ")


def test_blocks_hold_the_temperatures_on_one_plate(tmp_path):
    blocks = 'format = 96\nblocks = ["A1:H4", "A5:H8", "A9:H12"]'
    campaign = with_a_hit(tmp_path, blocks, 'per = "block"')
    (frame,) = (plate.to_frame() for plate in campaign.robustness("earlier-1", None, VARY))
    by_block = frame.groupby((frame.well.str[1:].astype(int) - 1) // 4).temperature
    assert by_block.nunique().tolist() == [1, 1, 1]


def test_the_chance_the_window_and_the_tightest_setting(tmp_path):
    campaign = with_a_hit(tmp_path)
    first, *others = campaign.robustness("earlier-1", None, VARY)
    measure(campaign, [first])
    (early,) = campaign.studies()
    assert early.chance is None and "too few results" in early.advice
    measure(campaign, others)
    (study,) = campaign.studies()
    true = ndtr(5 + 8 * np.linspace(-1, 1, 201)).mean()
    assert study.chance.predicted == pytest.approx(true, abs=0.06)
    assert study.tightest == "loading" and "ot robust" in study.advice
    assert 2.75 <= study.window["loading"][0] <= 3 and study.window["loading"][1] == 3.5
    assert study.window["temperature"][1] - study.window["temperature"][0] >= 6
    found = campaign.recommend()
    assert found.recommended.condition == CENTRE and found.robustness == study
    assert json.loads(cli("robustness", tmp_path, "--json"))[0]["tightest"] == "loading"
    assert "Operating window: temperature 7" in cli("robustness", tmp_path)


def test_a_flat_response_is_robust_and_blames_no_setting(tmp_path):
    campaign = with_a_hit(tmp_path, per='per = "well"')
    measure(campaign, campaign.robustness("earlier-1", None, VARY), slope=0)
    (study,) = campaign.studies()
    assert study.chance.predicted > 0.95 and study.tightest is None


def test_a_corner_that_falls_off_a_cliff_counts_though_it_is_doubted(tmp_path):
    campaign = with_a_hit(tmp_path, per='per = "well"')
    (plate,) = campaign.robustness("earlier-1", None, VARY)
    measure(campaign, [plate], slope=0)
    campaign.correct(plate.to_frame().sort_values(list(VARY)).well.iloc[0], 0, plate=1)
    (study,) = campaign.studies()
    assert study.results == len(plate.wells) and study.chance.predicted < 0.9


@pytest.mark.parametrize(
    ("vary", "fault"),
    [
        ("ligand=1", "not a numeric factor"),
        ("loadng=1", "did you mean 'loading'"),
        ("loading=3", "leaves none"),
        ("loading=0", "no amount"),
        ("loading=nan", "no amount"),
        ("temperature=5 K", "no amount"),
        ("loading", "FACTOR=AMOUNT"),
        ("temperature=±5 °C", "takes 3 plates"),
        ("base=10%", r"ruled out by require (item 1)"),
    ],
)
def test_a_study_that_cannot_be_run_stores_nothing(tmp_path, vary, fault):
    campaign = with_a_hit(tmp_path, target='[[require]]\nrule = "base >= 2"', top="plates = 2")
    assert fault in cli("robustness", tmp_path, "earlier-1", "--vary", vary, fails=True)
    assert not campaign.plates()
    with pytest.raises(PlatewiseError, match="vary 1 to 6"):
        campaign.robustness("earlier-1", None, {})

"""Every sentence is true of the numbers beside it."""

import re
from itertools import product

import pandas as pd
import pytest

from platewise_agent.analysis.findings import find
from platewise_agent.analysis.support import support
from tests.bench import cli, start
from tests.imperfect import YIELD, begin, measure, number, predicted, reading, report_text, truth

IMPURITY = '[targets.impurity]\ngoal = "min"\nunit = "%"\n'
EVERY = pd.DataFrame(
    [(f"L{a}", f"B{b}", f"S{c}") for a, b, c in product(range(8), range(6), range(5))],
    columns=["ligand", "base", "solvent"],
)


def test_a_factor_that_was_not_varied_gets_no_verdict(tmp_path):
    campaign = begin(
        tmp_path, "[factors.temperature]\nvalues = [55, 75, 95]\nunit = '°C'\n" + YIELD
    )
    wells = measure(campaign)
    text = report_text(campaign)
    assert "Not varied yet: temperature. Every result is at 75 °C" in text
    assert not re.search("effect of [^.]*temperature", text)
    assert "temperature" not in {e.name for e in find(campaign.state()).targets["yield"].effects}
    asked = support(campaign.state(), {**wells.loc[0, EVERY.columns], "temperature": 95.0})
    assert asked.far and asked.cautions[0].startswith("Not varied yet")


def test_factors_that_always_changed_together_get_no_verdict(tmp_path):
    campaign = begin(tmp_path)
    wells = EVERY[number(EVERY.solvent) == number(EVERY.base) // 2]
    campaign.ingest(wells.assign(**{"yield": truth(wells)}))
    assert "The effects of base and solvent cannot be told apart" in report_text(campaign)
    assert [effect.name for effect in find(campaign.state()).targets["yield"].effects] == ["ligand"]


def test_a_well_said_to_beat_every_trade_off_is_predicted_to(tmp_path):
    campaign, claimed = begin(tmp_path, YIELD + IMPURITY), 0
    targets = {"yield": truth, "impurity": lambda w: 0.2 + number(w.ligand) + number(w.solvent)}
    measure(campaign, **targets)
    for _ in range(3):
        seen, wells = campaign.results(), measure(campaign, **targets)
        for well in wells[wells.reason.str.contains("every trade-off")].itertuples():
            better = seen["yield"] > well.yield_predicted + 0.01
            assert not (better & (seen.impurity < well.impurity_predicted - 0.01)).any()
            claimed += 1
    assert claimed


def test_the_headline_is_the_best_expected_and_the_luckiest_well_stands_beside_it(tmp_path):
    campaign = begin(tmp_path)
    wells = EVERY.sample(120, random_state=0)
    yields = truth(wells) + [4, -4] * 60
    lucky = (truth(wells) - 72).abs().idxmin()
    campaign.ingest(wells.assign(**{"yield": yields.mask(wells.index == lucky, 97.0)}))
    found, status = find(campaign.state()), campaign.status()
    assert found.best_measured.values == status.best[0].values == (97,)
    best = wells.loc[predicted(campaign, wells).set_axis(wells.index).idxmax()].to_dict()
    assert found.best[0][0].condition == status.outlook.best.conditions == best
    assert truth(pd.DataFrame([best]))[0] > 84
    assert "The best measured is yield 97%" in report_text(campaign)
    assert "Best expected" in cli("status", tmp_path)


def test_the_most_promising_conditions_have_the_highest_estimates(tmp_path):
    campaign = begin(tmp_path)
    wells = measure(campaign)
    untried = EVERY.merge(wells, how="left", indicator=True).query("_merge == 'left_only'")
    shown = [estimates["yield"].predicted for _, estimates in find(campaign.state()).promising]
    assert shown == pytest.approx(predicted(campaign, untried).nlargest(3).tolist())


@pytest.mark.parametrize("nothing", [0.0, "<5"])
def test_a_bound_far_below_its_prediction_is_doubted_as_a_zero_is(tmp_path, nothing):
    campaign = begin(tmp_path)
    measure(campaign)
    measure(campaign, reading(nothing, "B2"))
    assert [(doubt.area, doubt.kind) for doubt in campaign.doubts()] == [("B2", "low")]
    assert "Plate 2 B2 is doubted" in report_text(campaign)


def test_a_plate_that_is_far_from_its_predictions_is_said_to_be(tmp_path):
    campaign = begin(tmp_path)
    measure(campaign, lambda _, yields: yields / 2)
    measure(campaign)
    text = report_text(campaign)
    assert "Plate 2 as a whole is far from its predictions: 0% of its 24 results" in text
    assert "well is far from its prediction" not in text


def test_digits_follow_the_scale_of_the_target(tmp_path):
    campaign = begin(tmp_path, IMPURITY)
    measure(campaign, impurity=lambda wells: 0.04 * 1.5 ** number(wells.ligand))
    text = report_text(campaign)
    assert "impurity 0.04%" in cli("status", tmp_path) and "0.04%" in text
    assert not re.search(r"(?<![\d.])0\.0%|Expected impurity 0%", text)


def test_far_outside_the_data_there_is_no_number_and_a_forbidden_condition_is_named(tmp_path):
    text = """factors.loading = { values = [1, 2, 5], unit = "mol%" }
    factors.temperature = { values = [60, 80], unit = "°C" }
    factors.solvent.labels = ["THF", "DMF"]
    forbid = [{ solvent = ["THF"], temperature = { above = 65 } }]
    targets.yield = {}"""
    campaign = start(tmp_path, text)
    run = {"loading": [1, 2, 5], "temperature": [60, 80, 60], "solvent": ["DMF", "DMF", "THF"]}
    campaign.ingest(pd.DataFrame({**run, "yield": [70, 80, 85]}))

    def asked(**levels):
        usual = {"loading": 2.0, "temperature": 80.0, "solvent": "DMF"}
        return support(campaign.state(), usual | levels)

    assert (asked().far, asked().cautions) == (False, [])
    assert asked(loading=0.0).far and not asked(temperature=90.0).far
    assert "just outside" in asked(temperature=90.0).cautions[0]
    assert "forbids solvent THF and temperature 80 °C" in asked(solvent="THF").cautions[0]

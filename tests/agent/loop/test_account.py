"""Properties of the account of doubts, and the doubts that an instrument leaves."""

import numpy as np
import pytest

from platewise_agent.domain.gauge import Gauge
from platewise_agent.loop.state import Snapshot
from platewise_agent.spec import TargetSpec
from platewise_agent.surrogates.scale import Scale
from tests.imperfect import begin, measure, reading

TARGETS = [
    ({"unit": "%"}, (0, 100)),
    ({"unit": "%", "goal": "min"}, (0.01, 12)),
    ({"unit": "%", "bounds": (-100, 100)}, (-60, 99.9)),
    ({"unit": "ppm", "goal": "min"}, (2, 4000)),
    ({"unit": "g/L"}, (0, 30)),
    ({"goal": "min"}, (-5, 5)),
]


@pytest.mark.parametrize(("target", "ends"), TARGETS)
def test_scales_keep_order_go_both_ways_and_stay_possible(target, ends):
    target, values = TargetSpec(**target), np.sort(np.random.default_rng(0).uniform(*ends, 30))
    scale, gauge = Scale.of(target, values), Gauge.of(target, values.tolist())
    assert scale.backward(scale.forward(values)) == pytest.approx(values)
    assert (np.diff(scale.forward(values)) > 0).all()
    assert (target.sign * np.diff([gauge.steps(value) for value in values]) > 0).all()
    assert (scale.backward(np.array([-50.0])) >= 0) == (ends[0] >= 0)


@pytest.mark.parametrize(
    ("target", "worse", "better"),
    [(0, 50, 60), (1, 1.0, 0.5), (1, 60, 50), (2, 40, 50), (2, 90, 95.2), (3, 2000, 1000)],
)
def test_a_step_is_ten_points_or_half_of_what_is_left(target, worse, better):
    gauge = Gauge.of(TargetSpec(**TARGETS[target][0]), [0.01, better, worse])
    assert gauge.steps(better) - gauge.steps(worse) == pytest.approx(1, abs=0.05)


def test_an_energy_that_has_been_positive_so_far_may_go_below_zero():
    scale = Scale.of(TargetSpec(unit="kJ/mol", goal="min"), np.array([1.0, 4.0, 9.0]))
    assert scale.backward(np.array([-3.0])) < 0


@pytest.mark.parametrize("seed", range(3))
def test_whatever_is_read_no_well_has_two_doubts_and_the_best_reading_is_listed(tmp_path, seed):
    campaign, rng = begin(tmp_path, seed=seed), np.random.default_rng(seed)
    campaign.refits = False
    for _ in range(4):
        value = [0.0, np.nan, "<5", 115.0, ">95"][rng.integers(5)]
        measure(campaign, reading(value, rng.choice([".2", "C.", "B[14]", "[AB]."])))
        wells = [(doubt.plate, well) for doubt in campaign.doubts() for well in doubt.wells]
        assert len(wells) == len(set(wells))
        settled = {(d.plate, well) for d in campaign.doubts() if d.settled for well in d.wells}
        results = campaign.results()
        standing = results[
            [key not in settled for key in zip(results.plate, results.well, strict=True)]
        ]
        listed = [value for one in campaign.status(100).best for value in one.values]
        assert standing["yield"].max() in listed


def test_an_instruments_doubt_sets_a_low_aside_and_leaves_a_hit_listed(tmp_path):
    campaign = begin(tmp_path)
    measure(
        campaign,
        lambda wells, yields: reading(92.0, "A2")(wells, reading(3.0, "A1")(wells, yields)),
    )
    state = Snapshot(campaign.spec, campaign.state().ledger)
    for well in state.on_plate[1][:2]:
        well.values = {"yield": well.values["yield"]._replace(doubt="The standard is weak.")}
    low, high = state.account.doubts
    assert (low.area, low.kind, high.area, high.kind) == ("A1", "low", "A2", "high")
    assert high.text == "Plate 1 A2 is unconfirmed: the standard is weak."
    assert len(state.trusted) == 23 and len(state.account.repeats) == 2

import pandas as pd
import pytest

from platewise_agent.core.errors import InputError
from tests.bench import cli, start

TITRATION = """
[plate]
size = 6

[factors.base]
range = [0, 4]
step = 0.05

[factors.acid]
range = [0, 2]
"""
WINDOW = "[targets.pH]\nat_least = 6.5\nat_most = 7.5\nbounds = [0, 14]\n"


def measure(campaign, **targets):
    frame = (plate := campaign.propose()).to_frame()
    results = pd.DataFrame({"well": frame.well} | {n: f(frame) for n, f in targets.items()})
    campaign.ingest(results, plate=plate.number)
    return frame


def acidity(frame):
    return 4 + 2.4 * frame.base - 1.5 * frame.acid


def test_a_window_draws_wells_into_it_from_both_sides(tmp_path):
    campaign = start(tmp_path, TITRATION + WINDOW)
    target = campaign.spec.targets["pH"]
    assert [target.met_by(x) for x in (5, 6.5, 7, 7.5, 9)] == [False, True, True, True, False]
    *_, last = (measure(campaign, pH=acidity) for _ in range(3))
    assert acidity(last).between(6.5, 7.5).sum() >= 4  # of 6, where chance finds one
    assert abs(campaign.status().best[0].mean["pH"] - 7) < 0.2
    report = campaign.report().read_text(encoding="utf-8")
    assert "between 6.5 and 7.5" in report and "best on average" not in report


def test_a_window_limits_another_goal(tmp_path):
    campaign = start(tmp_path, f"{TITRATION}{WINDOW}[targets.yield]\n")
    for _ in range(4):
        measure(campaign, pH=acidity, **{"yield": lambda frame: 20 * frame.base})
    best = campaign.status().best[0].mean
    assert 6.5 <= best["pH"] <= 7.5
    assert best["yield"] >= 45  # 54 is the most that the window allows


def test_a_recorded_target_is_predicted_and_steers_nothing(tmp_path):
    recorded = '[targets.halide]\ngoal = "none"\nunit = "%"\n'
    plain = start(tmp_path / "plain", f"{TITRATION}[targets.yield]\n")
    both = start(tmp_path / "both", f"{TITRATION}{recorded}[targets.yield]\n")
    rising = {"yield": lambda frame: 20 * frame.base}
    for _ in range(2):
        expected = measure(plain, **rising)
        found = measure(both, halide=lambda frame: 90 - 20 * frame.base, **rising)
    assert found[["base", "acid"]].equals(expected[["base", "acid"]])
    assert found.halide_predicted.notna().all()
    assert not both.status().front
    assert "halide" in cli("status", both.folder)
    assert "halide" in both.report().read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("target", "fault"),
    [
        ("at_least = 8\nat_most = 6", "no value is within"),
        ('goal = "max"\nat_least = 6\nat_most = 8', "has no goal"),
        ("at_least = 6\nat_most = 18\nbounds = [0, 14]", "outside the bounds"),
        ('goal = "none"\nat_most = 8', "steers the search"),
        ('goal = "none"', "nothing is sought"),
    ],
)
def test_a_target_that_cannot_be_meant_is_refused(tmp_path, target, fault):
    with pytest.raises(InputError, match=fault):
        start(tmp_path, f"{TITRATION}[targets.pH]\n{target}")

import json
import sys

from platewise_campaigns.benchmarks.hard_labs.scoring import scores
from tests.bench import cli

COUNTS = ("healthy", "healthy_doubted", "lost", "lost_named", "failing", "scored", "inside")


def campaign(regrets, stop):
    plain = dict.fromkeys(COUNTS, 0) | {"wells": 24, "held": False, "hits": 0, "named_regret": 0}
    return [plain | {"regret": x, "stop": n >= stop, "gain": 0.2} for n, x in enumerate(regrets)]


def test_a_stop_is_wrong_if_two_more_plates_gain_ten_points_and_late_after_three():
    regrets = [40, 15, 12, 4, 0, 0, 0, 0, 0, 0]
    found = scores([[campaign(regrets, stop) for stop in (1, 3, 6, 7)]])
    assert found["first stops that were wrong"] == (1, 4)
    assert found["stopped within 3 plates of no gain"] == (3, 4)
    assert found["gain made after it"].value == (11 + 4) / 4


def test_the_same_release_in_another_python_plays_the_same_campaign(tmp_path):
    options = ["--lab=dead-plates", "--seeds=1", "--plates=2", "--plate-size=8", "--json"]
    printed = cli(
        "benchmark",
        "hard-labs",
        *options,
        "--workers=1",
        "--release",
        sys.executable,
        "--out",
        tmp_path,
    )
    found = json.loads(printed)["data"]["dead-plates"]
    assert found["platewise"] == found["other release"]
    assert found["platewise"]["inside 90% intervals"][1] == 8
    assert "no hard lab" in cli("benchmark", "hard-labs", "--lab", "sparce", fails=True)

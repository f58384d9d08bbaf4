"""A site's own package, found through real entry points, that imports from platewise alone."""

import os
import subprocess
import sys

import pandas as pd
import pytest

SITE = """
import numpy as np
from platewise import Acquisition, Belief, Expectation, Prediction, Qubos


class Pessimist(Acquisition):
    def score(self, mean, sd):
        return -mean


class Hot(Expectation):
    name = "the site's habit"

    def __init__(self, space):
        self.space = space

    def mean(self, rows):
        return np.array([c["dose"] / 5 for c in self.space.decode(rows)])


def habit(spec, history, space):
    return [Hot(space)]


class Line:
    def __init__(self, training, rng):
        self.space = training.space
        self.line = np.polyfit(self.doses(training.rows), training.values, 1)

    def doses(self, rows):
        return [condition["dose"] for condition in self.space.decode(rows)]

    def predict(self, rows):
        mean = np.polyval(self.line, self.doses(rows))
        return Prediction(mean, mean - 1, mean + 1)

    def belief(self, rows):
        sd = np.full(len(rows), 1e-3)
        return Belief(self.predict(rows).predicted, sd, lambda at: np.diag(sd[at] ** 2))

    def draws(self, count, rng):
        bits = sum(self.space.layout.sizes)
        linear = rng.standard_normal((count, bits), np.float32)
        return Qubos(linear, np.zeros((count, bits, bits), np.float32))
"""
POINTS = """
[platewise.acquisitions]
pessimist = our_site:Pessimist
[platewise.priors]
habit = our_site:habit
[platewise.surrogates]
line = our_site:Line
"""
SCRIPT = """
import sys, pandas as pd
from platewise import Campaign
campaign = Campaign.open(".")
if sys.argv[1] == "True":
    campaign.ingest(pd.DataFrame({"dose": [10, 15, 20], "yield": [20, 30, 40]}))
campaign.propose()
"""


@pytest.fixture
def plate_by(tmp_path):
    (tmp_path / "our_site.py").write_text(SITE, encoding="utf-8")
    (tmp_path / "agent.py").write_text("raise SystemExit(3)", encoding="utf-8")  # a user's own
    (about := tmp_path / "our_site-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: our_site\nVersion: 1\n", encoding="utf-8")
    (about / "entry_points.txt").write_text(POINTS, encoding="utf-8")

    def propose(method, results=True):
        factor = f"factors.dose.values = {[*range(1, 31)]}"
        text = f"{factor}\ntargets.yield = {{}}\nplate.size = 3\n[method]\n{method}"
        (tmp_path / "campaign.toml").write_text(text, encoding="utf-8")
        command, env = [sys.executable, "-c", SCRIPT, str(results)], {"PYTHONPATH": str(tmp_path)}
        subprocess.run(command, cwd=tmp_path, env=os.environ | env, check=True)
        return pd.read_csv(tmp_path / "plates/plate-001.csv").sort_values("dose")

    return propose


def test_a_surrogate_from_scratch(plate_by):
    plate = plate_by('surrogate = "line"')
    assert plate["dose"].tolist() == [28, 29, 30]
    assert plate["yield_predicted"].tolist() == [56, 58, 60]


def test_an_acquisition_rule_from_scratch(plate_by):
    assert plate_by('surrogate = "line"\nacquisition = "pessimist"')["dose"].tolist() == [1, 2, 3]


def test_a_prior_from_scratch(plate_by):
    plate = plate_by('prior = "habit"', results=False)
    assert plate["dose"].min() > 20
    assert plate["reason"].str.contains("Favoured by the site's habit").all()

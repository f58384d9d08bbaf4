"""`prefer` and `avoid` tilt a campaign, are called opinion, and are judged by its results."""

import numpy as np
import pytest

from platewise import PlatewiseError
from tests.bench import cli, start
from tests.earlier import campaign_file, old_wells, run, truth

LIGAND, BASE = "[factors.ligand]", "[factors.base]"
HOT = f"plate.size = 24\nfactors.base.labels = {[*'ABCDEF']}\n[targets.yield]\n[factors.heat]\n"


def opinionated(folder, ligand="", base="", more=""):
    text = campaign_file("pyridyl", more=more).replace("size = 8", "size = 12")
    return start(
        folder, text.replace(LIGAND, f"{LIGAND}\n{ligand}").replace(BASE, f"{BASE}\n{base}")
    )


def first_plate(campaign):
    return campaign.propose(preview=True).to_frame()


def test_the_first_plate_leans_by_strength_and_never_bets_everything(tmp_path):
    shares = []
    for strength in ("weak", "moderate", "strong"):
        wells = first_plate(opinionated(tmp_path, f'prefer = ["TFP"]\nstrength = "{strength}"'))
        shares.append((wells["ligand"] == "TFP").sum())
        said = wells["reason"].str.contains("Opinion: ligand TFP is preferred")
        assert said.equals(wells["ligand"] == "TFP")
        assert not wells["reason"].str.contains("Precedent").any()
    assert 2 < shares[0] <= shares[1] <= shares[2] == 6 and shares[0] < 6


def test_an_avoided_level_waits_but_is_not_forbidden(tmp_path):
    campaign = opinionated(tmp_path, 'avoid = "PCy3"')
    assert (run(campaign)["ligand"] == "PCy3").sum() <= 1
    run(campaign, 2)
    assert campaign.results()["yield"].max() == 80  # which takes PCy3


@pytest.mark.parametrize(
    "lines",
    [
        "range = [0, 100]\nprefer = [60, 80]",
        "range = [0, 100]\nprefer = { above = 57, below = 83 }",
        "values = [0, 20, 40, 50, 60, 80, 100]\nprefer = [60, 80]",
    ],
)
def test_a_span_of_a_number_can_be_preferred(tmp_path, lines):
    heat = first_plate(start(tmp_path, HOT + lines))["heat"]
    assert heat.between(60, 80).sum() >= 12 and heat.between(60, 80).sum() < 24


def test_preferred_means_low_when_less_is_better(tmp_path):
    campaign = opinionated(tmp_path, 'prefer = ["PCy3"]', more='goal = "min"')
    assert first_plate(campaign)["ligand"].mode()[0] == "PCy3"
    run(campaign, 2, lambda wells: 90 - truth(wells))
    assert campaign.status().outlook.memory[0].trust > 0.8


def test_status_and_the_report_judge_each_opinion(tmp_path):
    campaign = opinionated(tmp_path, 'prefer = ["PCy3"]', 'avoid = ["B2"]')
    run(campaign, 3)
    for text in (cli("status", tmp_path), campaign.report().read_text("utf-8")):
        text = " ".join(text.split())
        assert "s opinion" in text and "Memory" not in text
        right, wrong = (text.split(name)[1][:60] for name in ("prefers PCy3", "avoids B2"))
        assert "bear it out" in right and "contradict it" in wrong
    assert "weighted towards what was expected beforehand" in text


def test_an_opinion_on_what_makes_no_difference_gets_no_verdict(tmp_path):
    for seed in range(4):
        text = campaign_file("pyridyl", more="[factors.stirrer]\nlabels = ['a', 'b']\nprefer = 'a'")
        campaign, rng = (
            start(tmp_path / str(seed), text, f"seed = {seed}"),
            np.random.default_rng(seed),
        )
        run(
            campaign,
            3,
            lambda wells, rng=rng: (truth(wells) + rng.normal(0, 3, len(wells))).clip(0),
        )
        assert "do not tell" in campaign.status().outlook.memory[0].text


def test_opinion_and_memory_are_each_named_as_what_they_are(tmp_path):
    old_wells().to_csv(tmp_path / "old.csv", index=False)
    campaign = opinionated(
        tmp_path / "new", base='prefer = "B2"', more='[memory]\ntables = "../old.csv"'
    )
    wells = first_plate(campaign)
    reason = wells["reason"][truth(wells).argmax()]
    assert "Precedent: yield" in reason and "Opinion: base B2 is preferred" in reason


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('labels = ["XPhos"]\nprefer = ["Xphos"]', "factors.heat.prefer: .*did you mean 'XPhos'"),
        ('labels = ["a", "b"]\nprefer = ["a"]\navoid = ["a"]', "both hold a"),
        ('labels = ["a", "b"]\navoid = { above = 2 }', "not a number"),
        ("range = [0, 10]\nprefer = [60, 80]", "no level is 60 to 80"),
        ("values = [1, 2]\navoid = { below = 1 }", "no level is below 1"),
        ('values = [1, 2]\nstrength = "strong"', "add prefer or avoid"),
        ("values = [1, 2]\nprefer = 1\nstrength = 2", "'weak', 'moderate' or 'strong'"),
    ],
)
def test_a_mistaken_opinion_is_refused(tmp_path, lines, message):
    with pytest.raises(PlatewiseError, match=message):
        start(tmp_path, HOT + lines)

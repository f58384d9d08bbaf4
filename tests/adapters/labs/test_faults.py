"""The faults that the simulated labs can be given."""

import numpy as np
import pandas as pd
import pytest

from platewise import PlatewiseError
from tests.bench import start
from tests.imperfect import FACTORS, truth


def run(folder, kind, options, target="[targets.yield]", plates=2):
    """The results of plates in a lab with some options, beside the lab's own truth."""
    campaign = start(
        folder,
        f"{FACTORS}\n{target}\n[lab]\nkind = '{kind}'\nnoise = 0\n{options}",
        "plate.size = 24",
    )
    every = pd.MultiIndex.from_product(
        [factor.levels for factor in campaign.spec.factors.values()], names=campaign.spec.factors
    ).to_frame(index=False)
    every.assign(**{campaign.spec.leading: truth(every)}).to_csv(
        folder / "measured.csv", index=False
    )
    campaign.refits = False
    campaign.run(plates)
    results = campaign.results().rename(columns={campaign.spec.leading: "read"})
    conditions = results[list(every)].to_dict("records")
    return results.assign(true=campaign.lab.true_values(conditions)), campaign.lab.true_values(
        every.to_dict("records")
    )


@pytest.mark.parametrize("kind", ["virtual", "replay"])
def test_a_sparse_lab_gives_nothing_for_that_share_of_conditions(tmp_path, kind):
    results, every = run(tmp_path, kind, "sparse = 0.9", plates=1)
    assert np.mean(every == 0) == pytest.approx(0.9, abs=0.03)
    assert (results.read - results.true).abs().max() <= 1


def test_plates_after_the_first_die_or_read_low(tmp_path):
    for option, share in (("dead_plates", 0), ("offsets", 0.6)):
        results, _ = run(tmp_path / option, "replay", f"{option} = 1")
        assert list(results.read / results.true) == pytest.approx([1] * 24 + [share] * 24)


def test_a_line_dies_and_a_region_fails(tmp_path):
    results, _ = run(
        tmp_path, "replay", "dead_lines = 1\nfails_with = { solvent = ['S1'] }", plates=1
    )
    assert list(results.read.isna()) == list(results.solvent == "S1")
    dead = results.well[results.read == 0]
    assert len(dead) > 1 and 1 in (dead.str[0].nunique(), dead.str[1:].nunique())


def test_outliers_read_anything(tmp_path):
    results, _ = run(tmp_path, "replay", "outliers = 0.5", plates=1)
    assert 5 < (results.read != results.true).sum() < 19


def test_an_impurity_spans_three_decades_and_has_a_limit_of_quantitation(tmp_path):
    target = "[targets.impurity]\ngoal = 'min'\nunit = '%'"
    results, every = run(
        tmp_path, "replay", "reads = 'impurity'\nloq = 0.05\nsparse = 0.1", target, 1
    )
    assert (every.max(), every.min()) == (12, 0.012)
    assert list(results.impurity_bound == "below") == list(results.true < 0.05)


def test_a_failing_region_names_real_levels(tmp_path):
    with pytest.raises(PlatewiseError, match="'S9' is no level of solvent"):
        run(tmp_path, "virtual", "fails_with = { solvent = ['S9'] }")

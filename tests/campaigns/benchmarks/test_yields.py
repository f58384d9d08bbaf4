import numpy as np
import pytest

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.models.reactions import parse_reaction
from platewise_campaigns.benchmarks.yields.command import yield_models
from platewise_campaigns.benchmarks.yields.patents import similar_pairs
from platewise_campaigns.benchmarks.yields.runs import kept_run


def test_kept_runs_are_scored_without_fitting(tmp_path):
    measured, gaps = np.arange(5.0, 100, 10), np.arange(10.0)
    run = {"measured": measured, "predicted": measured + gaps, "seconds": np.ones(2)}
    run |= {"low": run["predicted"] - 1 - gaps / 2, "high": run["predicted"] + 1 + gaps / 2}
    kept_run("bh-70", "ensemble", 7, tmp_path).save({k: x.tolist() for k, x in run.items()})
    accuracy, surest, ranges = (t.rows[0] for t in yield_models(splits=0, out=tmp_path).tables)
    assert accuracy[2:9] == [1, "0.9655", "0.9655", "-", "4.50", "1.00", "30.0"]
    assert surest[3:] == ["4.50", "4.00", "3.00", "2.00", "1.00"]
    assert ranges[2:] == ["0.50", "2.50", "4.50", "6.50", "8.50"]
    with pytest.raises(PlatewiseError, match="did you mean 'gnn'"):
        yield_models(["gn"])


def test_pairs_are_alike_in_reactants_and_reagents_and_not_the_same():
    texts = [
        "CCCCCCCO>O>CC",
        "CCCCCCCCO>O>CC",
        "CCCCCCCO>ClCCl>CC",
        "c1ccccc1>O>CC",
        "OCCCCCCC>O>CC",
    ]
    pairs, _ = similar_pairs(list(map(parse_reaction, texts)))
    assert pairs.T.tolist() == [[0, 1], [1, 4]]

"""The coupling screens, and the benchmarks that must not have seen their own answers."""

import pandas as pd
import pytest

from platewise import Campaign
from platewise_agent.priors.public import expectation
from platewise_agent.priors.public.expectation import Published
from platewise_campaigns.benchmarks.priors import runs
from platewise_campaigns.datasets import DENSE_TABLES
from platewise_campaigns.datasets.couplings import coupling_screen, coupling_screens, coupling_table
from platewise_campaigns.replay import replay, replay_spec
from tests.bench import cli


def test_the_compact_table_has_every_well_of_the_whole_one(shared_file):
    whole = pd.read_csv(shared_file("more-data/couplings/couplings.csv"), keep_default_na=False)
    wells = coupling_table("wells.csv.gz").join(coupling_screens(), on="screen")
    for column in ("lab", "electrophile", "nucleophile", "ligand", "base", "solvent", "other"):
        assert wells[column].tolist() == whole[column].tolist()
    assert wells["yield"].astype(float).tolist() == whole["yield"].tolist()


def test_a_sparse_screen_replays_as_a_lab():
    assert len(coupling_screens()) == 70
    screen = coupling_screen("roche-cn-20")
    assert len(screen.conditions) == 293
    assert [len(plate.true) for plate in replay(screen, 2, 12, seed=0).plates] == [12, 12]


@pytest.mark.parametrize("name", [*DENSE_TABLES, "hitea-buchwald-98"])
def test_a_published_table_is_replayed_without_public_knowledge(name, dataset):
    assert replay_spec(dataset(name), 12, seed=0).method.prior == "none"


def test_a_replay_example_has_it_off_too(tmp_path, dataset):
    dataset("suzuki-3696")
    cli("init", tmp_path, "--example", "replay-suzuki-3696")
    assert not Campaign.open(tmp_path).check().suggestions


def test_the_benchmark_of_public_knowledge_leaves_each_lab_out(monkeypatch):
    asked = []
    shipped = expectation.shipped_knowledge
    monkeypatch.setattr(expectation, "Published", lambda *x: asked.append(x[1]) or Published(*x))
    for name, lab in coupling_screens().groupby("source").head(1)["lab"].items():
        ((hits, regret),) = runs.public(name, 0, "public", 1)
        assert 0 <= hits <= 12 and regret >= 0
        assert asked.pop() is shipped(lab) and not asked


def test_an_opinion_of_the_best_levels_is_on_two_factors(dataset):
    factors = runs.opinionated(dataset("amide-coupling"), "best").spec.factors
    assert [len(x.prefer.levels) for x in factors.values() if x.prefer] == [2, 2]

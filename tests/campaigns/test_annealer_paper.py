import json

import numpy as np
import pytest
from typer.testing import CliRunner

from platewise.cli import app
from platewise_campaigns.benchmarks.annealer_paper import accuracy, active, literature, models
from platewise_campaigns.benchmarks.annealer_paper.jobs import Jobs
from platewise_campaigns.benchmarks.methods import QUBO_PAPER, replay_options
from platewise_campaigns.datasets.columns import read
from platewise_campaigns.replay import replay


@pytest.mark.parametrize("table", accuracy.TABLES)
def test_the_ml_qubo_errs_by_under_11_points(table):
    assert accuracy.on_table(models.ML, table, 0)["mae"] < 11


def test_top_k_counts_shared_rows():
    measured = np.arange(40.0)
    assert models.top_k(np.roll(measured, -3), measured) == [2, 7, 12, 17]


@pytest.mark.parametrize("table", active.TABLES)
def test_the_starting_rows_are_the_papers(table):
    theirs = read(f"qubo_paper_folds/{table.replace('-', '_')}/fold_3.csv")["yield"].astype(float)
    assert models.examples_of(table).values[active.starting_rows(table, 3)] == pytest.approx(theirs)


@pytest.mark.parametrize("method", [active.PAPER, active.DEFAULT])
def test_a_round_of_active_learning_finds_more(method):
    before, after = active.curve(*method, "deoxyfluorination", 0, rounds=1)
    assert sum(after) > sum(before)


def test_the_papers_method_beats_its_random_start(dataset):
    first, second = replay(dataset("amide-coupling"), 2, 50, 0, **replay_options(QUBO_PAPER)).plates
    assert second.true.mean() > first.true.mean() + 10


def test_literature_is_harder_by_source_than_at_random():
    by_source, at_random = (literature.fold_errors("nicolit", way, 0) for way in (True, False))
    assert at_random["model"] < 0.7 * min(at_random["mean"], by_source["model"])


def test_finished_runs_are_not_repeated(tmp_path):
    jobs, calls = Jobs(range(1), 1, tmp_path), [(models.ML, "s1", 0)]
    assert jobs.run("", accuracy.on_subset, calls)[calls[0]]["mae"] < 6
    (saved,) = (tmp_path / "runs").iterdir()
    saved.write_text("7", encoding="utf-8")
    assert jobs.run("", accuracy.on_subset, calls) == {calls[0]: 7}


def test_the_command_prints_the_papers_figures_beside_ours(monkeypatch):
    monkeypatch.setattr(models, "QUBOS", (models.ML_PAPER,))
    monkeypatch.setattr(models, "BASELINES", ("SVM",))
    words = "benchmark annealer-paper --part subsets --seeds 1 --workers 1 --json"
    done = CliRunner().invoke(app, words.split(), catch_exceptions=False)
    theirs, ours, *_ = json.loads(done.stdout)["tables"][0]["rows"]
    assert theirs[:2] == ["Paper's ML", "3.7 / 5.2"] and float(ours[1].split()[0]) < 6

import json
import math
from importlib.util import find_spec
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from typer.testing import CliRunner

from platewise.cli import app
from platewise_agent.core.errors import PlatewiseError
from platewise_campaigns.benchmarks import BENCHMARKS, runs, sweep
from platewise_campaigns.benchmarks.campaigns import campaigns
from platewise_campaigns.benchmarks.chemists import chemists
from platewise_campaigns.benchmarks.methods import as_proposal
from platewise_campaigns.benchmarks.recorded import read_recorded
from platewise_campaigns.benchmarks.report import mean_of
from platewise_campaigns.benchmarks.summary import ALL, SweepSummary, checkpoints
from platewise_campaigns.datasets import BENCHMARK_TABLES, load
from platewise_campaigns.replay import replay
from platewise_campaigns.scores import Yardstick


@pytest.fixture
def toy(tmp_path):
    """Runs the benchmark on 120 conditions whose best lie in one corner."""
    table = pd.DataFrame(product(range(6), "ABCDE", "PQRS"), columns=["time", "ligand", "base"])
    table["yield"] = 9.0 * table["time"] + table.index % 20 * 2 + table.index / 100
    table.to_csv(tmp_path / "toy.csv", index=False)

    def run(out="out", **options):
        usual = {"seeds": "2", "plate_size": [10], "wells": 30, "workers": 1, "method": ["random"]}
        return campaigns([str(tmp_path / "toy.csv")], out=tmp_path / out, **{**usual, **options})

    return run


@pytest.fixture
def started(monkeypatch):
    """The jobs that were really run."""
    jobs = []
    monkeypatch.setattr(sweep, "run_job", lambda *args: jobs.append(args[0]) or runs.run_job(*args))
    return jobs


def figures(report, method):
    return next(iter(report.data["10"][method].values()))


def test_hits_count_ties_and_regret_follows_the_goal():
    highest = Yardstick(best=90, threshold=70, top=4, sign=1)
    assert (highest.score([70, 70, 80, 5, math.nan]).hits, highest.score([80]).regret) == (0.75, 10)
    assert highest.score([70] * 9).hits == 1
    lowest = Yardstick(best=1, threshold=3, top=4, sign=-1).score([2, 50])
    assert (lowest.best, lowest.hits, lowest.regret) == (2, 0.25, 1)


@given(st.lists(st.integers(0, 100), min_size=2, max_size=30).filter(lambda x: len(set(x)) > 1))
def test_intervals_are_students(values):
    mean = mean_of(values)
    expected = stats.t.interval(0.95, len(values) - 1, np.mean(values), stats.sem(values))
    assert (mean.value - mean.margin, mean.value + mean.margin) == pytest.approx(expected)


def test_checkpoints_are_whole_plates():
    found = {size: [n * size for n in checkpoints(200, size)] for size in (5, 24, 50, 96)}
    assert found == {
        5: [100, 150, 200],
        24: [96, 144, 192],
        50: [100, 150, 200],
        96: [96, 192, 192],
    }


def test_the_recorded_campaigns_score_as_published(dataset, shared_file):
    screens = {name: dataset(name) for name in BENCHMARK_TABLES}
    recorded = read_recorded(shared_file("baselines/baybe-0.15.0.csv"), "BayBE", screens)
    summary = SweepSummary(
        recorded, {name: Yardstick.of(s) for name, s in screens.items()}, [2, 3, 4]
    )
    hits, regret = (summary.mean_score(ALL, "BayBE", measure) for measure in ("hits", "regret"))
    assert (round(hits.value, 3), round(regret.value, 1), hits.count) == (0.470, 3.1, 120)
    assert hits.margin == pytest.approx(2 * 0.009, abs=0.002)


def test_a_sweep_writes_figures_that_can_be_read_back(toy, tmp_path):
    report = toy(method=["ours", "random"])
    assert figures(report, "platewise")["hits"].value > 2 * figures(report, "random")["hits"].value
    assert figures(report, "platewise")["coverage"].count == 2
    assert (tmp_path / "out/hits-10.png").read_bytes().startswith(b"\x89PNG")
    plates = pd.read_csv(tmp_path / "out/plates.csv").query("method == 'platewise'")
    assert plates["scored"].tolist() == [0, 10, 10] * 2

    pd.read_csv(tmp_path / "out/campaigns.csv").query("method == 'platewise'").to_csv(
        tmp_path / "r.csv"
    )
    again = toy(recorded=tmp_path / "r.csv", recorded_label="earlier")
    assert figures(again, "earlier")["hits"] == figures(report, "platewise")["hits"]
    with pytest.raises(PlatewiseError, match="noise"):
        toy(recorded=tmp_path / "r.csv", noise=5.0)


def test_a_sweep_resumes_and_never_mixes_settings(toy, started, tmp_path, monkeypatch):
    monkeypatch.setattr("platewise_campaigns.benchmarks.plots.curves", lambda *arguments: b"")
    first = toy()
    next((tmp_path / "out/runs").iterdir()).write_text("{", encoding="utf-8")
    assert toy().data["10"]["random"].keys() == first.data["10"]["random"].keys()
    assert len(started) == 3
    toy(seeds="1-2")
    assert started[3].seed == 2 and len(started) == 4

    toy(noise=5.0, failures=0.3)
    assert len(started) == 6 and "nan" in (tmp_path / "out/campaigns.csv").read_text("utf-8-sig")
    (tmp_path / "toy.csv").write_text(
        (tmp_path / "toy.csv").read_text("utf-8") + "9,A,P,1\n", "utf-8"
    )
    toy()
    assert len(started) == 8
    for module in (runs, sweep):
        monkeypatch.setattr(module, "method_version", lambda method: "newer")
    toy()
    assert len(started) == 10


def test_processes_and_dask_workers_give_the_same_campaigns(toy, tmp_path):
    from distributed import LocalCluster

    def yields(**options):
        toy(**options)
        return pd.read_csv(tmp_path / options["out"] / "campaigns.csv")["yields"].tolist()

    expected = yields(out="here")
    assert yields(out="pool", workers=2) == expected
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        assert yields(out="dask", dask=cluster.scheduler_address) == expected


@pytest.mark.skipif(find_spec("baybe") is None, reason="needs the baybe extra")
def test_baybe_runs_live_and_repeats_no_condition(toy, tmp_path):
    toy(method=["baybe"], seeds="1", plate_size=[3], wells=6)
    assert len(set(pd.read_csv(tmp_path / "out/campaigns.csv")["yields"][0].split())) == 6


def test_the_chemists_figures_are_the_published_ones(tmp_path):
    best = chemists(seeds="1", workers=1).data
    assert [round(mean.value, 1) for mean in best["Chemists"].values()] == [79.8, 88.4, 94.2]
    assert best["EDBO, recorded"][50].count == 50
    assert best["platewise"][10].value <= best["platewise"][50].value


def test_the_command_prints_and_saves_the_same_figures(toy, tmp_path):
    options = ["--table", str(tmp_path / "toy.csv"), "--method", "random", "--seeds", "1"]
    options += ["--wells", "50", "--out", str(tmp_path / "out"), "--json"]
    printed = json.loads(CliRunner().invoke(app, ["benchmark", "campaigns", *options]).stdout)
    assert printed == json.loads((tmp_path / "out/campaigns.json").read_bytes())
    assert printed["tables"][0]["rows"][0][1] in (tmp_path / "out/campaigns.md").read_text("utf-8")


@pytest.mark.parametrize("name", BENCHMARKS)
def test_every_benchmark_has_the_shared_options(name):
    output = CliRunner().invoke(app, ["benchmark", name, "--help"]).stdout
    assert "--json" in output and "--out" in output


@pytest.mark.parametrize(
    ("options", "message"),
    [({"seeds": "5-2"}, "range"), ({"seeds": "0"}, "count"), ({"method": ["randon"]}, "'random'")],
)
def test_bad_settings_are_refused_before_any_run(toy, started, options, message):
    with pytest.raises(PlatewiseError, match=message):
        toy(**options)
    assert not started


def test_a_repeated_condition_is_found_only_once():
    screen = load("deoxyfluorination")
    best = screen.conditions[int(screen.yields.argmax())]
    run = replay(screen, 2, 2, 0, proposer=lambda spec, *_: as_proposal(spec, [best, best]))
    found = np.concatenate([plate.found for plate in run.plates])
    assert len(found) == 4 and Yardstick.of(screen).score(found).hits == 1 / 20

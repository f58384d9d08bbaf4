"""Active learning (section 3.3): 100 wells, then 50 a round to 550, from the paper's own starts."""

from itertools import product

import numpy as np

from platewise_agent.core.conditions import condition_key
from platewise_agent.domain.history import History, Observation
from platewise_agent.models.qubo.model import Qubo
from platewise_agent.proposer import predict, propose
from platewise_campaigns.benchmarks.annealer_paper import models
from platewise_campaigns.benchmarks.annealer_paper.jobs import Jobs
from platewise_campaigns.benchmarks.annealer_paper.models import (
    TOP_K,
    examples_of,
    options_of,
    top_k,
)
from platewise_campaigns.benchmarks.methods import OURS
from platewise_campaigns.benchmarks.report import Figures, Measurements, mean_of, mean_of_groups
from platewise_campaigns.datasets import load
from platewise_campaigns.datasets.columns import read
from platewise_campaigns.replay import replay_spec

TABLES = ("cn-coupling", "ch-arylation", "amide-coupling", "deoxyfluorination")
FOLDS, ROUNDS, BATCH = 5, 9, 50
HALF = ROUNDS // 2  # the last round within half of the added wells

PAPER = (models.ML_PAPER, "strategic")
DEFAULT = (OURS, "its own")
METHODS = (
    PAPER,
    (models.ML_PAPER, "random"),
    (models.ANNEALED, "strategic"),
    (models.ANNEALED, "random"),
    DEFAULT,
)


def starting_rows(table: str, fold: int) -> np.ndarray:
    """A fold's first column numbers the rows of the table."""
    return (
        read(f"qubo_paper_folds/{table.replace('-', '_')}/fold_{fold}.csv").iloc[:, 0].to_numpy(int)
    )


def curve(
    model: str, strategy: str, table: str, fold: int, rounds: int = ROUNDS
) -> list[list[int]]:
    """The top-k counts over the whole table, at the start and after each round."""
    examples, rng = examples_of(table), np.random.default_rng(fold)
    measured, counts = starting_rows(table, fold), []
    for number in range(rounds + 1):
        if model == OURS:
            predicted, added = _default_round(table, measured, fold, number, number < rounds)
        else:
            qubo = Qubo.fit(examples.take(measured), options_of(model, table), rng)
            predicted = qubo.values(examples.cases).mean(axis=0)
            order = (
                rng.permutation(len(predicted)) if strategy == "random" else np.argsort(-predicted)
            )
            added = order[~np.isin(order, measured)][:BATCH].tolist()
        counts.append(top_k(predicted, examples.values))
        measured = np.append(measured, added)
    return counts


def _default_round(
    table: str, measured: np.ndarray, seed: int, number: int, more: bool
) -> tuple[np.ndarray, list[int]]:
    """A campaign's predictions for the whole table, and the rows of its next plate."""
    screen = load(table)
    spec, conditions = replay_spec(screen, BATCH, seed), screen.conditions
    results = [
        Observation(conditions[row], screen.target, screen.yields[row]) for row in measured.tolist()
    ]
    history = History(results, [seen.condition for seen in results], next_plate=number + 1)
    rows = {condition_key(condition): row for row, condition in enumerate(conditions)}
    wells = propose(spec, history, conditions).wells if more else ()
    predicted = predict(spec, history, conditions)[screen.target].predicted
    return predicted, [rows[condition_key(well.condition)] for well in wells]


def active_learning(jobs: Jobs) -> Measurements:
    calls = [(*m, table, fold) for m, table, fold in product(METHODS, TABLES, range(FOLDS))]
    found = jobs.run("Active learning", curve, calls)
    counts = np.reshape(list(found.values()), (len(METHODS), len(TABLES), FOLDS, ROUNDS + 1, -1))
    shares = dict(zip(METHODS, (counts / TOP_K).mean(axis=-1), strict=True))
    shown = (0, 1, 2, HALF, 6, ROUNDS)
    curves = [
        [*method, *(mean_of_groups(share[:, :, n]).text() for n in shown)]
        for method, share in shares.items()
    ]
    finals = [
        [*method, *(", ".join(f"{n:.1f}" for n in one[:, -1].mean(axis=0)) for one in by_table)]
        for method, by_table in zip(METHODS, counts, strict=True)
    ]
    race = []
    for table, theirs, ours in zip(TABLES, shares[PAPER], shares[DEFAULT], strict=True):
        reached = np.flatnonzero(ours.mean(axis=0) >= theirs[:, -1].mean() - 1e-9)
        wells = BATCH * reached[0] if len(reached) else "not reached"
        race.append([table, mean_of(theirs[:, -1]).text(), mean_of(ours[:, HALF]).text(), wells])
    names, added = ["Model", "Selection"], ROUNDS * BATCH
    tables = [
        Figures(
            "Active learning: top-k score by added wells, over four tables and five folds",
            [*names, *(f"+{BATCH * n}" for n in shown)],
            curves,
        ),
        Figures("Top-5, 10, 15 and 20 found at 550 wells", [*names, *TABLES], finals),
        Figures(
            "The campaign default against the paper's method, over five folds",
            ["Table", f"Paper's, +{added}", f"Default, +{HALF * BATCH}", "Added wells to reach it"],
            race,
        ),
    ]
    note = (
        "The top-k score is the share of the whole table's k best measured rows that are among "
        "its k best predicted, averaged over k = 5, 10, 15 and 20. The paper gives curves only. "
        "Its text says that strategic selection beats random, and that over half of the top k "
        "are found by the ML-based QUBO on cn-coupling and deoxyfluorination, and by the "
        "annealed one on ch-arylation and deoxyfluorination."
    )
    return Measurements(tables, [note], {"runs": [[*call, run] for call, run in found.items()]})

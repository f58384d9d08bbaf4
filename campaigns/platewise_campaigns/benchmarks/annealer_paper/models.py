"""The models that the paper compares, and its scores."""

import warnings
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from platewise_agent.core.extras import how_to_install
from platewise_agent.intake.drafting.vocabulary import is_substrate
from platewise_agent.models.protocol import Cases, Examples
from platewise_agent.models.qubo.encoding import Encoding
from platewise_agent.models.qubo.model import Qubo
from platewise_agent.models.qubo.options import AnnealedOptions, QuboOptions
from platewise_agent.space import Space
from platewise_campaigns.datasets import load

ML, ML_PAPER = "qubo-ml", "qubo-ml, recipe=paper"
ANNEALED, ANNEALED_PAPER = "qubo-annealed", "qubo-annealed, recipe=paper"
QUBOS = (ML_PAPER, ML, ANNEALED_PAPER, ANNEALED)
BASELINES = ("FFN", "SVM", "RF")
TOP_K = (5, 10, 15, 20)


def baselines() -> tuple[tuple[str, ...], list[str]]:
    """The baselines that can run here, and a note if they cannot."""
    if find_spec("sklearn"):
        return BASELINES, []
    return (), [f"For the FFN, SVM and RF baselines, {how_to_install('baselines')}."]


@cache
def examples_of(table: str) -> Examples:
    screen = load(table)
    space = Space.of(screen.spec)
    substrates = tuple(f for f, factor in enumerate(space.factors) if is_substrate(factor.name))
    cases = Cases(space, space.encode(screen.conditions), substrates)
    return Examples(cases, screen.spec.targets[screen.target], screen.yields)


def options_of(model: str, table: str) -> QuboOptions:
    """The paper encodes cn-coupling's substrates by substructure, and all others one-hot."""
    return (AnnealedOptions if model.startswith(ANNEALED) else QuboOptions)(
        encoding="substructure" if table == "cn-coupling" else "one-hot",
        recipe="paper" if model.endswith("paper") else "regularized",
    )


def predictions(model: str, table: str, train: np.ndarray, test: np.ndarray, seed: int) -> Any:
    """Yields of the table's rows `test`, by a model of its rows `train`."""
    examples, options = examples_of(table), options_of(model, table)
    known, asked = examples.take(train), examples.cases.take(test)
    if model in QUBOS:
        return Qubo.fit(known, options, np.random.default_rng(seed)).predict(asked).predicted
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor
    from sklearn.svm import SVR

    regressor = {
        "FFN": MLPRegressor(hidden_layer_sizes=(300,), batch_size=50, random_state=seed),
        "SVM": SVR(),
        "RF": RandomForestRegressor(500, random_state=seed),
    }[model]
    encoding, centre, spread = Encoding.of(known.cases, options), 0.0, 1.0
    if model == "FFN":
        centre, spread = known.values.mean(), known.values.std()
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        regressor.fit(encoding(known.cases), (known.values - centre) / spread)
    return centre + spread * regressor.predict(encoding(asked))


def split(rows: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """A random 80% to train on, and the 20% to test on."""
    rows, cut = np.random.default_rng(seed).permutation(rows), int(0.8 * len(rows))
    return rows[:cut], rows[cut:]


def top_k(predicted: np.ndarray, measured: np.ndarray) -> list[int]:
    """For each k, the rows that the k best predicted and the k best measured share."""
    ours, true = (np.argsort(-values, kind="stable") for values in (predicted, measured))
    return [len(np.intersect1d(ours[:k], true[:k])) for k in TOP_K]


def scores(predicted: np.ndarray, measured: np.ndarray) -> dict[str, Any]:
    errors = predicted - measured
    return {
        "mae": float(np.abs(errors).mean()),
        "rmse": float(np.sqrt((errors**2).mean())),
        "pearson": float(np.corrcoef(predicted, measured)[0, 1]) if np.ptp(predicted) else 0.0,
        "top_k": top_k(predicted, measured),
    }

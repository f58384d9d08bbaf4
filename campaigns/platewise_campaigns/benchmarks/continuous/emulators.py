"""Smooth stand-ins for flow optimizations, whose settings an optimizer picked.

The tables are those of Reizman et al., React. Chem. Eng. 2016, as Summit publishes them (MIT).
An emulator is ridge regression on a wide random layer, so that it shares no kernel with a method.
"""

from collections.abc import Callable
from importlib.resources import files

import numpy as np
import pandas as pd
from scipy.special import expit, logit

UNITS = 2000
RIDGE = 0.003
SETTINGS = {"t_res": (60, 600), "temperature": (30, 110), "catalyst_loading": (0.5, 2.5)}


def experiments(case: int) -> pd.DataFrame:
    """One of the paper's Suzuki couplings: a catalyst, the settings, and `yld` in percent."""
    with files(__package__).joinpath("flow", f"reizman_suzuki_case_{case}.csv").open() as file:
        return pd.read_csv(file, skiprows=[1])


def emulator(measured: pd.DataFrame) -> Callable[[pd.DataFrame], np.ndarray]:
    """The yield at any catalyst and settings."""
    catalysts, rng = np.unique(measured["catalyst"]), np.random.default_rng(0)
    weights = rng.standard_normal((len(catalysts) + len(SETTINGS), UNITS))
    offsets = rng.standard_normal(UNITS)

    def features(frame: pd.DataFrame) -> np.ndarray:
        scaled = [np.interp(frame[name], ends, (-1, 1)) for name, ends in SETTINGS.items()]
        inputs = np.column_stack([frame["catalyst"].to_numpy()[:, None] == catalysts, *scaled])
        return np.tanh(0.7 * (inputs @ weights + offsets)) / UNITS**0.5

    known, odds = features(measured), logit(measured["yld"].to_numpy().clip(1, 99) / 100)
    solved = np.linalg.solve(known @ known.T + RIDGE * np.eye(len(known)), odds - odds.mean())
    output = known.T @ solved
    return lambda frame: 100 * expit(odds.mean() + features(frame) @ output)

"""Fitted hyperparameters on disk, so that a plate need not fit what recording the last one did."""

import hashlib
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.tables import write_atomically

FILE = "hyperparameters.json"
LATEST = 32


def kept(folder: Path, given: Iterable[np.ndarray], fit: Callable[[], np.ndarray]) -> np.ndarray:
    """What `fit` makes of the `given` arrays, which are all that it depends on."""
    digest = hashlib.sha256()
    for array in given:
        digest.update(str(array.shape).encode() + array.tobytes())
    known: dict[str, list[float]] = {}
    with suppress(OSError, ValueError, TypeError, KeyError):
        known = dict(json.loads((folder / FILE).read_bytes()))
        return np.array(known[digest.hexdigest()], dtype=float)
    found = fit()
    latest = [*known.items(), (digest.hexdigest(), found.tolist())][-LATEST:]
    with suppress(PlatewiseError):
        write_atomically(folder / FILE, json.dumps(dict(latest)).encode())
    return found

"""What the labs without a bench share: they answer at once, and the same every time."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from platewise_agent.domain.plates import Plate
from platewise_agent.tables import Table, read_table


def stream(*key: object) -> np.random.Generator:
    """Random numbers that depend on the key alone, in any process."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(repr(key).encode()).digest()))


def answers(plate: Plate, values: Mapping[str, Sequence[float | str]], source: str) -> Table:
    """A plate's results, given a value for each target and well. NaN is a failed well."""
    import pandas as pd

    frame = pd.DataFrame({"well": [well.name for well in plate.wells], **values})
    return replace(read_table(frame), source=f"{source}, plate {plate.number}")

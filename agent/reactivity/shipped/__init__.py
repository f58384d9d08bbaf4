"""The parameters and weights that come with platewise. NOTICE has their source and licence."""

import csv
from functools import cache
from importlib.resources import files

from agent.reactivity.measured import Measured
from agent.reactivity.model import Model

PARAMETERS = "parameters.csv"
MODEL = "model.safetensors"
NETWORK = "imrrnet.safetensors"
NOTICE = "NOTICE"


def shipped_bytes(name: str) -> bytes:
    return files(__name__).joinpath(name).read_bytes()


@cache
def shipped_model() -> Model:
    rows = csv.DictReader(shipped_bytes(PARAMETERS).decode().splitlines())
    return Model.from_bytes(shipped_bytes(MODEL), Measured.of(rows))

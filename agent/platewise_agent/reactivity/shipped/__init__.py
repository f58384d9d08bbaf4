"""The parameters and weights that come with platewise. NOTICE has their source and licence."""

import csv
from functools import cache
from importlib.resources import files

from platewise_agent.reactivity.measured import Measured
from platewise_agent.reactivity.model import ReactivityModel

PARAMETERS = "parameters.csv"
MODEL = "model.safetensors"
NETWORK = "imrrnet.safetensors"
NOTICE = "NOTICE"


def shipped_bytes(name: str) -> bytes:
    return files(__name__).joinpath(name).read_bytes()


@cache
def shipped_model() -> ReactivityModel:
    rows = csv.DictReader(shipped_bytes(PARAMETERS).decode().splitlines())
    return ReactivityModel.from_bytes(shipped_bytes(MODEL), Measured.of(rows))

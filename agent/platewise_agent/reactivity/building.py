"""Making the files that are shipped."""

from pathlib import Path

import numpy as np
import safetensors.torch

from platewise_agent.reactivity import shipped
from platewise_agent.reactivity.fitting import fit
from platewise_agent.reactivity.imrrnet_training import STEPS, train_network
from platewise_agent.reactivity.measured import Measured
from platewise_agent.tables import check_output, write_output

_CREDIT = """\
parameters.csv holds the parameters N, sN and E from Mayr's Database of Reactivity Parameters,
measured and compiled by Herbert Mayr, Armin R. Ofial and their co-workers at LMU Munich.

They were derived from the tables of pairs in ReacHGNN (https://github.com/Masker-Li/ReacHGNN):
each entry is kept once, with its SMILES made canonical. model.safetensors and imrrnet.safetensors
were trained on them. `platewise reactivity-build FOLDER` makes these files again.

ReacHGNN's licence follows.

"""


def build(
    measured: Measured, licence: str, folder: Path, steps: int = STEPS, force: bool = False
) -> list[Path]:
    """Train both models on everything measured, and write them with their data and its credit."""
    for name in (shipped.PARAMETERS, shipped.MODEL, shipped.NETWORK, shipped.NOTICE):
        check_output(folder / name, force)
    everything = np.ones_like(measured.log_k(), dtype=bool)
    network = train_network(measured, everything, "attention", steps, seed=0)
    contents = {
        shipped.PARAMETERS: measured.to_csv(),
        shipped.MODEL: fit(measured).to_bytes(),
        shipped.NETWORK: safetensors.torch.save(network.cpu().state_dict()),
        shipped.NOTICE: (_CREDIT + licence).encode(),
    }
    for name, data in contents.items():
        write_output(folder / name, data, force)
    return [folder / name for name in contents]

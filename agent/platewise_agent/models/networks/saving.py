"""A network's weights as a model's state, and where its training keeps checkpoints."""

import numpy as np
import torch
from torch import nn

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.models.networks.training import Checkpoint
from platewise_agent.models.protocol import Examples, Settings
from platewise_agent.surrogates import State


def weights_of(network: nn.Module) -> State:
    return State({name: part.cpu().float().numpy() for name, part in network.state_dict().items()})


def frozen(network: nn.Module) -> None:
    """Ready a network to predict. In double precision, its rounding cannot show the batch."""
    network.cpu().double().eval()


def restore(network: nn.Module, state: State) -> None:
    try:
        network.load_state_dict({name: torch.tensor(part) for name, part in state.arrays.items()})
    except RuntimeError:
        raise PlatewiseError(
            "the saved weights do not fit this release's network; run `platewise model fit` again"
        ) from None
    frozen(network)


def checkpoint(settings: Settings, examples: Examples, name: str) -> Checkpoint | None:
    """A checkpoint that only a fit to the same examples with the same options takes up."""
    if settings.scratch is None:
        return None
    cases = examples.cases
    levels = [(factor.levels, factor.smiles) for factor in cases.space.factors]
    told = (levels, cases.substrates, cases.products, cases.reactions, examples.target)
    text = repr((told, sorted(settings.options.items()))).encode()
    data = [cases.rows, examples.values, np.frombuffer(text, np.uint8)]
    return Checkpoint(settings.scratch / f"{name}.safetensors", data, lasting=True)

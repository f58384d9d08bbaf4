"""Training ImRRNet on pairs of measured molecules, and asking it about others."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn

from platewise_agent.models.networks.training import Schedule, device, seeded, train
from platewise_agent.reactivity.imrrnet import WIDTH, ImRRNet, Variant
from platewise_agent.reactivity.measured import Measured
from platewise_agent.reactivity.model import solvent_codes
from platewise_agent.reactivity.tokens import PADDING, encode, skip_gram, vocabulary_of

STEPS = 2800
BATCH = 64
LEARNING_RATE = 5e-3
_LENGTH_JITTER = 0.15


@dataclass(frozen=True, eq=False)
class _Inputs:
    """Each molecule is encoded once, and a pair is two indices."""

    nucleophiles: Tensor
    electrophiles: Tensor
    solvents: Tensor

    @classmethod
    def of(cls, measured: Measured, vocabulary: np.ndarray) -> "_Inputs":
        return cls(
            encode(measured.smiles("nucleophile"), vocabulary),
            encode(measured.smiles("electrophile"), vocabulary),
            torch.tensor(solvent_codes(measured.solvents), device=device()),
        )

    def __getitem__(self, pairs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        rows, columns = pairs.T
        return self.nucleophiles[rows], self.electrophiles[columns], self.solvents[rows]

    def batches(self, pairs: np.ndarray, rng: np.random.Generator) -> list[Tensor]:
        """Pairs of about the same lengths together, since padding costs as much as words."""
        n, e = (
            (side != PADDING).sum(dim=1).cpu().numpy()[pairs[:, column]]
            * rng.lognormal(0, _LENGTH_JITTER, len(pairs))
            for column, side in enumerate((self.nucleophiles, self.electrophiles))
        )
        band = np.digitize(n, np.quantile(n, [0.4, 0.7, 0.9]))
        return list(torch.tensor(pairs[np.lexsort((e, band))], device=device()).split(BATCH))


def train_network(
    measured: Measured, known: np.ndarray, variant: Variant, steps: int, seed: int
) -> ImRRNet:
    """Fit to log k of the `known` pairs, a mask of shape (nucleophiles, electrophiles).

    A molecule in no known pair is kept from the vocabulary and from mol2vec as well.
    """
    seen = measured.only(np.flatnonzero(known.any(axis=1)), np.flatnonzero(known.any(axis=0)))
    corpus = frozenset([*seen.smiles("nucleophile"), *seen.smiles("electrophile")])
    (vocabulary, vectors), rng = _mol2vec(corpus, seed), np.random.default_rng(seed)
    with seeded(seed):
        network = ImRRNet(torch.tensor(vocabulary), variant)
    network.embedding.weight.data = vectors.clone()
    inputs = _Inputs.of(measured, vocabulary)
    batches = inputs.batches(rng.permutation(np.argwhere(known))[: steps * BATCH], rng)
    log_k = torch.tensor(measured.log_k(), dtype=torch.float32, device=device())

    def loss(number: Tensor) -> Tensor:
        pairs = batches[int(number)]
        return nn.functional.mse_loss(network(*inputs[pairs]), log_k[pairs[:, 0], pairs[:, 1]])

    schedule = Schedule(max(1, round(steps / len(batches))), 1, LEARNING_RATE)
    train(network, loss, len(batches), schedule, seed, description=f"Training ImRRNet ({variant})")
    return network


@lru_cache(maxsize=1)
def _mol2vec(corpus: frozenset[str], seed: int) -> tuple[np.ndarray, Tensor]:
    molecules = sorted(corpus)
    vocabulary = vocabulary_of(molecules)
    return vocabulary, skip_gram(encode(molecules, vocabulary), WIDTH, seed)


@torch.no_grad()
def network_log_k(network: ImRRNet, measured: Measured, asked: np.ndarray) -> np.ndarray:
    """Predictions of shape (nucleophiles, electrophiles), and NaN outside the mask `asked`."""
    inputs = _Inputs.of(measured, network.vocabulary.cpu().numpy())
    found = np.full(asked.shape, np.nan)
    for pairs in inputs.batches(np.argwhere(asked), np.random.default_rng(0)):
        found[tuple(pairs.T.cpu().numpy())] = network(*inputs[pairs]).cpu().numpy()
    return found

"""Molecules as sentences of substructures, and mol2vec's vectors for the words.

Jaeger, Fulle and Turk, J. Chem. Inf. Model. 2018, 58, 27.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from rdkit.Chem import rdFingerprintGenerator
from torch import Tensor, nn

from platewise_agent.chemistry.structures import parse
from platewise_agent.models.networks.training import Schedule, device, seeded, train

PADDING, UNKNOWN = 0, 1
WINDOW = 10

_SKIP_GRAM = Schedule(epochs=8, batch_size=256, learning_rate=0.1)
_MORGAN = rdFingerprintGenerator.GetMorganGenerator(radius=1, includeRedundantEnvironments=True)


class Word(NamedTuple):
    """An atom alone (radius 0) or with its neighbours (radius 1), and Morgan's number for that."""

    atom: int
    radius: int
    identifier: int


@lru_cache(maxsize=8192)
def sentence(species: str) -> tuple[Word, ...]:
    """The words of a canonical SMILES, atom after atom."""
    output = rdFingerprintGenerator.AdditionalOutput()
    output.AllocateBitInfoMap()
    _MORGAN.GetSparseCountFingerprint(parse(species), additionalOutput=output)
    places = output.GetBitInfoMap()
    words = (Word(atom, radius, number) for number in places for atom, radius in places[number])
    return tuple(sorted(words))


def vocabulary_of(species: Sequence[str]) -> np.ndarray:
    """The identifiers that occur, in order."""
    return np.unique([word.identifier for one in species for word in sentence(one)])


def encode(species: Sequence[str], vocabulary: np.ndarray) -> Tensor:
    """Shape (molecules, longest). An unknown neighbourhood is read as its atom alone."""
    codes = {number: code for code, number in enumerate(vocabulary.tolist(), UNKNOWN + 1)}
    rows = []
    for one in species:
        row: list[int] = []
        for word in sentence(one):
            row.append(codes.get(word.identifier, row[-1] if word.radius else UNKNOWN))
        rows.append(torch.tensor(row))
    return nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=PADDING).to(device())


def skip_gram(sentences: Tensor, width: int, seed: int) -> Tensor:
    """Vectors of shape (words, width), trained so that each word predicts those around it."""
    words = int(sentences.max()) + 1
    together = torch.zeros(words, words, device=sentences.device)
    for gap in range(1, WINDOW + 1):
        pairs = sentences[:, :-gap].flatten(), sentences[:, gap:].flatten()
        together.index_put_(pairs, (pairs[1] != PADDING).float(), accumulate=True)
    together = together + together.T
    # Common words are thinned, as in word2vec.
    together /= together.sum(dim=1, keepdim=True).clamp(min=1).sqrt()
    with seeded(seed):
        vectors = nn.ParameterList(0.1 * torch.randn(words, width) for _ in range(2))

    def loss(batch: Tensor) -> Tensor:
        return nn.functional.cross_entropy(vectors[0][batch] @ vectors[1].T, together[batch])

    train(vectors, loss, words, _SKIP_GRAM, seed, description="Training mol2vec")
    centred = vectors[0].detach() - vectors[0].detach().mean(dim=0)
    return centred / centred.std()

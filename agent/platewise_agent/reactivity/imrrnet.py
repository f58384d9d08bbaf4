"""ImRRNet: log k from two molecules' substructures, each attending to the other's.

"An artificial neural network using multi-head intermolecular attention for predicting chemical
reactivity of organic materials", J. Mater. Chem. A, Fig. 1. It is narrower here, to train on a CPU.
"""

from typing import Literal

import torch
from torch import Tensor, nn

from platewise_agent.reactivity.measured import SOLVENTS
from platewise_agent.reactivity.tokens import PADDING, UNKNOWN

Variant = Literal["attention", "no attention", "parameters"]
"""The paper's network; the same without attention; and that with N, sN and E as its outputs."""

WIDTH = 32
HEADS = 2
DENSE = (200, 100)
SCALE = 8.0  # about the spread of log k, N and E


class _Block(nn.Module):
    """Updates one molecule's words: by attention to the other's, then by a dense layer."""

    def __init__(self, attends: bool) -> None:
        super().__init__()
        if attends:
            self.query, self.out = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)
            self.key_and_value = nn.Linear(WIDTH, 2 * WIDTH)
        self.dense = nn.Sequential(
            nn.Linear(WIDTH, 2 * WIDTH), nn.ReLU(inplace=True), nn.Linear(2 * WIDTH, WIDTH)
        )

    def project(self, own: Tensor, other: Tensor) -> list[Tensor]:
        """Queries, keys and values, each of shape (pairs, heads, words, width / heads)."""
        parts = self.query(own), *self.key_and_value(other).chunk(2, dim=-1)
        return [part.unflatten(-1, (HEADS, -1)).transpose(1, 2) for part in parts]

    def attend(self, own: Tensor, other: Tensor, other_filled: Tensor) -> Tensor:
        query, key, value = self.project(own, other)
        mask = other_filled[:, None, None]
        seen = nn.functional.scaled_dot_product_attention(query, key, value, attn_mask=mask)
        return own + self.out(seen.transpose(1, 2).flatten(2))

    def pool(self, words: Tensor, filled: Tensor) -> Tensor:
        words = words + self.dense(words) - 1e4 * ~filled[..., None]
        # As an image with its channels last, which is several times faster than `max`.
        image = words[:, None].permute(0, 3, 1, 2)
        return nn.functional.max_pool2d(image, (1, words.shape[1])).flatten(1)


def _dense(inputs: int, outputs: int) -> nn.Sequential:
    first, second = DENSE
    layers = nn.Linear(inputs, first), nn.ReLU(), nn.Linear(first, second), nn.ReLU()
    return nn.Sequential(*layers, nn.Linear(second, outputs))


class ImRRNet(nn.Module):
    """Molecules are sentences from `tokens.encode`, each of shape (pairs, words)."""

    vocabulary: Tensor

    def __init__(self, vocabulary: Tensor, variant: Variant = "attention") -> None:
        super().__init__()
        self.variant = variant
        self.register_buffer("vocabulary", vocabulary)
        self.embedding = nn.Embedding(len(vocabulary) + UNKNOWN + 1, WIDTH)
        self.blocks = nn.ModuleList(_Block(variant == "attention") for _ in range(2))
        if variant == "parameters":
            self.solvent = nn.Embedding(len(SOLVENTS), WIDTH)
            self.n_and_s, self.e = _dense(2 * WIDTH, 2), _dense(WIDTH, 1)
        else:
            self.head = _dense(2 * WIDTH, 1)

    def forward(self, nucleophiles: Tensor, electrophiles: Tensor, solvents: Tensor) -> Tensor:
        """log k, shape (pairs,). Only the variant with parameters reads the solvent."""
        (n, n_filled), (e, e_filled) = self._words(nucleophiles), self._words(electrophiles)
        first, second = self._sides()
        if self.variant == "attention":
            n, e = first.attend(n, e, e_filled), second.attend(e, n, n_filled)
        n, e = first.pool(n, n_filled), second.pool(e, e_filled)
        if self.variant != "parameters":
            return SCALE * self.head(torch.cat([n, e], dim=1))[:, 0]
        n, s = self.n_and_s(torch.cat([n, self.solvent(solvents)], dim=1)).T
        return (0.8 + 0.2 * s) * SCALE * (n + self.e(e)[:, 0])

    def attention(self, nucleophiles: Tensor, electrophiles: Tensor) -> tuple[Tensor, Tensor]:
        """How each word of the nucleophile shares its attention among the electrophile's, and
        the other way round. Each has shape (pairs, heads, words that look, words looked at).
        """
        sides = self._words(nucleophiles), self._words(electrophiles)
        found = []
        for block, (own, _), (other, filled) in zip(self._sides(), sides, sides[::-1], strict=True):
            query, key, _ = block.project(own, other)
            scores = query @ key.mT / key.shape[-1] ** 0.5
            found.append(scores.masked_fill(~filled[:, None, None], -torch.inf).softmax(dim=-1))
        return found[0], found[1]

    def _sides(self) -> list[_Block]:
        return [block for block in self.blocks if isinstance(block, _Block)]

    def _words(self, sentences: Tensor) -> tuple[Tensor, Tensor]:
        """Vectors with their places encoded, and which of them are not padding."""
        sentences = sentences[:, : int((sentences != PADDING).sum(dim=1).max())]
        places = torch.arange(sentences.shape[1], device=sentences.device)[:, None]
        angles = places * 1e-4 ** (torch.arange(0, WIDTH, 2, device=sentences.device) / WIDTH)
        position = torch.cat([angles.sin(), angles.cos()], dim=1)
        return self.embedding(sentences) + position, sentences != PADDING

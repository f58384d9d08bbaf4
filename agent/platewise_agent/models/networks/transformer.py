"""The molecule attention transformer of Maziarka et al., 2020, and its pretraining."""

from collections.abc import Sequence
from functools import lru_cache

import torch
from torch import Tensor, nn

from platewise_agent.models.networks.graphs import ATOM_FEATURES, Molecules, graph_of
from platewise_agent.models.networks.training import Schedule, seeded, train

WIDTH, HEADS, LAYERS = 128, 8, 2
MASKED = 0.15
MAX_PRETRAINING_STEPS = 1000


class Attention(nn.Module):
    """Atoms attend to their molecule: a third each by likeness, by distance and by bond."""

    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.dense = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.ReLU())

    def forward(self, atoms: Tensor, molecules: Molecules) -> Tensor:
        groups, places = molecules.padded
        slots = self.project(atoms).index_select(0, torch.cat([g[0].flatten() for g in groups]))
        parts = []
        for (_, filled, structure), part in zip(
            groups, slots.split([g[0].numel() for g in groups]), strict=True
        ):
            three = part.view(*filled.shape, 3, WIDTH).unbind(dim=2)
            query, key, value = (one.unflatten(2, (HEADS, -1)).transpose(1, 2) for one in three)
            alike = nn.functional.scaled_dot_product_attention(
                query, key, value, filled[:, None, None]
            )
            parts.append((alike.transpose(1, 2).flatten(2) + structure @ three[2]).flatten(0, 1))
        atoms = atoms + self.merge(torch.cat(parts).index_select(0, places) / 3)
        return atoms + self.dense(atoms)


class Transformer(nn.Module):
    """From features of shape (atoms, `inputs`) to embeddings of shape (atoms, WIDTH)."""

    def __init__(self, inputs: int = ATOM_FEATURES) -> None:
        super().__init__()
        self.embed = nn.Linear(inputs, WIDTH)
        self.layers = nn.ModuleList(Attention() for _ in range(LAYERS))
        self.norm = nn.LayerNorm(WIDTH)

    def forward(self, features: Tensor, molecules: Molecules) -> Tensor:
        atoms = self.embed(features)
        for layer in self.layers:
            atoms = layer(atoms, molecules)
        return self.norm(atoms)


@lru_cache(maxsize=1)
def pretrained(smiles: Sequence[str], seed: int) -> Transformer:
    """A transformer taught to tell the features of hidden atoms from the rest of the molecule."""
    with seeded(seed):
        encoder, guess = Transformer(), nn.Linear(WIDTH, ATOM_FEATURES)

    def loss(batch: Tensor) -> Tensor:
        molecules = Molecules([graph_of(smiles[index]) for index in batch.tolist()], guess.weight)
        hidden = torch.rand_like(molecules.atoms[:, :1]) < MASKED
        guessed = guess(encoder(molecules.atoms * ~hidden, molecules))
        # The visible atoms count a little too, so that an embedding keeps what its atom is.
        weights = hidden + 0.1
        return nn.functional.binary_cross_entropy_with_logits(guessed, molecules.atoms, weights)

    epochs = min(max(MAX_PRETRAINING_STEPS * 32 // len(smiles), 1), 20)
    both, schedule = nn.ModuleList([encoder, guess]), Schedule(epochs, 32, 3e-3)
    train(both, loss, len(smiles), schedule, seed, description="Pretraining on molecules")
    return encoder

"""log-RRIM, by Hu et al.: equations 5 to 12 of their paper."""

import torch
from torch import Tensor, nn

from platewise_agent.models.networks.graphs import Molecules
from platewise_agent.models.networks.heads import MonteCarloDropout, ReactionNetwork
from platewise_agent.models.networks.losses import mixed_loss
from platewise_agent.models.networks.reactions import REAGENT, Batch
from platewise_agent.models.networks.transformer import HEADS, WIDTH, Transformer

DROPOUT = 0.1
HEAD_WIDTH = 512


class Gate(nn.Linear):
    """Weighs each vector by a linear function of itself, which starts as the constant `usual`."""

    def __init__(self, usual: float) -> None:
        super().__init__(WIDTH, 1)
        self.usual = usual
        nn.init.zeros_(self.weight)
        nn.init.zeros_(self.bias)

    def weights(self, vectors: Tensor) -> Tensor:
        return self.usual * (1 + super().forward(vectors))

    def forward(self, vectors: Tensor) -> Tensor:
        return vectors * self.weights(vectors)


class Interaction(nn.Module):
    """Each atom of a centre attends to its reaction's reagents (equations 8 and 9)."""

    def __init__(self) -> None:
        super().__init__()
        self.query, self.offer = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, 2 * WIDTH)
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.dense = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.ReLU())

    def forward(self, centres: Tensor, molecules: Tensor, settings: Tensor, batch: Batch) -> Tensor:
        """From and to shape (centre atoms, WIDTH). The settings count as one more reagent."""
        added = batch.roles == REAGENT
        rows = batch.rows[added]
        places = 1 + torch.arange(len(rows), device=rows.device) - torch.searchsorted(rows, rows)
        slots = rows.new_full((len(batch), 1 + int(places.max())), -1)
        slots[:, 0] = len(molecules) + torch.arange(len(batch), device=rows.device)
        slots[rows, places] = batch.members[added]
        slots = slots[batch.rows[batch.centre_entries]]
        offers = self.offer(torch.cat([molecules, settings])).index_select(0, slots.clip(0).ravel())
        keys, values = offers.view(*slots.shape, 2, HEADS, -1).unbind(dim=2)
        scores = (self.query(centres).view(len(slots), 1, HEADS, -1) * keys).sum(dim=-1)
        scores = (scores / keys.shape[-1] ** 0.5).masked_fill(slots[..., None] < 0, -torch.inf)
        centres = centres + self.merge(
            (scores.softmax(dim=1)[..., None] * values).sum(1).flatten(1)
        )
        return centres + self.dense(centres)


class LogRrim(ReactionNetwork):
    """`ends` are the standardized values between which a sigmoid keeps the mean, if any.

    With `pretrained`, the atom features come from `features`, a transformer that stays fixed.
    """

    def __init__(
        self, settings: int, ends: tuple[float, float] | None, interaction: bool, pretrained: bool
    ) -> None:
        super().__init__()
        self.ends = ends
        self.encoder = Transformer(WIDTH) if pretrained else Transformer()
        self.features = Transformer().requires_grad_(False) if pretrained else None
        self.interaction = Interaction() if interaction else None
        self.settings = nn.Parameter(0.3 * torch.randn(settings, WIDTH))
        self.atom_gate, self.molecule_gate = Gate(0.1), Gate(0.5)
        self.norm = nn.LayerNorm(WIDTH)
        self.hidden = nn.Sequential(
            nn.Linear(3 * WIDTH, HEAD_WIDTH), nn.ReLU(), MonteCarloDropout(HEAD_WIDTH, DROPOUT)
        )
        self.mean, self.log_variance = nn.Linear(HEAD_WIDTH, 1), nn.Linear(HEAD_WIDTH, 1)
        self._known: tuple[Molecules, Tensor] | None = None

    def _features(self, molecules: Molecules) -> Tensor:
        if self.features is None:
            return molecules.atoms
        if self._known is None or self._known[0] is not molecules:
            self._known = molecules, self.features(molecules.atoms, molecules)
        return self._known[1]

    def _local(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """All atoms, the centres' atoms once they have met the reagents, and each entry."""
        atoms = self.encoder(self._features(batch.molecules), batch.molecules)
        molecules = batch.molecules.summed(self.atom_gate(atoms))
        entries = molecules.index_select(0, batch.members)
        before = after = atoms.index_select(0, batch.centre_atoms)
        if self.interaction:
            settings = batch.settings @ self.settings
            after = self.interaction(before, self.norm(molecules), settings, batch)
            # Only the centre differs from one reaction to the next, so its sum is corrected.
            change = self.atom_gate(after) - self.atom_gate(before)
            entries = entries.index_add(0, batch.centre_entries, change)
        return atoms, after, entries

    def forward(self, batch: Batch) -> tuple[Tensor, ...]:
        entries = self.molecule_gate(self.norm(self._local(batch)[2]))
        sides = entries.new_zeros(len(batch), 3, WIDTH)
        sides[:, REAGENT] = batch.settings @ self.settings
        sides = sides.view(-1, WIDTH).index_add(0, 3 * batch.rows + batch.roles, entries)
        hidden = self.hidden(sides.view(len(batch), -1))
        mean = self.mean(hidden)[..., 0]
        if self.ends:
            mean = self.ends[0] + (self.ends[1] - self.ends[0]) * mean.sigmoid()
        # The paper has no variance. This one reads the network without training it.
        return mean, self.log_variance(hidden.detach())[..., 0]

    def loss(self, errors: Tensor, log_variance: Tensor) -> Tensor:
        return errors.abs() + 0.01 * mixed_loss(errors.detach(), log_variance, 1.0)

    def atom_weights(self, batch: Batch) -> list[Tensor]:
        """For each entry, the weight of each atom in its molecule's sum (equation 7)."""
        atoms, centres, _ = self._local(batch)
        weights = self.atom_gate.weights(atoms)[:, 0].split(batch.molecules.sizes.tolist())
        entries = [weights[member].clone() for member in batch.members.tolist()]
        changed = self.atom_gate.weights(centres)[:, 0]
        for entry, atom, weight in zip(
            batch.centre_entries, batch.centre_atoms, changed, strict=True
        ):
            entries[entry][atom - batch.molecules.starts[batch.members[entry]]] = weight
        return entries

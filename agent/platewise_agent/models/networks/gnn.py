"""The uncertainty-aware graph network of Kwon et al., J. Cheminform. 2022."""

import torch
from torch import Tensor, nn

from platewise_agent.models.networks.graphs import ATOM_FEATURES, BOND_FEATURES, Molecules
from platewise_agent.models.networks.heads import MonteCarloDropout, ReactionNetwork
from platewise_agent.models.networks.losses import mixed_loss
from platewise_agent.models.networks.reactions import PRODUCT, Batch

ATOM_WIDTH, MOLECULE_WIDTH, HEAD_WIDTH = 64, 1024, 512
STEPS = 3
DROPOUT = 0.1


class MessagePassing(nn.Module):
    """An edge network with a GRU, read out by set2set: shape (molecules, MOLECULE_WIDTH)."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Linear(ATOM_FEATURES, ATOM_WIDTH), nn.ReLU())
        self.edges = nn.Linear(BOND_FEATURES, ATOM_WIDTH**2)
        self.update = nn.GRUCell(ATOM_WIDTH, ATOM_WIDTH)
        self.query = nn.LSTMCell(4 * ATOM_WIDTH, 2 * ATOM_WIDTH)
        self.sparsify = nn.Sequential(nn.Linear(4 * ATOM_WIDTH, MOLECULE_WIDTH), nn.PReLU())

    def forward(self, molecules: Molecules) -> Tensor:
        first = atoms = self.embed(molecules.atoms)
        sources, targets, kinds, counts = molecules.bonds
        # Bonds are of a few kinds, so each kind's matrix is made once, and not one for each bond.
        matrices = self.edges(kinds).view(-1, ATOM_WIDTH, ATOM_WIDTH).unbind()
        for _ in range(STEPS):
            received = torch.zeros_like(atoms)
            if counts:
                sent = atoms.index_select(0, sources).split(counts)
                received.index_add_(0, targets, torch.cat(list(map(torch.mm, sent, matrices))))
            atoms = self.update(received.relu(), atoms)
        return self.sparsify(self._set2set(torch.cat([first, atoms], dim=1), molecules))

    def _set2set(self, atoms: Tensor, molecules: Molecules) -> Tensor:
        read, memory = atoms.new_zeros(len(molecules), 2 * atoms.shape[1]), None
        owners = molecules.owners
        for _ in range(STEPS):
            memory = self.query(read, memory)
            scores = (atoms * memory[0].index_select(0, owners)).sum(dim=1)
            highest = scores.new_full([len(molecules)], -torch.inf)
            highest.scatter_reduce_(0, owners, scores.detach(), "amax")
            weights = (scores - highest[owners]).exp()[:, None]
            attended = molecules.summed(weights * atoms) / molecules.summed(weights)
            read = torch.cat([memory[0], attended], dim=1)
        return read


class UncertaintyNetwork(ReactionNetwork):
    """`share` is the loss's λ. At 0 the variance is not trained, and is fixed at 1."""

    def __init__(self, settings: int, share: float) -> None:
        super().__init__()
        self.share = share
        self.encoder = MessagePassing()
        self.reactants = nn.Linear(MOLECULE_WIDTH, HEAD_WIDTH, bias=False)
        self.products = nn.Linear(MOLECULE_WIDTH, HEAD_WIDTH, bias=False)
        self.settings = nn.Parameter(0.1 * torch.randn(settings, HEAD_WIDTH))
        self.bias = nn.Parameter(torch.zeros(HEAD_WIDTH))
        self.head = nn.Sequential(
            nn.PReLU(),
            MonteCarloDropout(HEAD_WIDTH, DROPOUT),
            nn.Linear(HEAD_WIDTH, HEAD_WIDTH),
            nn.PReLU(),
            MonteCarloDropout(HEAD_WIDTH, DROPOUT),
            nn.Linear(HEAD_WIDTH, 2),
        )

    def forward(self, batch: Batch) -> tuple[Tensor, ...]:
        encoded = self.encoder(batch.molecules)
        hidden = torch.addmm(self.bias, batch.settings, self.settings)
        made = batch.roles == PRODUCT
        # The first layer is linear, so it can act on each molecule before they are summed.
        for layer, side in ((self.reactants, ~made), (self.products, made)):
            used, members = batch.members[side].unique(return_inverse=True)
            parts = layer(encoded.index_select(0, used)).index_select(0, members)
            hidden = hidden.index_add(0, batch.rows[side], parts)
        mean, log_variance = self.head(hidden).unbind(dim=-1)
        return mean, log_variance * (self.share > 0)

    def loss(self, errors: Tensor, log_variance: Tensor) -> Tensor:
        return mixed_loss(errors, log_variance, self.share)

"""Fitting the model of N, sN and E, and calibrating its intervals."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn

from platewise_agent.models.networks.training import Schedule, device, train
from platewise_agent.reactivity.descriptions import describe
from platewise_agent.reactivity.kernel import Compared, covariance, starting_weights
from platewise_agent.reactivity.measured import Measured, mayr
from platewise_agent.reactivity.model import ReactivityModel, RoleModel, labels
from platewise_agent.reactivity.process import ParameterProcess, standardized
from platewise_agent.reactivity.sites import ROLES, Role
from platewise_agent.surrogates.calibration import conformal_or_largest
from platewise_agent.surrogates.gaussian import likelihood_slope

SCHEDULE = Schedule(epochs=20, learning_rate=0.2, max_gradient=100.0)
PRIOR_SD = 0.5
CALIBRATION_FOLDS = 4


def fit(measured: Measured) -> ReactivityModel:
    """Nothing in it is random."""
    return ReactivityModel(measured, {role: _fit_role(measured, role) for role in ROLES})


def _fit_role(measured: Measured, role: Role) -> RoleModel:
    species, (solvents, values) = measured.smiles(role), labels(measured, role)
    weights = _weights(role, tuple(species), tuple(solvents), tuple(standardized(values)[:, 0]))
    process = ParameterProcess(describe(species, role), solvents, values, weights)
    return RoleModel(role, process, _stretch(process, measured.parameters()[2]))


def _stretch(process: ParameterProcess, e: np.ndarray) -> np.ndarray:
    """What makes intervals hold 90% of the training structures, each predicted without itself."""
    structure = np.unique(process.molecules.skeleton, return_inverse=True)[1]
    mean, sd = process.held_out(structure % CALIBRATION_FOLDS)
    stretch = np.array(
        [conformal_or_largest(one) for one in (np.abs(mean - process.values) / sd).T]
    )
    if len(stretch) == 1:
        return stretch
    # The errors of N and sN partly cancel, so their margins are set together, on log k.
    (n, s), (n_margin, s_margin) = mean.T, (sd * stretch).T
    margin = np.hypot((s * n_margin)[:, None], (n[:, None] + e) * s_margin[:, None])
    missed = np.abs(mayr(n, s, e) - mayr(process.values[:, 0], process.values[:, 1], e))
    return stretch * conformal_or_largest((missed / margin).ravel())


@lru_cache(maxsize=4)  # a benchmark holds back one role's molecules, and keeps all of the other's
def _weights(
    role: Role, species: tuple[str, ...], solvents: tuple[int, ...], values: tuple[float, ...]
) -> dict[str, np.ndarray]:
    """The most probable kernel, given each entry's standardized value."""
    molecules = describe(species, role)
    pair = Compared.of(molecules, molecules, (np.array(solvents), np.array(solvents)))

    def tensor(array: np.ndarray) -> Tensor:
        return torch.tensor(array, dtype=torch.float32, device=device())

    start = {name: tensor(part) for name, part in starting_weights(pair.first.shape[1]).items()}
    weights = nn.ParameterDict({name: part.clone() for name, part in start.items()})
    compared, y = Compared(*map(tensor, pair)), tensor(np.array(values))
    identity = tensor(np.eye(len(y)))

    def loss(_: Tensor) -> Tensor:
        matrix = covariance(compared, dict(weights), torch) + weights["noise"].exp() * identity
        # The likelihood's gradient in closed form, which is faster than through the factorization.
        with torch.no_grad():
            slope = torch.cholesky_inverse(torch.linalg.cholesky(matrix.double())).float()
            likelihood_slope(slope, y)
        prior = sum(((weights[name] - part) ** 2).sum() for name, part in start.items())
        return (slope * matrix).sum() + prior / PRIOR_SD**2 / 2

    train(weights, loss, 1, SCHEDULE, seed=0, description="Fitting a kernel")
    return {name: part.detach().cpu().double().numpy() for name, part in weights.items()}

"""The loss of a network that predicts a mean and a variance."""

from torch import Tensor

LOWEST_LOG_VARIANCE = -12.0


def mixed_loss(errors: Tensor, log_variance: Tensor, share: float = 0.1) -> Tensor:
    """Each error's square, with the `share` λ of it replaced by the normal's log likelihood.

    Kwon et al., J. Cheminform. 2022, the objective of "Uncertainty-aware learning".
    """
    squares, log_variance = errors.square(), log_variance.clip(LOWEST_LOG_VARIANCE)
    return (1 - share) * squares + share * (squares * (-log_variance).exp() + log_variance)

"""The ML-based QUBO: an ensemble of quadratic forms, fitted by gradient descent."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.progress import task, track
from platewise_agent.models.qubo.form import Forms
from platewise_agent.models.qubo.penalties import Variances, choose_prior

MEMBERS = 5
COEFFICIENTS = 4_000_000  # in an ensemble; a larger form is fitted once, as the ensemble's mean
MAX_GRAM_ROWS = 10_000
MAX_WORK = 5e10  # rows times bits squared
STEPS = 500

EPOCHS, BATCH, RATE = 200, 50, 1e-3
MAX_PUBLISHED_BITS = 600


def regularized(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray, members: int, rng: np.random.Generator
) -> Forms:
    """Minimize the squared error plus a penalty, by steps along conjugate gradients.

    Each member is pulled towards a random form of its own, and sees the results with noise of its
    own, so members differ as far as the results allow. Those perturbations sum to nothing.
    """
    count, bits = x.shape
    if count > MAX_GRAM_ROWS and count * bits**2 > MAX_WORK:
        raise PlatewiseError(
            f"{bits:,} bits are too many for a table of over {MAX_GRAM_ROWS:,} rows; "
            "give --option encoding=maccs, or fewer bits"
        )
    members = members if members * bits**2 <= COEFFICIENTS else 1
    centre = x.mean(axis=0)
    z = (x - centre) * weights
    prior = choose_prior(z, y, rng)

    def noise(variance: float, *shape: int) -> np.ndarray:
        if members == 1:
            return np.zeros((1, *shape), dtype=np.float32)
        draws = rng.standard_normal((members, *shape), dtype=np.float32)
        return (draws - draws.mean(axis=0)) * variance**0.5

    pairs = noise(prior.pair, bits, bits)
    start = Forms(noise(0), noise(prior.linear, bits), (pairs + pairs.transpose(0, 2, 1)) / 2)
    targets = y + noise(prior.noise, count) - (start(z) if members > 1 else 0)
    step = _spanned(z, _descend(z, targets.astype(np.float32), prior), prior)
    # Back from centred, weighted bits to the bits themselves.
    quadratic = (start.quadratic + step.quadratic) * np.outer(weights, weights)
    linear, pull = (start.linear + step.linear) * weights, quadratic @ centre
    return Forms(step.constant + (pull - linear) @ centre, linear - 2 * pull, quadratic)


def _spanned(z: np.ndarray, amounts: np.ndarray, prior: Variances) -> Forms:
    """The forms made of each row's gradient, in `amounts` of shape (members, rows)."""
    quadratic = np.stack([(z.T * (prior.pair * one)) @ z for one in amounts])
    return Forms(amounts.sum(axis=1), prior.linear * amounts @ z, quadratic)


def _descend(z: np.ndarray, targets: np.ndarray, prior: Variances) -> np.ndarray:
    """Every step is a sum of the rows' gradients, so it is enough to track their amounts."""
    few = len(z) <= min(MAX_GRAM_ROWS, z.shape[1] ** 2)
    gram = prior.kernel(z @ z.T) + 1 if few else None

    def fitted(flat: np.ndarray) -> np.ndarray:
        amounts = flat.reshape(targets.shape)
        values = _spanned(z, amounts, prior)(z) if gram is None else amounts @ gram
        return (values + prior.noise * amounts).astype(np.float32).ravel()

    operator = LinearOperator((targets.size,) * 2, fitted, dtype=np.float32)
    with task("Fitting the QUBO") as advance:
        found, _ = cg(
            operator, targets.ravel(), rtol=1e-3, maxiter=STEPS, callback=lambda _: advance()
        )
    return found.reshape(targets.shape)


def as_published(x: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Forms:
    """Adam on x·Q·x from a random Q, with the paper's settings and no penalty (section 2.4)."""
    count, bits = x.shape
    if bits > MAX_PUBLISHED_BITS:
        raise PlatewiseError(
            f"recipe=paper takes up to {MAX_PUBLISHED_BITS} bits, and this has {bits:,}; "
            "leave it out, or give fewer bits"
        )
    q = rng.uniform(-1, 1, (MEMBERS, bits, bits)).astype(np.float32) / max(bits, 1) ** 0.5
    first, second, steps = np.zeros_like(q), np.zeros_like(q), 0
    y, order = y.astype(np.float32), np.tile(np.arange(count), (MEMBERS, 1))
    for _ in track(range(EPOCHS), "Fitting the QUBO"):
        order = rng.permuted(order, axis=1)
        for start in range(0, count, BATCH):
            batch = order[:, start : start + BATCH]
            part, steps = x[batch], steps + 1
            error = np.einsum("mij,mij->mi", part @ q, part) - y[batch]
            gradient = (part * (2 / batch.shape[1] * error[..., None])).transpose(0, 2, 1) @ part
            first += 0.1 * (gradient - first)
            second += 0.001 * (gradient**2 - second)
            rate = RATE * (1 - 0.999**steps) ** 0.5 / (1 - 0.9**steps)
            q -= rate * first / (np.sqrt(second) + 1e-8)
    zeros = np.zeros((MEMBERS, bits), dtype=np.float32)
    return Forms(zeros.sum(axis=1), zeros, (q + q.transpose(0, 2, 1)) / 2)

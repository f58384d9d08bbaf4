"""Posterior draws of a Gaussian process, cut to main and pair terms: QUBOs.

A prior draw is updated with its residuals (Matheron's rule), so that no covariance over
coefficients is ever formed.
"""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from platewise_agent.annealer import Qubos
from platewise_agent.space import Layout
from platewise_agent.surrogates.kernel import Kernel


def qubo_draws(
    kernel: Kernel,
    layout: Layout,
    rows: np.ndarray,
    residuals_to_weights: Callable[[np.ndarray], np.ndarray],
    scaled: np.ndarray,
    boldness: np.ndarray,
    rng: np.random.Generator,
) -> Qubos:
    """One QUBO for each `boldness`, which runs from 0 for the posterior mean to 1 for a draw.

    `residuals_to_weights` multiplies shape (results, draws) by the inverse of the covariance.
    """
    count, bit_count = len(boldness), sum(layout.sizes)
    linear = np.zeros((count, bit_count), dtype=np.float32)
    quadratic = np.zeros((count, bit_count, bit_count), dtype=np.float32)
    drawn = _add_prior(kernel, layout, rows, boldness, linear, quadratic, rng)
    weights = residuals_to_weights(scaled[:, None] - drawn.T).T
    _add_update(kernel, layout, rows, weights, linear, quadratic)
    return _tidied(linear, quadratic)


def expansion(kernel: Kernel, layout: Layout, rows: np.ndarray, weights: np.ndarray) -> Qubos:
    """`weights · k(x, rows)` to second order, for `weights` of shape (qubos, rows)."""
    linear = np.zeros((len(weights), sum(layout.sizes)), dtype=np.float32)
    quadratic = np.zeros((*linear.shape, linear.shape[1]), dtype=np.float32)
    _add_update(kernel, layout, rows, weights, linear, quadratic)
    return _tidied(linear, quadratic)


def _tidied(linear: np.ndarray, quadratic: np.ndarray) -> Qubos:
    diagonal = np.arange(linear.shape[1])
    linear += quadratic[:, diagonal, diagonal]  # a bit times itself is the bit
    quadratic[:, diagonal, diagonal] = 0
    return Qubos(linear, quadratic + quadratic.transpose(0, 2, 1))


def _add_prior(
    kernel: Kernel,
    layout: Layout,
    rows: np.ndarray,
    boldness: np.ndarray,
    linear: np.ndarray,
    quadratic: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Add prior draws, and return them at `rows`, with higher orders as noise: (draws, results)."""
    count = len(boldness)
    base = kernel.variance * np.prod([term.constant for term in kernel.terms])
    size = (np.sqrt(base) * boldness).astype(np.float32)
    roots, shares = [], []
    for term in kernel.terms:
        jitter = 1e-8 * np.eye(len(term.matrix))
        roots.append(np.linalg.cholesky(term.matrix / term.constant + jitter).astype(np.float32))
        shares.append(term.diagonal(rows) / term.constant - 1)
    places = [
        (layout.bits[t.factor], layout.sizes[t.factor], rows[:, t.slots]) for t in kernel.terms
    ]
    drawn = np.zeros((count, len(rows))) + (size * rng.standard_normal(count))[:, None]
    for root, (bits, offered, part) in zip(roots, places, strict=True):
        effects = size[:, None] * (rng.standard_normal((count, len(root)), np.float32) @ root.T)
        linear[:, bits] += effects[:, :offered]
        drawn += (effects[:, part] * (part >= 0)).sum(axis=2)
    for a, b in combinations(range(len(roots)), 2):
        white = rng.standard_normal((count, len(roots[a]), len(roots[b])), np.float32)
        effects = size[:, None, None] * (roots[a] @ white @ roots[b].T)
        (bits_a, offered_a, part_a), (bits_b, offered_b, part_b) = places[a], places[b]
        quadratic[:, bits_a, bits_b] += effects[:, :offered_a, :offered_b]
        left, right = part_a[:, :, None], part_b[:, None, :]
        drawn += (effects[:, left, right] * ((left >= 0) & (right >= 0))).sum(axis=(2, 3))
    total = np.sum(shares, axis=0)
    kept = base * (1 + total + (total**2 - np.sum(np.square(shares), axis=0)) / 2)
    rest = np.sqrt((kernel.diagonal(rows) - kept).clip(0) + kernel.noise)
    return drawn + boldness[:, None] * rest * rng.standard_normal(drawn.shape)


def _add_update(
    kernel: Kernel,
    layout: Layout,
    rows: np.ndarray,
    weights: np.ndarray,
    linear: np.ndarray,
    quadratic: np.ndarray,
) -> None:
    """Add `weights · k(x, rows)`, expanded to second order around the average condition."""
    weights = weights * kernel.variance
    slopes, offsets = [], []
    for term in kernel.terms:
        towards = term.towards(rows)[: layout.sizes[term.factor]]
        fewest, most = layout.fewest[term.factor], layout.most[term.factor]
        average = term.constant + towards.mean(axis=0) * (fewest + most) / 2
        weights = weights * average
        # The term is `average` times 1 + offset + the sum of the chosen levels' slopes.
        slope, offset = towards / average, term.constant / average - 1
        if fewest == most:
            slope, offset = slope + offset / most, 0 * offset
        slopes.append(slope.astype(np.float32))
        offsets.append(offset)
    weights = weights.astype(np.float32)
    for a, term in enumerate(kernel.terms):
        bits = layout.bits[term.factor]
        linear[:, bits] += (weights * (1 + sum(offsets) - offsets[a])) @ slopes[a].T
        for other, slope in zip(kernel.terms[a + 1 :], slopes[a + 1 :], strict=True):
            few, many = sorted((slopes[a], slope), key=len)  # weighting costs more than the product
            weighted = (weights[:, None, :] * few).reshape(-1, len(rows))
            pairs = (weighted @ many.T).reshape(len(weights), len(few), -1)
            quadratic[:, bits, layout.bits[other.factor]] += pairs.mT if few is slope else pairs

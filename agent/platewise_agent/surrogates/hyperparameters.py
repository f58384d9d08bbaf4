"""Fitting the kernel's hyperparameters: the posterior's mode (MAP), by exact gradients."""

from copy import copy

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize
from scipy.special import expit, softmax

from platewise_agent.space import EMPTY, Space
from platewise_agent.surrogates.gaussian import likelihood_slope
from platewise_agent.surrogates.kernel import Kernel, Term, term_factors

MIN_NOISE = 1e-4
MANY_LEVELS = 200


class KernelFamily:
    """Kernels over a space, by a vector of hyperparameters, the `weights`.

    The vector holds the log variance and log noise, then for each term the logit of how much the
    factor matters, and the logits that mix its similarities.
    """

    def __init__(self, space: Space) -> None:
        self.layout = space.layout
        self.factors = term_factors(space)
        self.stacks = [
            np.stack(list(space.factors[f].similarities.values())) / self.layout.most[f]
            for f in self.factors
        ]
        # With many factors each must matter less, or no two conditions would be alike.
        matters = min(-0.5, float(np.log(2.0 / max(len(self.factors) - 2.0, 1))))
        prior, self.places = [0.5, -2.5], []
        for stack in self.stacks:
            self.places.append(slice(len(prior), len(prior) + 1 + len(stack)))
            prior += [matters] + [0.0] * len(stack)
        self.prior = np.array(prior)
        # More variance, with every factor mattering less, keeps main effects and shrinks the rest.
        # The prior is wide that way, or the noise of an additive reaction passes for interactions.
        additive = np.zeros(len(prior))
        additive[0], additive[[place.start for place in self.places]] = 1, -1
        self.precision = np.linalg.inv(np.eye(len(prior)) + 4 * np.outer(additive, additive))

    def kernel(self, weights: np.ndarray) -> Kernel:
        terms = []
        for factor, stack, place in zip(self.factors, self.stacks, self.places, strict=True):
            matters, mix = expit(weights[place][0]), softmax(weights[place][1:])
            matrix = np.tensordot(matters * mix, stack, 1)
            terms.append(Term(factor, self.layout.slots[factor], 1 - matters, matrix))
        return Kernel(np.exp(weights[0]), np.exp(weights[1]) + MIN_NOISE, tuple(terms))

    def fit(self, rows: np.ndarray, scaled: np.ndarray) -> np.ndarray:
        """The most probable weights, given results on the model's scale."""
        if not np.ptp(scaled):  # the mode would make every condition alike, and claim certainty
            return self.prior.copy()
        family, rows = self._narrowed(rows)
        return family._fit(rows, scaled)

    def _narrowed(self, rows: np.ndarray) -> tuple["KernelFamily", np.ndarray]:
        """Without a long factor's untried levels, which would cost their square at every step."""
        family, narrow = copy(self), rows.copy()
        family.stacks = list(self.stacks)
        for term, (factor, stack) in enumerate(zip(self.factors, self.stacks, strict=True)):
            if stack.shape[1] > MANY_LEVELS:
                slots = self.layout.slots[factor]
                part = rows[:, slots]
                tried = np.unique(part[part != EMPTY])
                narrow[:, slots] = np.where(part == EMPTY, EMPTY, tried.searchsorted(part))
                family.stacks[term] = np.ascontiguousarray(stack[:, tried[:, None], tried])
        return family, narrow

    def _fit(self, rows: np.ndarray, scaled: np.ndarray) -> np.ndarray:
        members = []
        for factor, stack in zip(self.factors, self.stacks, strict=True):
            part = rows[:, self.layout.slots[factor], None]
            members.append((part == np.arange(stack.shape[1])).sum(axis=1, dtype=float))

        # Made once: asking the system for fresh matrices took as long as the arithmetic.
        *parts, gram, slope = np.empty((len(self.stacks) + 2, len(rows), len(rows)))
        scratch = np.empty_like(gram)

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            kernel = self.kernel(weights)
            gram.fill(1)
            for term, part in zip(kernel.terms, parts, strict=True):
                np.multiply(gram, term.between(rows, rows, part), out=gram)
            np.multiply(gram, kernel.variance, out=gram)
            value = _evidence(gram, kernel.noise, scaled, slope, scratch)
            gradient = self.precision @ (weights - self.prior)
            value += 0.5 * gradient @ (weights - self.prior)
            gradient[1] += np.trace(slope) * (kernel.noise - MIN_NOISE)
            np.multiply(slope, gram, out=slope)
            gradient[0] += slope.sum()
            for part, held, stack, place in zip(
                parts, members, self.stacks, self.places, strict=True
            ):
                matters, mix = expit(weights[place][0]), softmax(weights[place][1:])
                by_term = np.divide(slope, part, out=part)
                each = np.tensordot(stack, held.T @ by_term @ held, 2)
                gradient[place.start] += matters * (1 - matters) * (mix @ each - by_term.sum())
                gradient[place][1:] += matters * mix * (each - mix @ each)
            return value, gradient

        bounds = [(mean - 7, mean + 7) for mean in self.prior]
        options = {"maxfun": 40, "ftol": 1e-4}
        return minimize(
            loss, self.prior, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        ).x


def _evidence(
    gram: np.ndarray, noise: float, scaled: np.ndarray, slope: np.ndarray, scratch: np.ndarray
) -> float:
    """The negative log likelihood. `slope` gets its gradient with respect to the covariance."""
    covariance = scratch.T
    covariance[:] = gram
    covariance[np.diag_indices(len(gram))] += noise
    factor, _ = lapack.dpotrf(covariance, lower=True, overwrite_a=True)
    log_root = np.log(np.diag(factor)).sum()
    half, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
    np.add(half, half.T, out=slope)
    np.fill_diagonal(slope, np.diag(half))
    return 0.5 * scaled @ likelihood_slope(slope, scaled) + log_root

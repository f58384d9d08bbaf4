"""The kernel's hyperparameters: the posterior's mode (MAP) by exact gradients, and its spread."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.linalg import blas, lapack
from scipy.optimize import minimize
from scipy.special import expit

from platewise_agent.space import EMPTY, Space
from platewise_agent.surrogates.kept import kept
from platewise_agent.surrogates.kernel import STRIP, Kernel, Term, term_factors
from platewise_agent.surrogates.terms import Smooth, form_of

MIN_NOISE = 1e-4
NOISE = -2.5  # the usual log variance, for results with a spread of 1
SMOOTH_NOISE = -5.0  # the same, where every factor is a range
FEW_RESULTS = 45  # with more, the mode stands for the whole posterior
SAMPLES = 32
WORTH_KEEPING = 150  # results


class KernelFamily:
    """Kernels over a space, by a vector of hyperparameters, the `weights`.

    The vector holds the log variance and log noise, and then each term's weights.
    """

    def __init__(self, space: Space) -> None:
        self.layout = space.layout
        self.factors = term_factors(space)
        self.forms = [form_of(space.factors[f], self.layout.most[f]) for f in self.factors]
        # With many factors each must matter less, or no two conditions would be alike.
        matters = min(-0.5, float(np.log(2.0 / max(len(self.factors) - 2.0, 1))))
        # Between reagents, noise also stands for quirks that no similarity explains.
        noise = NOISE + space.continuous * (SMOOTH_NOISE - NOISE), 1 + space.continuous / 2
        prior, self.places = [(0.5, 1.0), noise], []
        for form, more in zip(self.forms, self._by_levels(), strict=True):
            own = form.prior(matters + more)
            self.places.append(slice(len(prior), len(prior) + len(own)))
            prior += own
        self.prior, sd = np.array(prior).T.copy()
        # More variance, with every factor mattering less, keeps main effects and shrinks the rest.
        # The prior is wide that way, or the noise of an additive reaction passes for interactions.
        additive = np.zeros(len(prior))
        additive[0], additive[[place.start for place in self.places]] = 1, -1
        self.precision = np.linalg.inv(np.diag(sd**2) + 4 * np.outer(additive, additive))

    def _by_levels(self) -> np.ndarray:
        """A chemist lists most levels for the factor that is expected to matter most."""
        listed = np.array([not isinstance(form, Smooth) for form in self.forms])
        counts = np.log([self.layout.sizes[f] for f in self.factors])
        usual = counts[listed].mean() if listed.any() else 0.0
        return listed * (counts - usual).clip(-1, 1)

    def kernel(self, weights: np.ndarray) -> Kernel:
        """For several vectors, shape (samples, weights), each term is its average over them."""
        weights, terms = np.atleast_2d(weights), []
        for factor, form, place in zip(self.factors, self.forms, self.places, strict=True):
            matters = expit(weights[:, place.start])
            matrix = form.matrix(weights[:, place][:, 1:], matters / len(weights))
            terms.append(Term(factor, self.layout.slots[factor], 1 - matters.mean(), matrix))
        variance, noise = np.exp(weights[0, :2])
        return Kernel(variance, noise + MIN_NOISE, tuple(terms))

    def fit(self, rows: np.ndarray, scaled: np.ndarray, cache: Path | None = None) -> np.ndarray:
        """The most probable weights, given results on the model's scale.

        While results are few, samples from Laplace's approximation to the posterior instead.
        """
        if not np.ptp(scaled):  # the mode would make every condition alike, and claim certainty
            return self.prior.copy()
        posterior = _Posterior(self, rows, scaled)
        if cache and len(rows) >= WORTH_KEEPING:
            return kept(cache, posterior.arrays(), posterior.mode)
        mode = posterior.mode()
        if len(rows) > FEW_RESULTS:
            return mode
        # Variance and noise stay at the mode: terms are averaged apart, so cannot move with them.
        root = np.linalg.cholesky(np.linalg.inv(posterior.information(mode)))
        steps = np.random.default_rng(0).standard_normal((SAMPLES // 2, len(root))) @ root.T
        steps = np.pad(steps, ((0, 0), (2, 0)))
        return mode + np.vstack([steps, -steps])


class _Posterior:
    """That of the weights. A term is worked out for each different choice of levels in the results.

    `members` say which of the tried levels each choice holds, and `choices` which one each result
    made. `made` has the latter as 0 and 1, for all terms side by side.
    """

    def __init__(self, family: KernelFamily, rows: np.ndarray, scaled: np.ndarray) -> None:
        self.family, self.scaled = family, scaled
        self.forms, self.members, self.choices = [], [], []
        for factor, form in zip(family.factors, family.forms, strict=True):
            part = rows[:, family.layout.slots[factor]]
            different, choice = np.unique(part, axis=0, return_inverse=True)
            tried = np.unique(part[part != EMPTY])
            self.forms.append(form.among(tried))
            self.members.append((different[:, :, None] == tried).sum(axis=1, dtype=float))
            self.choices.append(choice.ravel())
        counts = [len(held) for held in self.members]
        self.made = np.hstack([np.eye(n)[c] for n, c in zip(counts, self.choices, strict=True)])
        self.columns = [slice(*ends) for ends in pairwise(np.cumsum([0, *counts]))]
        # Made once: asking the system for fresh matrices took as long as the arithmetic.
        self.gram, self.scratch = np.empty((2, len(rows), len(rows)))

    def arrays(self) -> Iterator[np.ndarray]:
        """All that it is made of."""
        yield from (self.family.prior, self.family.precision, self.scaled)
        for form, members, choices in zip(self.forms, self.members, self.choices, strict=True):
            yield from (*vars(form).values(), members, choices)

    def mode(self) -> np.ndarray:
        start, options = self.family.prior, {"maxfun": 40, "ftol": 1e-4}
        bounds = [(mean - 7, mean + 7) for mean in start]
        return minimize(
            self.loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        ).x

    def _fill(self, weights: np.ndarray) -> list[tuple]:
        """Set `gram`. Returns each term's `w`, `K`, the derivatives of `K`, and value by choice."""
        terms = []
        for form, held, place in zip(self.forms, self.members, self.family.places, strict=True):
            matters, (matrix, slopes) = expit(weights[place][0]), form.slopes(weights[place][1:])
            values = held @ (matters * matrix) @ held.T + (1 - matters)
            terms.append((matters, matrix, slopes, values))
        spread = [(t[-1].take(c, axis=1), c) for t, c in zip(terms, self.choices, strict=True)]
        for start in range(0, len(self.gram), STRIP):
            strip = self.gram[start : start + STRIP]
            strip.fill(np.exp(weights[0]))
            for values, choice in spread:
                strip *= values[choice[start : start + STRIP]]
        return terms

    def loss(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log density, and its gradient."""
        terms, noise = self._fill(weights), np.exp(weights[1])
        value, half = _evidence(self.gram, noise + MIN_NOISE, self.scaled, self.scratch)
        gradient = self.family.precision @ (weights - self.family.prior)
        value += 0.5 * gradient @ (weights - self.family.prior)
        gradient[1] += 2 * np.trace(half) * noise
        half *= self.gram
        summed = self.made.T @ half
        gradient[0] += 2 * summed[self.columns[0]].sum()
        each = zip(terms, self.members, self.columns, self.family.places, strict=True)
        for (w, matrix, slopes, values), held, columns, place in each:
            by_choices = 2 * (summed[columns] @ self.made[:, columns]) / values
            by_levels = held.T @ by_choices @ held
            gradient[place.start] += w * (1 - w) * (np.vdot(matrix, by_levels) - by_choices.sum())
            gradient[place][1:] += w * (slopes * by_levels).sum(axis=(1, 2))
        return value, gradient

    def information(self, weights: np.ndarray) -> np.ndarray:
        """Of the terms' weights: the prior's precision, plus Fisher's information."""
        each, changes = zip(self._fill(weights), self.members, self.choices, strict=True), []
        for (w, matrix, slopes, values), members, choice in each:
            rest, held = w * self.gram / values[np.ix_(choice, choice)], members[choice]
            changes += [rest * (1 - w) * (held @ matrix @ held.T - 1)]
            changes += [*rest * (held @ slopes @ held.T)]
        noise = (np.exp(weights[1]) + MIN_NOISE) * np.eye(len(self.gram))
        solved = np.linalg.inv(self.gram + noise) @ np.array(changes)
        return self.family.precision[2:, 2:] + np.tensordot(solved, solved, ([1, 2], [2, 1])) / 2


def _evidence(
    gram: np.ndarray, noise: float, scaled: np.ndarray, scratch: np.ndarray
) -> tuple[float, np.ndarray]:
    """The negative log likelihood, and half of its gradient with respect to the covariance.

    That half is a triangle, which added to its transpose gives `likelihood_slope`.
    """
    diagonal = np.diag_indices(len(gram))
    np.multiply(gram, 2, out=scratch)  # so that its inverse is halved
    scratch[diagonal] += 2 * noise
    factor, _ = lapack.dpotrf(scratch.T, overwrite_a=True)
    log_root = np.log(factor[diagonal] / np.sqrt(2)).sum()
    solved = 2 * lapack.dpotrs(factor, scaled)[0]
    half = blas.dsyr(-0.5, solved, a=lapack.dpotri(factor, overwrite_c=True)[0], overwrite_a=True)
    half[diagonal] /= 2
    return 0.5 * scaled @ solved + log_root, half.T

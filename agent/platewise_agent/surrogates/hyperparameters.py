"""The kernel's hyperparameters: the posterior's mode (MAP) by exact gradients, and its spread."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize
from scipy.special import expit

from platewise_agent.space import EMPTY, Space
from platewise_agent.surrogates.gaussian import likelihood_slope
from platewise_agent.surrogates.kernel import Kernel, Term, term_factors
from platewise_agent.surrogates.terms import Smooth, form_of

MIN_NOISE = 1e-4
NOISE = -2.5  # the usual log variance, for results with a spread of 1
SMOOTH_NOISE = -5.0  # the same, where every factor is a range
FEW_RESULTS = 45  # with more, the mode stands for the whole posterior
SAMPLES = 32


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

    def fit(self, rows: np.ndarray, scaled: np.ndarray) -> np.ndarray:
        """The most probable weights, given results on the model's scale.

        While results are few, samples from Laplace's approximation to the posterior instead.
        """
        if not np.ptp(scaled):  # the mode would make every condition alike, and claim certainty
            return self.prior.copy()
        posterior = _Posterior(self, rows, scaled)
        bounds = [(mean - 7, mean + 7) for mean in self.prior]
        options = {"maxfun": 40, "ftol": 1e-4}
        mode = minimize(
            posterior.loss, self.prior, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        ).x
        if len(rows) > FEW_RESULTS:
            return mode
        # Variance and noise stay at the mode: terms are averaged apart, so cannot move with them.
        root = np.linalg.cholesky(np.linalg.inv(posterior.information(mode)))
        steps = np.random.default_rng(0).standard_normal((SAMPLES // 2, len(root))) @ root.T
        steps = np.pad(steps, ((0, 0), (2, 0)))
        return mode + np.vstack([steps, -steps])


class _Posterior:
    """That of the weights. Terms keep only the tried levels, since each costs its square."""

    def __init__(self, family: KernelFamily, rows: np.ndarray, scaled: np.ndarray) -> None:
        self.family, self.scaled, self.forms, self.members = family, scaled, [], []
        for factor, form in zip(family.factors, family.forms, strict=True):
            part = rows[:, family.layout.slots[factor]]
            tried = np.unique(part[part != EMPTY])
            self.forms.append(form.among(tried))
            self.members.append((part[:, :, None] == tried).sum(axis=1, dtype=float))
        # Made once: asking the system for fresh matrices took as long as the arithmetic.
        *self.parts, self.gram, self.slope, self.scratch = np.empty(
            (len(self.forms) + 3, len(rows), len(rows))
        )

    def _fill(self, weights: np.ndarray) -> list[tuple[float, np.ndarray, np.ndarray]]:
        """Set `parts` and `gram`. Returns each term's `w`, `K` and the derivatives of `K`."""
        self.gram.fill(np.exp(weights[0]))
        terms = []
        for form, held, part, place in self._each():
            matters, (matrix, slopes) = expit(weights[place][0]), form.slopes(weights[place][1:])
            np.matmul(held @ (matters * matrix), held.T, out=part)
            part += 1 - matters
            self.gram *= part
            terms.append((matters, matrix, slopes))
        return terms

    def _each(self) -> Iterator[tuple]:
        return zip(self.forms, self.members, self.parts, self.family.places, strict=True)

    def loss(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log density, and its gradient."""
        terms, slope, noise = self._fill(weights), self.slope, np.exp(weights[1])
        value = _evidence(self.gram, noise + MIN_NOISE, self.scaled, slope, self.scratch)
        gradient = self.family.precision @ (weights - self.family.prior)
        value += 0.5 * gradient @ (weights - self.family.prior)
        gradient[1] += np.trace(slope) * noise
        slope *= self.gram
        gradient[0] += slope.sum()
        for (_, held, part, place), (w, matrix, slopes) in zip(self._each(), terms, strict=True):
            by_term = np.divide(slope, part, out=part)
            by_levels = held.T @ by_term @ held
            gradient[place.start] += w * (1 - w) * (np.vdot(matrix, by_levels) - by_term.sum())
            gradient[place][1:] += w * (slopes * by_levels).sum(axis=(1, 2))
        return value, gradient

    def information(self, weights: np.ndarray) -> np.ndarray:
        """Of the terms' weights: the prior's precision, plus Fisher's information."""
        terms, changes = self._fill(weights), []
        for (_, held, part, _), (w, matrix, slopes) in zip(self._each(), terms, strict=True):
            rest = w * self.gram / part
            changes += [rest * (1 - w) * (held @ matrix @ held.T - 1)]
            changes += [*rest * (held @ slopes @ held.T)]
        noise = (np.exp(weights[1]) + MIN_NOISE) * np.eye(len(self.gram))
        solved = np.linalg.inv(self.gram + noise) @ np.array(changes)
        return self.family.precision[2:, 2:] + np.tensordot(solved, solved, ([1, 2], [2, 1])) / 2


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

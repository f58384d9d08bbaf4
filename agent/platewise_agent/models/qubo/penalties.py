"""How strongly to regularize a quadratic form, judged from its training rows alone."""

from dataclasses import dataclass

import numpy as np

ROWS = 700
PAIR_SHARES = (0.03, 0.15, 0.35, 0.6)
NOISES = np.geomspace(2e-3, 20, 25)


@dataclass(frozen=True)
class Variances:
    """The variances of a linear coefficient, of an entry of Q, and of the noise.

    A coefficient's penalty is the noise over its variance.
    """

    linear: float
    pair: float
    noise: float

    def kernel(self, products: np.ndarray) -> np.ndarray:
        """The covariance of the form at two points, from their inner product."""
        return products * (self.linear + self.pair * products)


def choose_prior(z: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Variances:
    """The prior under which standardized results `y` at centred `z` are most probable."""
    some = np.sort(rng.permutation(len(y))[:ROWS])
    products, y = (z[some] @ z[some].T).astype(float), y[some]
    size = max(float(np.diag(products).mean()), 0.5)
    found = []
    for share in PAIR_SHARES:
        shape = Variances((1 - share) / size, share / size**2, 0)
        spectrum, vectors = np.linalg.eigh(shape.kernel(products) + 1)
        variances = spectrum.clip(0) + NOISES[:, None]
        # Two made-up results, and a mild taste for noise near a fifth, steady a tiny table.
        scales = (((vectors.T @ y) ** 2 / variances).sum(axis=1) + 2) / (len(y) + 2)
        costs = (len(y) + 2) * np.log(scales) + np.log(variances).sum(axis=1)
        costs += 0.25 * np.log(NOISES / 0.2) ** 2
        scale, noise = float(scales[costs.argmin()]), float(NOISES[costs.argmin()])
        found.append(
            (costs.min(), Variances(scale * shape.linear, scale * shape.pair, scale * noise))
        )
    return min(found, key=lambda one: one[0])[1]

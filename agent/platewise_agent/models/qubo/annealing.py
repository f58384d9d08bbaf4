"""The annealed QUBO: coefficients of ten bits each, found by an annealer (equations 2 to 7)."""

from dataclasses import dataclass
from functools import cached_property

import dimod
import numpy as np
from scipy import sparse

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.progress import track
from platewise_agent.models.qubo.form import Forms
from platewise_agent.models.qubo.penalties import choose_prior

BITS = 10
OFFSET = 2 ** (BITS - 1)
PER_SPREAD = 128  # a coefficient's steps in one standard deviation of the results
ROUNDS = 4
SWEEPS, PUBLISHED_SWEEPS = 20, 300
MAX_COUPLINGS = 5_000_000
MAX_PAIRS_IN_ROWS = 20_000_000


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """The error `c · gram · c - 2 moment · c` of coefficients c, less a constant.

    There is a coefficient for each bit, then for each pair of bits that some row has. `terms`
    holds its two bits, which are the same for a bit by itself.
    """

    terms: np.ndarray
    gram: sparse.csr_array
    moment: np.ndarray

    @classmethod
    def of(cls, x: np.ndarray, y: np.ndarray, couplings_each: int = 1) -> "LeastSquares":
        _check(float((np.count_nonzero(x, axis=1) ** 2.0).sum()) / 2, MAX_PAIRS_IN_ROWS)
        present = np.abs(x)
        pairs = np.argwhere(np.triu(present.T @ present, 1))
        _check(len(pairs), MAX_COUPLINGS // 100)
        columns = sparse.csc_array(x.astype(float))
        design = sparse.hstack([columns, columns[:, pairs[:, 0]] * columns[:, pairs[:, 1]]]).tocsr()
        _check(float((np.diff(design.indptr) ** 2.0).sum()), 100 * MAX_COUPLINGS)
        gram = (design.T @ design).tocsr()
        _check(gram.nnz * couplings_each / 2, MAX_COUPLINGS)
        singles = np.repeat(np.arange(x.shape[1]), 2).reshape(-1, 2)
        return cls(np.vstack([singles, pairs]), gram, design.T @ y)

    @cached_property
    def stiffness(self) -> float:
        """What moving a typical coefficient by one adds to the least error."""
        return float(np.median(self.gram.diagonal().clip(1)))

    def bqm(self, start: np.ndarray, moves: sparse.sparray) -> dimod.BinaryQuadraticModel:
        """The change in error over bits b, where the coefficients are `start + moves · b`."""
        products = moves.T @ self.gram @ moves
        linear = products.diagonal() + 2 * moves.T @ (self.gram @ start - self.moment)
        upper = sparse.triu(products, 1, format="coo")
        pairs = (upper.row, upper.col, 2 * upper.data)
        return dimod.BinaryQuadraticModel.from_numpy_vectors(linear, pairs, 0.0, "BINARY")

    def forms(self, coefficients: np.ndarray) -> Forms:
        bits = int((self.terms[:, 0] == self.terms[:, 1]).sum())
        values = coefficients.astype(np.float32)
        half = np.zeros((bits, bits), dtype=np.float32)
        half[*self.terms[bits:].T] = values[bits:] / 2
        return Forms(np.zeros(1, dtype=np.float32), values[None, :bits], (half + half.T)[None])


def _check(size: float, limit: int) -> None:
    if size > limit:
        raise PlatewiseError(
            f"qubo-annealed would need more than {MAX_COUPLINGS:,} couplings or "
            f"{MAX_COUPLINGS // 100:,} coefficients here; use qubo-ml, or fewer levels"
        )


def regularized(
    x: np.ndarray, y: np.ndarray, sampler: dimod.Sampler, rng: np.random.Generator
) -> Forms:
    """Anneal the squared error of standardized `y`, plus a penalty on the coefficients."""
    problem = LeastSquares.of(x, PER_SPREAD * y)
    prior = choose_prior(x - x.mean(axis=0), y, rng)
    single = problem.terms[:, 0] == problem.terms[:, 1]
    penalties = sparse.diags_array(prior.noise / np.where(single, prior.linear, 2 * prior.pair))
    problem = LeastSquares(problem.terms, (problem.gram + penalties).tocsr(), problem.moment)
    return problem.forms(_bit_by_bit(problem, np.zeros(len(single)), sampler, rng) / PER_SPREAD)


def as_published(
    x: np.ndarray, y: np.ndarray, sampler: dimod.Sampler, rng: np.random.Generator
) -> Forms:
    """One QUBO over all the bits, with no penalty. Coefficients are whole units of `y`."""
    problem = LeastSquares.of(x, y, BITS**2)
    count = len(problem.terms)
    moves = sparse.kron(sparse.eye_array(count), 2.0 ** np.arange(BITS)[None], format="csr")
    start = np.full(count, -float(OFFSET))
    heat = (1 / (OFFSET**2 * problem.stiffness), 2 / problem.stiffness)
    bits = _lowest(sampler, problem.bqm(start, moves), PUBLISHED_SWEEPS, heat, rng)
    return problem.forms(_bit_by_bit(problem, start + moves @ bits, sampler, rng))


def _bit_by_bit(
    problem: LeastSquares,
    coefficients: np.ndarray,
    sampler: dimod.Sampler,
    rng: np.random.Generator,
) -> np.ndarray:
    """Anneal from the highest bit down, with one variable for each coefficient at a time.

    With all ten at once, a step from 511 to 512 flips every bit, and `neal` stops far from the
    least error. Here a variable adds or takes a power of two, whatever that carries.
    """
    for power in track(np.repeat(2.0 ** np.arange(BITS - 1)[::-1], ROUNDS), "Annealing the QUBO"):
        steps = np.where(problem.gram @ coefficients > problem.moment, -power, power)
        steps = (coefficients + steps).clip(-OFFSET, OFFSET - 1) - coefficients
        model = problem.bqm(coefficients, sparse.diags_array(steps))
        unit = power**2 * problem.stiffness
        bits = _lowest(sampler, model, SWEEPS, (4 / unit, 100 / unit), rng)
        if model.energy((bits, range(len(bits)))) < 0:
            coefficients = coefficients + steps * bits
    return coefficients


def _lowest(
    sampler: dimod.Sampler,
    model: dimod.BinaryQuadraticModel,
    sweeps: int,
    betas: tuple[float, float],
    rng: np.random.Generator,
) -> np.ndarray:
    """The best sample, in the order of the variables."""
    if not model.num_variables:
        return np.empty(0, dtype=np.int8)
    usual = {"num_sweeps": sweeps, "beta_range": betas, "seed": int(rng.integers(2**31))}
    samples = sampler.sample(model, **{k: v for k, v in usual.items() if k in sampler.parameters})
    best = samples.record.sample[samples.record.energy.argmin()]
    return best[np.argsort(list(samples.variables))]

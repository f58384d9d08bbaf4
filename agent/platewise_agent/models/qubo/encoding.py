"""Reactions as the vector x of the QUBO (section 2.3.1 of the paper)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from platewise_agent.chemistry.fingerprints import LENGTHS, fingerprint, pieces
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.models.protocol import Cases
from platewise_agent.models.qubo.options import QuboOptions
from platewise_agent.space import EMPTY, Factor, Space
from platewise_agent.tables.headings import words

MAX_BITS = 6000
MAX_CELLS = 200_000_000
ROWS_FOR_ONE_HOT = 5  # for each substrate, on average

Coder = Callable[[Factor], np.ndarray]
"""The bits of each of a factor's levels, shape (levels, bits), new levels included."""


@dataclass(frozen=True, eq=False)
class Encoding:
    """x is each factor's bits, then the fingerprints of the reaction as a whole.

    `coders` holds the factors that are not `fingerprinted`. Of the fingerprints' bits only those
    `kept` vary in training. `weights` has one for each bit, and keeps a long fingerprint from
    drowning the conditions.
    """

    options: QuboOptions
    coders: dict[int, Coder]
    fingerprinted: tuple[int, ...]
    kept: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, cases: Cases, options: QuboOptions) -> "Encoding":
        factors = cases.space.factors
        substrates = tuple(f for f in cases.substrates if factors[f].spec.substances)
        options = _settled(options, [factors[f] for f in substrates], len(cases))
        whole = options.encoding in LENGTHS and options.reaction != "each"
        coders, weights = {}, []
        for number, factor in enumerate(factors):
            held = cases.rows[:, cases.space.layout.slots[number]]
            if number not in substrates or options.encoding == "one-hot":
                _check(len(factor.levels), len(cases))
                coders[number] = _condition(factor, held[held != EMPTY], options)
                weights.append(np.ones(coders[number](factor).shape[1]))
            elif not whole:
                coders[number] = _structure(factor, options)
                weights.append(_weights(coders[number](factor), 1))
        encoding = cls(options, coders, substrates if whole else (), np.empty(0, int), np.empty(0))
        if whole:
            bits = encoding._reactions(cases)
            encoding = replace(encoding, kept=np.flatnonzero(np.ptp(bits, axis=0)))
            weights.append(_weights(bits[:, encoding.kept], 2))
        encoding = replace(encoding, weights=np.concatenate(weights).astype(np.float32))
        _check(len(encoding.weights), len(cases))
        return encoding

    def tables(self, space: Space) -> dict[int, tuple[slice, np.ndarray]]:
        """By factor: its place in x, and each level's bits, with a last row for an empty slot."""
        tables, start = {}, 0
        for number, coder in self.coders.items():
            bits = np.pad(coder(space.factors[number]).astype(np.float32), ((0, 1), (0, 0)))
            tables[number] = slice(start, start := start + bits.shape[1]), bits
        return tables

    def __call__(self, cases: Cases) -> np.ndarray:
        """Shape (cases, bits). A difference of fingerprints can be -1."""
        x = np.zeros((len(cases), len(self.weights)), dtype=np.float32)
        for number, (place, bits) in self.tables(cases.space).items():
            for slot in cases.rows[:, cases.space.layout.slots[number]].T:
                x[:, place] += bits[slot]
        if len(self.kept):
            x[:, -len(self.kept) :] = self._reactions(cases)[:, self.kept]
        return x

    def _reactions(self, cases: Cases) -> np.ndarray:
        one, way = _fingerprinter(self.options), self.options.reaction
        rows = cases.molecules(self.fingerprinted)
        known = {row: reduce(np.logical_or, map(one, row), one("")) for row in set(rows)}
        parts = {"reac": np.array([known[row] for row in rows], dtype=np.int8)}
        if way != "reac_only":
            if not cases.products or not all(cases.products):
                raise PlatewiseError(
                    f"reaction={way} needs each row's product; give its SMILES in a column "
                    "`product`, or fit with --option reaction=reac_only"
                )
            parts["prod"] = np.array([one(smiles) for smiles in cases.products], dtype=np.int8)
            parts["diff"] = parts["prod"] - parts["reac"]
        return np.hstack([parts[name] for name in way.split("_") if name != "only"])


def _settled(options: QuboOptions, substrates: list[Factor], rows: int) -> QuboOptions:
    """The options with an encoding that the table can have."""
    if options.encoding == "auto":
        sparse = any(
            ROWS_FOR_ONE_HOT * len(factor.levels) > max(rows, 250) for factor in substrates
        )
        asked = options.reaction not in ("reac_only", "each")
        options = options.model_copy(update={"encoding": "maccs" if sparse or asked else "one-hot"})
    if options.encoding != "one-hot" and not substrates:
        raise PlatewiseError(
            f"encoding={options.encoding} needs substrates with structures; "
            "name a column of SMILES with --substrate, or call a campaign's factor substrate"
        )
    if options.bits and options.encoding not in ("avalon", "ecfp4"):
        raise PlatewiseError("bits goes with encoding=avalon or encoding=ecfp4; leave it out")
    if options.encoding not in LENGTHS and options.reaction not in ("reac_only", "each"):
        raise PlatewiseError("reaction goes with a fingerprint, such as encoding=maccs; give one")
    return options


def _check(bits: int, rows: int) -> None:
    if bits > MAX_BITS or bits * rows > MAX_CELLS:
        raise PlatewiseError(
            f"the QUBO would have {bits:,} bits for {rows:,} rows, and the limits are {MAX_BITS:,} "
            f"bits and {MAX_CELLS:,} bits times rows; give --option encoding=maccs, or --ignore "
            "a column with many levels"
        )


def _weights(bits: np.ndarray, worth: float) -> np.ndarray:
    """Weights under which the bits vary as much as `worth` one-hot factors."""
    return np.full(bits.shape[1], np.sqrt(worth / max(bits.var(axis=0).sum(), worth)))


def _fingerprinter(options: QuboOptions) -> Callable[[str], np.ndarray]:
    length = options.bits or LENGTHS[options.encoding]
    return partial(fingerprint, kind=options.encoding, length=length)


def _structure(trained: Factor, options: QuboOptions) -> Coder:
    if options.encoding == "substructure":
        known = sorted({piece for smiles in trained.smiles for piece in pieces(smiles or "")})
        _check(len(known), len(trained.levels))
        return lambda factor: np.array(
            [[piece in has for piece in known] for has in (pieces(s or "") for s in factor.smiles)]
        )
    one = _fingerprinter(options)
    varied = np.ptp([one(smiles or "").view(np.int8) for smiles in trained.smiles], axis=0) > 0
    return lambda factor: np.array([one(smiles or "")[varied] for smiles in factor.smiles])


def _condition(trained: Factor, held: np.ndarray, options: QuboOptions) -> Coder:
    """`held` has the level of each training row."""
    if trained.spec.numeric:
        heat = "°" in trained.spec.unit or {"t", "temp", "temperature"} & {*words(trained.name)}
        return _number(trained, held, options.temperature if heat else "bins", options.bins)
    count = len(trained.levels)

    def one_hot(factor: Factor) -> np.ndarray:
        bits = np.eye(len(factor.levels), count, dtype=np.float32)
        bits[count:] = np.bincount(held, minlength=count) / max(len(held), 1)  # an average level
        return bits

    return one_hot


def _numbers(factor: Factor) -> np.ndarray:
    return np.array([np.nan if isinstance(level, str) else level for level in factor.levels])


def _number(trained: Factor, held: np.ndarray, way: str, bins: int) -> Coder:
    values = _numbers(trained)
    offered = np.unique(values[np.isfinite(values)])
    if way == "none":
        return lambda factor: np.empty((len(factor.levels), 0))
    if len(offered) > bins:  # bins that hold equally many rows
        shares = np.arange(1, bins) / bins
        edges = np.unique(np.nanquantile(np.append(values[held], offered[[0, -1]]), shares))
    else:
        edges = (offered[1:] + offered[:-1]) / 2
    zero = min(np.floor(offered[0]), 0)
    places = max(int(np.ceil(offered[-1]) - zero).bit_length(), 1)

    def code(numbers: np.ndarray) -> np.ndarray:
        if way == "bins":
            return np.eye(len(edges) + 1)[np.searchsorted(edges, numbers)]
        whole = np.rint(np.nan_to_num(numbers) - zero).clip(0, 2**places - 1).astype(np.int64)
        return (whole[:, None] >> np.arange(places) & 1).astype(float)

    seen = values[held][np.isfinite(values[held])]
    average = code(seen if len(seen) else offered).mean(axis=0)
    return lambda f: np.where(np.isnan(_numbers(f))[:, None], average, code(_numbers(f)))

"""Mayr's parameters, from which log k at 20 °C is sN (N + E), with k in L/(mol s)."""

import csv
import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

SOLVENTS = {"DCM": "ClCCl", "MeCN": "CC#N", "DMSO": "CS(C)=O", "water": "O"}
"""Those in which nucleophiles were measured."""

_COLUMNS = ("role", "smiles", "solvent", "N", "sN", "E")


class Nucleophile(NamedTuple):
    smiles: str
    solvent: str
    N: float
    sN: float


class Electrophile(NamedTuple):
    smiles: str
    E: float


@dataclass(frozen=True)
class Measured:
    """One structure may have several entries: in several solvents, or at several sites."""

    nucleophiles: tuple[Nucleophile, ...]
    electrophiles: tuple[Electrophile, ...]

    @classmethod
    def of(cls, rows: Iterable[Mapping[str, str]]) -> "Measured":
        """From rows like those of `to_csv`."""
        nucleophiles, electrophiles = [], []
        for row in rows:
            if row["role"] == "nucleophile":
                numbers = float(row["N"]), float(row["sN"])
                nucleophiles.append(Nucleophile(row["smiles"], row["solvent"], *numbers))
            else:
                electrophiles.append(Electrophile(row["smiles"], float(row["E"])))
        return cls(tuple(sorted(nucleophiles)), tuple(sorted(electrophiles)))

    def to_csv(self) -> bytes:
        out = io.StringIO()
        writer = csv.DictWriter(out, _COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows({"role": "nucleophile", **one._asdict()} for one in self.nucleophiles)
        writer.writerows({"role": "electrophile", **one._asdict()} for one in self.electrophiles)
        return out.getvalue().encode()

    def only(self, nucleophiles: Iterable[int], electrophiles: Iterable[int]) -> "Measured":
        return Measured(
            tuple(self.nucleophiles[i] for i in nucleophiles),
            tuple(self.electrophiles[i] for i in electrophiles),
        )

    def smiles(self, role: str) -> list[str]:
        entries = self.nucleophiles if role == "nucleophile" else self.electrophiles
        return [one.smiles for one in entries]

    @cached_property
    def solvents(self) -> list[str]:
        return [one.solvent for one in self.nucleophiles]

    def parameters(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """N and sN of shape (nucleophiles,), and E of shape (electrophiles,)."""
        n, s = np.array([(one.N, one.sN) for one in self.nucleophiles]).T
        return n, s, np.array([one.E for one in self.electrophiles])

    def log_k(self) -> np.ndarray:
        """Shape (nucleophiles, electrophiles)."""
        return mayr(*self.parameters())


def mayr(n: np.ndarray, s: np.ndarray, e: np.ndarray) -> np.ndarray:
    """The log k of every pair, shape (nucleophiles, electrophiles)."""
    return s[:, None] * (n[:, None] + e)

"""Hückel theory: what a π system loses when one of its atoms forms a new bond.

Energies are in units of β, so that a larger one is more stable. The heteroatom parameters are
near the textbook ones, and were not fitted to rate constants.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rdkit import Chem

# By element and the π electrons that the atom gives: its Coulomb term h, and its bonds' factor k.
_ATOMS = {
    ("B", 0): (-0.45, 0.73),
    ("N", 1): (0.5, 1.0),
    ("N", 2): (1.4, 0.9),
    ("O", 1): (1.0, 1.05),
    ("O", 2): (2.1, 0.7),
    ("F", 2): (2.7, 0.5),
    ("P", 1): (0.2, 0.75),
    ("P", 2): (0.75, 0.5),
    ("S", 1): (0.45, 0.8),
    ("S", 2): (1.1, 0.6),
    ("Cl", 2): (2.0, 0.4),
    ("Br", 2): (1.5, 0.3),
}
_SULFONYL = (-0.3, 0.6)  # an empty orbital, which stands for the whole group
_PER_CHARGE = 1.0
_SINGLE_BOND = 0.9
_BY_SIGMA_NEIGHBOUR = {"C": -0.12, "Si": -0.15, "Ge": -0.15, "Sn": -0.2, "B": -0.4}
_BY_BETA_NEIGHBOUR = {"F": 0.12, "Si": -0.12, "Ge": -0.15, "Sn": -0.2, "B": -0.3}
_INDUCED = 0.1
_FRONTIER_WIDTH = 0.3


class Attack(NamedTuple):
    """`moved` is the π electrons that each atom gains.

    The `numbers` are the energy lost, the frontier orbital's energy and its weight at the site,
    the site's π charge and Coulomb term, and the logarithm of the size of the π system.
    """

    numbers: tuple[float, ...]
    moved: np.ndarray


@dataclass(frozen=True, eq=False)
class PiSystem:
    """`matrix` has shape (atoms, atoms). An atom outside every π system has -1 `electrons`."""

    matrix: np.ndarray
    electrons: np.ndarray

    @classmethod
    def of(cls, molecule: Chem.Mol) -> "PiSystem":
        atoms = list(molecule.GetAtoms())
        given = [_electrons(atom) for atom in atoms]
        own, factor = np.array([*map(_parameters, atoms, given)]).T
        matrix = np.diag(own)
        for bond in molecule.GetBonds():
            ends = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
            for i, j in (ends, ends[::-1]):
                if given[i] >= 0 and given[j] >= 0:
                    single = bond.GetBondType() == Chem.BondType.SINGLE
                    matrix[i, j] = factor[i] * factor[j] * (_SINGLE_BOND if single else 1)
                    matrix[i, i] += _INDUCED * max(own[j], 0)
                elif given[i] >= 0:
                    matrix[i, i] += _substituent(atoms[j], i)
        return cls(matrix, np.array(given))

    def attacked(self, site: int, donated: int) -> Attack:
        """At a site that gives `donated` electrons to the new bond: 2, or 0 as an electrophile."""
        moved = np.zeros(len(self.matrix))
        if self.electrons[site] < 0 or (not donated and self.electrons[site] == 2):
            return Attack((0,) * 6, moved)  # a σ bond or a lone atom reacts
        members = self._conjugated(site)
        matrix, count = self.matrix[np.ix_(members, members)], int(self.electrons[members].sum())
        energies, orbitals = np.linalg.eigh(-matrix)
        filled, before = _filling(energies, count), orbitals**2
        rest, rest_orbitals = np.linalg.eigh(-matrix[1:, 1:])
        rest_filled = _filling(rest, count - donated)
        moved[members[1:]] = rest_orbitals**2 @ rest_filled - before[1:] @ filled
        # The frontier orbital, of those that reach the site.
        sign, open_share = donated - 1, filled / 2 if donated else 1 - filled / 2
        reach = before[0] * open_share * np.exp(sign * energies / _FRONTIER_WIDTH) + 1e-12
        numbers = (
            rest @ rest_filled - energies @ filled - donated * matrix[0, 0],
            sign * _FRONTIER_WIDTH * np.log(reach.sum()),
            reach @ (_same_level(energies) @ before[0]) / reach.sum(),
            1 - before[0] @ filled,
            matrix[0, 0],
            np.log(len(members)),
        )
        return Attack(numbers, moved)

    def _conjugated(self, site: int) -> list[int]:
        members = [site]
        for atom in members:
            members += [j for j in np.flatnonzero(self.matrix[atom]).tolist() if j not in members]
        return members


def _same_level(energies: np.ndarray) -> np.ndarray:
    return np.abs(energies[:, None] - energies) < 1e-6


def _filling(energies: np.ndarray, electrons: int) -> np.ndarray:
    """From the lowest orbital up. Those of one energy share alike, so their order is no matter."""
    level = _same_level(energies)
    return level @ np.clip(electrons - 2 * np.arange(len(energies)), 0, 2) / level.sum(axis=1)


def _hypervalent(atom: Chem.Atom) -> bool:
    return atom.GetSymbol() in ("S", "P") and atom.GetTotalValence() > 3


def _electrons(atom: Chem.Atom) -> int:
    symbol, charge = atom.GetSymbol(), atom.GetFormalCharge()
    if _hypervalent(atom):
        return 0
    if atom.GetTotalValence() > atom.GetTotalDegree():
        if any(map(_hypervalent, atom.GetNeighbors())) and atom.GetDegree() == 1 and symbol == "O":
            return -1
        doubled = [
            b.GetOtherAtom(atom) for b in atom.GetBonds() if b.GetBondType() == Chem.BondType.DOUBLE
        ]
        return 2 if any(map(_hypervalent, doubled)) else 1  # an ylide is a carbanion
    if symbol == "C":
        return 1 - charge if charge else -1
    if symbol == "B":
        return -1 if charge else 0
    return 2 if (symbol, 2) in _ATOMS and charge <= 0 else -1


def _parameters(atom: Chem.Atom, electrons: int) -> tuple[float, float]:
    if _hypervalent(atom):
        return _SULFONYL
    symbol, charge = atom.GetSymbol(), atom.GetFormalCharge()
    if symbol == "C":
        return 0.0, 1.0
    own, factor = _ATOMS.get((symbol, 1 if charge < 0 else electrons), (0.0, 1.0))
    return own + _PER_CHARGE * max(charge, 0), factor


def _substituent(atom: Chem.Atom, on: int) -> float:
    """How a saturated atom shifts the Coulomb term of the atom that it is `on`."""
    if atom.GetFormalCharge() > 0:
        return 0.4
    beyond = (other.GetSymbol() for other in atom.GetNeighbors() if other.GetIdx() != on)
    shift = sum(_BY_BETA_NEIGHBOUR.get(symbol, 0) for symbol in beyond)
    return _BY_SIGMA_NEIGHBOUR.get(atom.GetSymbol(), 0) + shift

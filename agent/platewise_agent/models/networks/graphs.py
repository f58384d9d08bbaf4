"""Molecules as graphs of heavy atoms: the one featurizer of the networks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate

import numpy as np
import torch
from rdkit import Chem
from torch import Tensor

from platewise_agent.chemistry.structures import parse

_HYBRIDS = Chem.HybridizationType
_ONE_OF: tuple[tuple[Callable[[Chem.Atom], object], Sequence[object]], ...] = (
    (Chem.Atom.GetAtomicNum, (*range(1, 36), *range(37, 54), *range(55, 59), *range(72, 84))),
    (Chem.Atom.GetFormalCharge, range(-2, 4)),
    (Chem.Atom.GetDegree, range(7)),
    (Chem.Atom.GetHybridization, (_HYBRIDS.SP, _HYBRIDS.SP2, _HYBRIDS.SP3)),
    (Chem.Atom.GetTotalNumHs, range(5)),
    (Chem.Atom.GetTotalValence, range(7)),
    # R and S, since clockwise and anticlockwise depend on the order of the atoms.
    (lambda atom: atom.HasProp("_CIPCode") and atom.GetProp("_CIPCode"), ("R", "S")),
)
_CODES = [{value: code for code, value in enumerate(values)} for _, values in _ONE_OF]
*_STARTS, _FIRST_FLAG = accumulate((len(codes) + 1 for codes in _CODES), initial=0)
_FLAGS = [
    Chem.MolFromSmarts(smarts)
    for smarts in (
        "[$([N,n;!H0]),$([O,S;H1])]",  # donor
        "[$([O,S;X1,X2]),$([N;+0;!$(N-[C,S]=O)]),$([n,o,s;X2])]",  # acceptor
        "[a]",
        "[R]",
        *(f"[r{size}]" for size in range(3, 9)),
    )
]
_BONDS = (Chem.BondType.SINGLE, Chem.BondType.DOUBLE, Chem.BondType.TRIPLE, Chem.BondType.AROMATIC)
_STEREO = (Chem.BondStereo.STEREOE, Chem.BondStereo.STEREOZ)

ATOM_FEATURES = _FIRST_FLAG + len(_FLAGS)
BOND_FEATURES = len(_BONDS) + len(_STEREO) + 2
FAR = 30
"""The distance, in bonds, between the fragments of a salt, and the most between any atoms."""


@dataclass(frozen=True, eq=False)
class Graph:
    """`atoms` is (atoms, ATOM_FEATURES) of 0 and 1, and `distances` (atoms, atoms) counts bonds.

    `bonds` is (2 × bonds, 3): from, to, and the bond's features as the bits of a number.
    """

    atoms: np.ndarray
    bonds: np.ndarray
    distances: np.ndarray


@lru_cache(maxsize=65536)
def graph_of(smiles: str) -> Graph:
    """The graph of a canonical SMILES, with its atoms in the order written."""
    molecule = parse(smiles)
    count = molecule.GetNumAtoms()
    atoms = np.zeros((count, ATOM_FEATURES), dtype=np.uint8)
    listed = [molecule.GetAtomWithIdx(index) for index in range(count)]
    for (read, _), codes, start in zip(_ONE_OF, _CODES, _STARTS, strict=True):
        atoms[np.arange(count), [start + codes.get(read(atom), len(codes)) for atom in listed]] = 1
    for column, pattern in enumerate(_FLAGS, _FIRST_FLAG):
        atoms[[i for (i,) in molecule.GetSubstructMatches(pattern, maxMatches=count)], column] = 1
    bonds = []
    for bond in map(molecule.GetBondWithIdx, range(molecule.GetNumBonds())):
        kind = _bond_bits(
            bond.GetBondType(), bond.GetStereo(), bond.IsInRing(), bond.GetIsConjugated()
        )
        ends = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
        bonds += [(*ends, kind), (*ends[::-1], kind)]
    distances = Chem.GetDistanceMatrix(molecule).clip(0, FAR).astype(np.uint8)
    return Graph(atoms, np.array(bonds, dtype=np.int32).reshape(-1, 3), distances)


@lru_cache
def _bond_bits(kind: Chem.BondType, stereo: Chem.BondStereo, *flags: bool) -> int:
    features = [*(kind == one for one in _BONDS), *(stereo == one for one in _STEREO), *flags]
    return sum(on << bit for bit, on in enumerate(features))


@dataclass(frozen=True, eq=False)
class Molecules:
    """Graphs side by side as tensors, with the device and precision of `like`."""

    graphs: Sequence[Graph]
    like: Tensor

    def __len__(self) -> int:
        return len(self.graphs)

    def indices(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, dtype=torch.long, device=self.like.device)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.array([len(graph.atoms) for graph in self.graphs])

    @cached_property
    def starts(self) -> np.ndarray:
        """The index of each molecule's first atom."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def atoms(self) -> Tensor:
        return torch.tensor(np.vstack([graph.atoms for graph in self.graphs])).to(self.like)

    @cached_property
    def owners(self) -> Tensor:
        """Each atom's molecule."""
        return self.indices(np.repeat(np.arange(len(self)), self.sizes))

    def summed(self, atoms: Tensor) -> Tensor:
        """From shape (atoms, width) to (molecules, width)."""
        return atoms.new_zeros(len(self), atoms.shape[1]).index_add_(0, self.owners, atoms)

    @cached_property
    def bonds(self) -> tuple[Tensor, Tensor, Tensor, list[int]]:
        """The atoms each bond runs from and to, by kind; each kind's features, and its count."""
        bonds = np.vstack([graph.bonds for graph in self.graphs])
        bonds[:, :2] += np.repeat(self.starts, [len(g.bonds) for g in self.graphs])[:, None]
        bonds = bonds[np.argsort(bonds[:, 2], kind="stable")]
        kinds, counts = np.unique(bonds[:, 2], return_counts=True)
        features = torch.tensor(kinds[:, None] >> np.arange(BOND_FEATURES) & 1).to(self.like)
        return self.indices(bonds[:, 0]), self.indices(bonds[:, 1]), features, counts.tolist()

    @cached_property
    def padded(self) -> tuple[list[tuple[Tensor, Tensor, Tensor]], Tensor]:
        """Groups of like size for attention, and each atom's place among all their slots.

        A group has its atoms' indices (molecules, slots), which slots are filled, and a matrix
        (molecules, slots, slots) that adds the softmax of minus the distances to the adjacency.
        """
        groups, places, used = [], np.empty(self.sizes.sum(), dtype=int), 0
        slots = -(-self.sizes // 16) * 16
        for size in np.unique(slots):
            members = np.flatnonzero(slots == size)
            filled = np.arange(size) < self.sizes[members, None]
            atoms = np.where(filled, self.starts[members, None] + np.arange(size), 0)
            distances = np.full((len(members), size, size), np.inf, dtype=np.float32)
            for square, member in zip(distances, members.tolist(), strict=True):
                count = self.sizes[member]
                square[:count, :count] = self.graphs[member].distances
            apart = torch.tensor(distances).to(self.like)
            parts = torch.stack([(-apart).exp(), (apart == 1).to(apart)])
            structure = (parts / parts.sum(dim=-1, keepdim=True).clip(1)).sum(dim=0)
            groups.append((self.indices(atoms), self.indices(filled).bool(), structure))
            places[atoms[filled]] = used + np.flatnonzero(filled)
            used += filled.size
        return groups, self.indices(places)

"""Molecules as numbers, seen from the atom at which they react."""

import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator, rdPartialCharges

from platewise_agent.chemistry.structures import parse
from platewise_agent.chemistry.tanimoto import Bags
from platewise_agent.reactivity.orbitals import PiSystem
from platewise_agent.reactivity.sites import Role, find_sites
from platewise_agent.reactivity.species import skeleton

_MORGAN = rdFingerprintGenerator.GetMorganGenerator(radius=2)
_IMINIUM = Chem.MolFromSmarts("[#7+;!D1;!$(*~[+,-])]")
_REACH = 6  # bonds from the site
_FALL_OFF = 0.55  # of an inductive effect, for each bond

# Each matches one atom. A descriptor counts them, the more the nearer they are to the site.
_GROUPS = tuple(
    map(
        Chem.MolFromSmarts,
        (
            "[N+;$(N(=O)[O-])]",
            "[C;$(C#N)]",
            "[#6;$([#6](=O)([#6])[#6]),$([CH]=O)]",
            "[#6;$([#6](=O)[#7,#8])]",
            "[S,P;$(*=O)]",
            "F",
            "[Cl,Br,I]",
            "[#8X2,#16X2]",
            "[#7X3+0]",
            "[#7X2+0]",
            "[Si,Ge,Sn,Pb]",
            "[CX4]",
            "c",
            "[+;!$([+]~[-])]",
            "[-;!$([-]~[+])]",
        ),
    )
)
# Field effects of those groups, near Swain and Lupton's F.
_FIELD = np.array(
    [0.65, 0.5, 0.33, 0.3, 0.55, 0.3, 0.42, 0.28, 0.12, 0.2, -0.03, -0.01, 0.04, 0.9, -0.3]
)


@dataclass(frozen=True, eq=False)
class Descriptions:
    """A row for each molecule. The last three are sets of hashes, padded with zeros.

    `family` indexes `families(role)`, or is -1. `groups` has each atom with its heteroatom
    neighbours, `whole` the molecule's substructures, and `near` what lies how far from the site.
    """

    family: np.ndarray
    skeleton: np.ndarray
    numbers: np.ndarray
    groups: np.ndarray
    whole: np.ndarray
    near: np.ndarray

    def __len__(self) -> int:
        return len(self.family)

    def __getitem__(self, rows: np.ndarray) -> "Descriptions":
        return Descriptions(**{name: part[rows] for name, part in self.arrays().items()})

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def describe(species: Sequence[str], role: Role, rank: int = 0) -> Descriptions:
    """One or more single molecules or ions, each at the site of its first or second family."""
    rows = [_describe(one, role, rank) for one in species]
    family, skeletons, numbers, *sets = zip(*rows, strict=True)
    return Descriptions(
        np.array(family), np.array(skeletons), np.array(numbers, np.float32), *map(_padded, sets)
    )


def tanimoto(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Between two arrays of sets, shape (len(first), len(second))."""
    known = np.union1d(first, second)
    return Bags.of_padded(first, known).tanimoto(Bags.of_padded(second, known))


@lru_cache(maxsize=8192)
def _describe(species: str, role: Role, rank: int) -> tuple:
    molecule = parse(species)
    atoms = list(molecule.GetAtoms())
    family, sites = find_sites(molecule, role, rank)
    distances = Chem.GetDistanceMatrix(molecule)
    system, donated = PiSystem.of(molecule), 2 * (role == "nucleophile")
    present = np.zeros((len(atoms), len(_GROUPS)))
    for column, group in enumerate(_GROUPS):
        present[[atom for (atom,) in molecule.GetSubstructMatches(group)], column] = 1
    nearby = np.where(distances > 0, _FALL_OFF ** (distances - 1), 0) @ present
    field = nearby @ _FIELD
    attacks = {site: system.attacked(site, donated) for site in sites or [0]}
    site = min(
        attacks, key=lambda i: round(attacks[i].numbers[0] + 0.2 * (donated - 1) * field[i], 6)
    )
    moved = attacks[site].moved
    numbers = [
        *attacks[site].numbers,
        field[site],
        moved @ field,
        *moved @ _sinks(molecule, system),
    ]
    numbers += [*nearby[site], *_site(molecule, site, distances[site])]
    kinds = [_kind(atom) for atom in atoms]
    near: Counter[object] = Counter()
    for atom, kind, far in zip(atoms, kinds, distances[site].astype(int).tolist(), strict=True):
        if far <= _REACH:
            near[far, kind] += 1 + (far < 2)
            near[far, kind, atom.GetTotalNumHs()] += far < 4
    return (
        family,
        skeleton(species),
        numbers,
        sorted({_hash(_group(atom, kinds)) for atom in atoms}),
        _counted(_MORGAN.GetSparseCountFingerprint(molecule).GetNonzeroElements()),
        _counted(near),
    )


def _sinks(molecule: Chem.Mol, system: PiSystem) -> np.ndarray:
    """Which atoms are amines, other donors, acceptors and aromatic, shape (atoms, 4)."""
    atoms = list(molecule.GetAtoms())
    element = np.array([atom.GetAtomicNum() for atom in atoms])
    donor, nitrogen = (system.electrons == 2) & (element != 6), element == 7
    amine = donor & nitrogen
    amine[[atom for (atom,) in molecule.GetSubstructMatches(_IMINIUM)]] = True
    aromatic = [atom.GetIsAromatic() for atom in atoms]
    return np.column_stack([amine, donor & ~amine, (element != 6) & ~donor & ~amine, aromatic])


def _site(molecule: Chem.Mol, site: int, distances: np.ndarray) -> list[float | np.integer]:
    """The site's element, charge and crowding, and the molecule's charge and size."""
    rdPartialCharges.ComputeGasteigerCharges(molecule)
    atom, charge = molecule.GetAtomWithIdx(site), Chem.GetFormalCharge(molecule)
    partial = atom.GetDoubleProp("_GasteigerCharge") + atom.GetDoubleProp("_GasteigerHCharge")
    neighbours = atom.GetNeighbors()
    return [
        float(np.nan_to_num(partial, posinf=0, neginf=0)),
        np.sign(charge),
        atom.GetFormalCharge(),
        *(atom.GetSymbol() == symbol for symbol in "CNO"),
        atom.GetAtomicNum() > 10,
        atom.GetAtomicNum() > 36,
        atom.GetTotalNumHs(),
        atom.GetDegree(),
        atom.GetTotalValence() > atom.GetTotalDegree(),
        atom.GetIsAromatic(),
        atom.IsInRing(),
        atom.IsInRingSize(5),
        sum(other.GetIsAromatic() for other in neighbours),
        sum(other.GetSymbol() == "C" and other.GetTotalDegree() == 4 for other in neighbours),
        np.count_nonzero(distances == 2),
        np.count_nonzero(distances == 3),
        np.log(len(distances)),
    ]


def _kind(atom: Chem.Atom) -> tuple[int, int, int, bool]:
    return atom.GetAtomicNum(), atom.GetFormalCharge(), atom.GetTotalDegree(), atom.GetIsAromatic()


def _group(atom: Chem.Atom, kinds: Sequence[tuple[int, int, int, bool]]) -> object:
    """An atom, and for a heteroatom the other heteroatoms that it is bound to."""
    others = {other.GetAtomicNum() for other in atom.GetNeighbors()} - {6}
    bound = sorted(others) if atom.GetAtomicNum() != 6 else []
    return kinds[atom.GetIdx()], atom.GetNumRadicalElectrons(), bound


def _hash(value: object) -> int:
    """The same in every process, and never zero."""
    return zlib.crc32(repr(value).encode()) >> 1 | 1


def _counted(counts: Mapping) -> list[int]:
    """Counts as a set, in which something that occurs twice is two members."""
    return sorted({_hash((key, nth)) for key, count in counts.items() for nth in range(count)})


def _padded(sets: Iterable[Sequence[int]]) -> np.ndarray:
    width = max(map(len, sets))
    return np.array([[*members, *[0] * (width - len(members))] for members in sets], np.int32)

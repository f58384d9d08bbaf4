"""Reaction centres: the reactants' atoms that reach the product with other bonds or hydrogens.

They come from the user's atom maps, else from templates, else from an automatic mapper.
"""

import csv
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from itertools import product as pairings
from typing import Literal

from rdkit import Chem, rdBase
from rdkit.Chem import rdChemReactions

from platewise_agent.chemistry.structures import canonical, parse
from platewise_agent.models.networks.mapper import mapped
from platewise_agent.models.reactions import is_mapped, sides_of

Source = Literal["atom maps", "template", "mapper", "reactive groups", "none"]
MAX_OUTCOMES = 32

_REACTIVE = [
    Chem.MolFromSmarts(smarts)
    for smarts in (
        "[$([#6][Br,I,B,Sn,Zn,Mg]),$([#6]OS(=O)=O),$([C,S](=O)[Cl,F])]",
        "[$([#6]Cl),$(C(=O)[OH]),$([N;!H0;!$(N[C,S]=O)])]",
        "[$([#7,O,S;!H0]),$([CH]#C),$([CX3](=O)[#6])]",
    )
]


@dataclass(frozen=True)
class Centre:
    """For each reactant's canonical SMILES, the indices of its atoms in the centre."""

    atoms: Mapping[str, Sequence[int]]
    source: Source


def find_centre(
    molecules: tuple[str, ...], product: str, written: str = "", mapper: bool = False
) -> Centre:
    """The centre, given sorted canonical SMILES and any reaction SMILES as `written`."""
    if is_mapped(written) and (atoms := _from_maps(written)):
        return Centre(atoms, "atom maps")
    if product and (atoms := _from_templates(molecules, product)):
        return Centre(atoms, "template")
    if product and mapper and (atoms := _from_maps(mapped(molecules, product))):
        return Centre(atoms, "mapper")
    return Centre({}, "none")


def likely_centre(substrates: Sequence[str]) -> Centre:
    """Without a known centre: the atoms of each substrate's most reactive kind of group."""
    atoms = {smiles: sites for smiles in substrates if (sites := _sites(smiles))}
    return Centre(atoms, "reactive groups" if atoms else "none")


@lru_cache(maxsize=65536)
def _sites(smiles: str) -> tuple[int, ...]:
    matches = (_molecule(smiles).GetSubstructMatches(pattern) for pattern in _REACTIVE)
    return tuple(sorted(index for (index,) in next(filter(None, matches), ())))


@lru_cache(maxsize=4096)
def _molecule(smiles: str) -> Chem.Mol:
    return parse(smiles)


def _surroundings(atom: Chem.Atom) -> tuple[int, set[tuple[int, int, float]]]:
    ends = ((bond.GetOtherAtom(atom), bond.GetBondTypeAsDouble()) for bond in atom.GetBonds())
    bonds = {(end.GetAtomMapNum(), end.GetAtomicNum(), order) for end, order in ends}
    return atom.GetTotalNumHs(), bonds


def _from_maps(written: str) -> dict[str, Sequence[int]]:
    if not written:
        return {}
    left, middle, right = sides_of(written)
    after = {
        atom.GetAtomMapNum(): _surroundings(atom)
        for text in right
        for atom in parse(text).GetAtoms()
        if atom.GetAtomMapNum()
    }
    centre: dict[str, Sequence[int]] = {}
    for text in filter(is_mapped, left + middle):
        molecule = parse(text)
        changed = [
            atom.GetIdx()
            for atom in molecule.GetAtoms()
            if atom.GetAtomMapNum() in after and after[atom.GetAtomMapNum()] != _surroundings(atom)
        ]
        if changed:
            smiles = canonical(text)
            ours = _molecule(smiles)
            order = ours.GetSubstructMatch(molecule, useChirality=True)
            order = order or ours.GetSubstructMatch(molecule)
            if order:
                centre[smiles] = sorted({*centre.get(smiles, ()), *(order[i] for i in changed)})
    return centre


@cache
def _templates() -> list[rdChemReactions.ChemicalReaction]:
    """In each, the atoms mapped 1 and 2 are the centre."""
    lines = files(__package__).joinpath("templates.csv").read_text("utf-8").splitlines()
    with rdBase.BlockLogs():
        return [rdChemReactions.ReactionFromSmarts(row["smarts"]) for row in csv.DictReader(lines)]


@lru_cache(maxsize=262144)
def _fits(smiles: str, template: int, place: int) -> bool:
    return _molecule(smiles).HasSubstructMatch(_templates()[template].GetReactantTemplate(place))


def _from_templates(molecules: tuple[str, ...], product: str) -> dict[str, Sequence[int]]:
    """The centre of the first template that gives the product."""
    wanted = _skeleton(product)
    for number, template in enumerate(_templates()):
        places = range(template.GetNumReactantTemplates())
        fitting = ([one for one in molecules if _fits(one, number, place)] for place in places)
        for partners in pairings(*fitting):
            if found := _outcome(number, partners, wanted):
                return found
    return {}


@lru_cache(maxsize=65536)
def _skeleton(product: str) -> tuple[int, str]:
    """The atoms and SMILES of the largest fragment, without its stereochemistry."""
    largest = max(Chem.GetMolFrags(parse(product), asMols=True), key=Chem.Mol.GetNumAtoms)
    return largest.GetNumAtoms(), Chem.MolToSmiles(largest, isomericSmiles=False)


@lru_cache(maxsize=65536)
def _outcome(
    template: int, partners: tuple[str, ...], wanted: tuple[int, str]
) -> dict[str, Sequence[int]]:
    for made in _made(template, partners, wanted[0]):
        if Chem.MolToSmiles(made, isomericSmiles=False) == wanted[1]:
            centre: dict[str, Sequence[int]] = {}
            for atom in made.GetAtoms():
                if atom.HasProp("old_mapno") and atom.GetIntProp("old_mapno") <= 2:
                    smiles = partners[atom.GetIntProp("react_idx")]
                    index = atom.GetIntProp("react_atom_idx")
                    centre[smiles] = sorted({*centre.get(smiles, ()), index})
            return centre
    return {}


def _made(template: int, partners: tuple[str, ...], atoms: int) -> Iterator[Chem.Mol]:
    """A template's valid products that have so many atoms."""
    molecules = [_molecule(smiles) for smiles in partners]
    if sum(molecule.GetNumAtoms() for molecule in molecules) < atoms:
        return
    with rdBase.BlockLogs():
        outcomes = _templates()[template].RunReactants(molecules, MAX_OUTCOMES)
        valid = [
            made
            for (made,) in outcomes
            if made.GetNumAtoms() == atoms and not Chem.SanitizeMol(made, catchErrors=True)
        ]
    yield from valid

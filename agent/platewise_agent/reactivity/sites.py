"""Where a molecule would react as a nucleophile or as an electrophile."""

import csv
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import islice
from typing import Literal

from rdkit import Chem

Role = Literal["nucleophile", "electrophile"]
ROLES: tuple[Role, Role] = ("nucleophile", "electrophile")


@dataclass(frozen=True)
class Family:
    """A kind of reactive group. `pattern` matches the one atom that forms the new bond."""

    name: str
    pattern: Chem.Mol


@cache
def families(role: Role) -> tuple[Family, ...]:
    """Roughly the most reactive first.

    Groups that Mayr's database lacks are listed too. Otherwise the harmless ketone of
    chloroacetone would be judged, and its chloride overlooked.
    """
    lines = files(__package__).joinpath("families.csv").read_text("utf-8").splitlines()
    rows = (row for row in csv.DictReader(lines) if row["role"] == role)
    return tuple(Family(row["family"], Chem.MolFromSmarts(row["smarts"])) for row in rows)


def find_sites(molecule: Chem.Mol, role: Role, rank: int = 0) -> tuple[int, list[int]]:
    """The index of the molecule's first family (or second, for rank 1) and the atoms that match.

    The index is -1 if there is no such family.
    """
    matches = (molecule.GetSubstructMatches(family.pattern) for family in families(role))
    found = ((index, [atom for (atom,) in atoms]) for index, atoms in enumerate(matches) if atoms)
    return next(islice(found, rank, None), (-1, []))

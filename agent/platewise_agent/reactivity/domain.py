"""Whether a molecule is enough like the measured ones for a prediction to mean anything."""

from collections.abc import Iterator, Sequence

import numpy as np
from rdkit import Chem

from platewise_agent.chemistry.structures import parse
from platewise_agent.reactivity.descriptions import describe, tanimoto
from platewise_agent.reactivity.model import ReactivityModel
from platewise_agent.reactivity.sites import ROLES, Role, families

MAX_ATOMS = 100
LEAST_NEAR = 0.35
LEAST_WHOLE = 0.14
WIDEST_MARGIN = 5.0

_METAL = Chem.MolFromSmarts(
    "[!#1;!#2;!#10;!#18;!#5;!#6;!#7;!#8;!#9;!#14;!#15;!#16;!#17;!#32;!#33;!#34;!#35;!#50;!#52;!#53;!#0]"
)


def obstacle(species: str) -> str:
    """Why a species cannot even be described, or the empty text."""
    molecule = parse(species)
    if molecule.HasSubstructMatch(_METAL):
        return "is a metal or a metal's salt or complex"
    if "." in species:
        return "is a salt or a mixture"
    if molecule.GetNumAtoms() > MAX_ATOMS:
        return f"has more than {MAX_ATOMS} heavy atoms"
    return "" if species else "has no known structure"


def lacks_group(role: Role) -> str:
    """The doubt about a plain molecule that cannot play a role at all."""
    return f"has no {role[:-1]}ic group"


def doubts(
    model: ReactivityModel, species: Sequence[str], role: Role, margins: np.ndarray
) -> Iterator[str]:
    """Why each unmeasured species without an `obstacle` is out of domain, or the empty text.

    `margins` are those of the predicted N or E.
    """
    asked, known = describe(species, role), model.roles[role].process.molecules
    other = ROLES[role == "nucleophile"]
    opposite = model.roles[other].process.molecules
    kin = asked.family[:, None] == known.family
    near = (tanimoto(asked.near, known.near) * kin).max(axis=1)
    whole = (tanimoto(asked.whole, known.whole) * kin).max(axis=1)
    familiar = np.isin(asked.groups, np.union1d(known.groups, opposite.groups)) | (
        asked.groups == 0
    )
    wrong_sign = 1 if role == "nucleophile" else -1
    for row, (one, family) in enumerate(zip(species, asked.family, strict=True)):
        kind = families(role)[family].name
        if not familiar[row].all():
            yield "has an element or a group that no measured molecule has"
        elif family < 0:
            yield lacks_group(role)
        elif Chem.GetFormalCharge(parse(one)) * wrong_sign > 0:
            yield "is a cation" if wrong_sign > 0 else "is an anion"
        elif asked.skeleton[row] in opposite.skeleton:
            yield f"was measured only as {'an' if wrong_sign > 0 else 'a'} {other}"
        elif family not in model.roles[role].families:
            yield f"is of a kind with too few measurements ({kind})"
        elif near[row] < LEAST_NEAR or whole[row] < LEAST_WHOLE or margins[row] > WIDEST_MARGIN:
            yield f"is unlike every measured one of its kind ({kind})"
        else:
            yield ""

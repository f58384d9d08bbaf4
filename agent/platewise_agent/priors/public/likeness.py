"""How alike two reagents are, which carries what is known of one to the other."""

import csv
from collections.abc import Sequence
from functools import cache

import numpy as np

from platewise_agent.chemistry.similarity import tanimoto
from platewise_agent.chemistry.skeletons import ligand_in, skeleton
from platewise_agent.priors.public import shipped

ROLES = ("ligand", "base", "solvent")
BY_STRUCTURE, BY_KRAKEN = 0.4, 0.2  # shares of a reagent's variance; the rest is its own
KRAKEN_LENGTHS = np.array(
    [12.0, 25.0, 0.012]
)  # least and mean buried volume in Å³, Vmin in hartrees


def form_of(role: str, smiles: str) -> str:
    """What a reagent is known by. Palladium with no ligand is the empty text, as is nothing."""
    if role != "ligand":
        return skeleton(smiles)
    bare = "[Pd" in smiles and "n" not in smiles  # an aromatic nitrogen would be a ligand's
    return ligand_in(smiles) or ("" if bare else skeleton(smiles))


def likeness(role: str, forms: Sequence[str]) -> np.ndarray:
    """A kernel with diagonal 1, shape (forms, forms). Equal forms are one reagent."""
    same = np.equal.outer(*[np.unique(forms, return_inverse=True)[1]] * 2).astype(float)
    near = same.copy()
    if known := [n for n, form in enumerate(forms) if role == "ligand" and form in _kraken()]:
        places = np.array([_kraken()[forms[n]] for n in known]) / KRAKEN_LENGTHS
        near[np.ix_(known, known)] = np.exp(-0.5 * ((places[:, None] - places) ** 2).sum(axis=2))
    alike = np.maximum(tanimoto(forms), same)
    return (1 - BY_STRUCTURE - BY_KRAKEN) * same + BY_STRUCTURE * alike + BY_KRAKEN * near


@cache
def _kraken() -> dict[str, list[float]]:
    _, *rows = csv.reader(shipped.shipped_text(shipped.KRAKEN).splitlines())
    return {form: [*map(float, numbers)] for _, form, *numbers in rows}

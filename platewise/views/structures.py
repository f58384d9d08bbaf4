"""Conditions as a chemist reads them: a drawn structure for each reagent."""

from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from platewise.views.words import level_words
from platewise_agent.core.conditions import Condition, Level
from platewise_agent.spec import Spec, Substance

WIDTH, HEIGHT = 200, 140
BOND = 27
MOST_ATOMS = 250  # a larger molecule would be a blur, and slow to lay out

Retired = Mapping[str, Mapping[str, Substance]]


@dataclass(frozen=True)
class Card:
    """A factor's level, with an image for each of its substances, by SMILES."""

    factor: str
    level: str
    images: Mapping[str, str]


def card(spec: Spec, factor: str, level: Level, retired: Retired) -> Card:
    known = {**retired.get(factor, {}), **(spec.factors[factor].substances or {})}
    smiles = [known[name].smiles for name in spec.factors[factor].parts(level) if name in known]
    images = {one: image for one in smiles if (image := drawing(one))}
    return Card(factor, level_words(spec, factor, level), images)


def cards(spec: Spec, condition: Condition, retired: Retired) -> list[Card]:
    return [card(spec, name, condition[name], retired) for name in spec.factors]


@lru_cache(maxsize=2048)
def drawing(smiles: str) -> str:
    """A structure as the `data:` address of an SVG image, or the empty text if there is none."""
    from rdkit.Chem import rdCoordGen
    from rdkit.Chem.Draw import rdMolDraw2D

    from platewise_agent.chemistry.structures import canonical, parse

    molecule = parse(canonical(smiles))
    if not 0 < molecule.GetNumAtoms() <= MOST_ATOMS:
        return ""
    rdCoordGen.AddCoords(molecule)
    canvas = rdMolDraw2D.MolDraw2DSVG(WIDTH, HEIGHT)
    options = canvas.drawOptions()
    options.useBWAtomPalette()  # as journals print them
    options.fixedBondLength, options.bondLineWidth, options.minFontSize = BOND, 1.4, 10
    options.clearBackground = False
    rdMolDraw2D.PrepareAndDrawMolecule(canvas, molecule)
    canvas.FinishDrawing()
    return "data:image/svg+xml;base64," + b64encode(canvas.GetDrawingText().encode()).decode()

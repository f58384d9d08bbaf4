"""Pictures of how much each atom counts in log-RRIM's view of a reaction."""

from collections.abc import Sequence

import numpy as np
import torch
from rdkit.Chem.Draw import rdMolDraw2D

from platewise_agent.chemistry.structures import parse
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.models.networks.model import NetworkPredictor
from platewise_agent.models.networks.reactions import NO_SUBSTRATE
from platewise_agent.models.networks.rrim import LogRrim
from platewise_agent.models.protocol import Cases, Predictor

MAX_PICTURES = 200
PANEL, ACROSS = 320, 4
ROLES = ("reactant", "reagent", "product")

Weighted = tuple[str, str, np.ndarray]
"""A molecule's canonical SMILES, its role, and the weight of each atom."""


def atom_weights(predictor: Predictor, cases: Cases) -> list[list[Weighted]]:
    """For each row, its molecules."""
    network = predictor.scaled.network if isinstance(predictor, NetworkPredictor) else None
    if not isinstance(predictor, NetworkPredictor) or not isinstance(network, LogRrim):
        raise PlatewiseError("only log-rrim weighs atoms; fit a model with --model log-rrim")
    reactions = predictor.reader(cases)
    with torch.no_grad():
        weights = iter(network.atom_weights(reactions.batch(np.arange(len(cases)), network.like)))
    rows = [
        [(smiles, ROLES[role], next(weights).numpy()) for smiles, role in reaction.roles]
        for reaction in reactions.listed
    ]
    return [[one for one in row if one[0] != NO_SUBSTRATE] for row in rows]


def picture(molecules: Sequence[Weighted]) -> str:
    """An SVG. The deeper an atom's orange, the larger its weight beside the molecule's others."""
    if not molecules:
        raise PlatewiseError("a row has no structure to draw; give its molecules as SMILES")
    down, across = -(-len(molecules) // ACROSS), min(len(molecules), ACROSS)
    drawer = rdMolDraw2D.MolDraw2DSVG(PANEL * across, PANEL * down, PANEL, PANEL)
    drawer.drawOptions().useBWAtomPalette()
    colours = []
    for *_, weights in molecules:
        depths = (np.abs(weights) / (np.abs(weights).max() or 1)).tolist()
        colours.append({atom: (1.0, 1 - 0.5 * d, 1 - 0.9 * d) for atom, d in enumerate(depths)})
    drawer.DrawMolecules(
        [parse(smiles) for smiles, *_ in molecules],
        highlightAtoms=list(map(list, colours)),
        highlightBonds=[[] for _ in molecules],
        highlightAtomColors=colours,
        legends=[role for _, role, _ in molecules],
    )
    drawer.FinishDrawing()
    return drawer.GetDrawingText()

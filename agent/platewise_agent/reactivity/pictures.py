"""Pictures of where ImRRNet looks."""

from dataclasses import dataclass

import numpy as np
import safetensors.torch
import torch
from rdkit.Chem.Draw import rdMolDraw2D

from platewise_agent.chemistry.structures import parse
from platewise_agent.reactivity import shipped
from platewise_agent.reactivity.imrrnet import ImRRNet
from platewise_agent.reactivity.sites import ROLES
from platewise_agent.reactivity.tokens import encode, sentence

_PANEL = 420, 280


@dataclass(frozen=True, eq=False)
class AttentionMap:
    """ImRRNet's own `log_k`, and for each molecule the share of the other's attention that its
    atoms receive, shape (heads, atoms).
    """

    species: tuple[str, str]
    log_k: float
    received: tuple[np.ndarray, np.ndarray]


@torch.no_grad()
def attention_of(nucleophile: str, electrophile: str) -> AttentionMap:
    """For two species, by the shipped network."""
    weights = safetensors.torch.load(shipped.shipped_bytes(shipped.NETWORK))
    network, pair = ImRRNet(weights["vocabulary"]), (nucleophile, electrophile)
    network.load_state_dict(weights)
    n, e = (encode([one], weights["vocabulary"].numpy()).cpu() for one in pair)
    received = []
    for one, scores in zip(pair, network.attention(n, e)[::-1], strict=True):
        atoms = np.array([word.atom for word in sentence(one)])
        received.append(np.array([np.bincount(atoms, head) for head in scores[0].mean(dim=1)]))
    return AttentionMap(pair, network(n, e, n[:, 0]).item(), (received[0], received[1]))


def picture(attention: AttentionMap) -> bytes:
    """An SVG with a column for each molecule, and a row for all heads together and for each."""
    molecules, legends, colours = [], [], []
    heads = [np.vstack([shares.mean(axis=0), shares]) for shares in attention.received]
    for row in range(len(heads[0])):
        for role, one, shares in zip(ROLES, attention.species, heads, strict=True):
            molecule = parse(one)
            for atom in molecule.GetAtoms():
                if (share := shares[row, atom.GetIdx()]) >= 0.1:
                    atom.SetProp("atomNote", f"{share:.0%}")
            heat = (shares[row] / shares[row].max()).tolist()
            colours.append({i: (1.0, 1 - 0.5 * h, 1 - 0.9 * h) for i, h in enumerate(heat)})
            molecules.append(molecule)
            legends.append(f"{role}, " + (f"head {row}" if row else "all heads"))
    drawing = rdMolDraw2D.MolDraw2DSVG(2 * _PANEL[0], len(heads[0]) * _PANEL[1], *_PANEL)
    drawing.drawOptions().useBWAtomPalette()
    drawing.DrawMolecules(
        molecules,
        highlightAtoms=[[*one] for one in colours],
        highlightBonds=[[] for _ in colours],
        highlightAtomColors=colours,
        legends=legends,
    )
    drawing.FinishDrawing()
    return drawing.GetDrawingText().encode()

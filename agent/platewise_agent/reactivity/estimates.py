"""The best that is known of each molecule in a role: measured, predicted, or nothing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from platewise_agent.reactivity.domain import doubts, obstacle
from platewise_agent.reactivity.measured import SOLVENTS
from platewise_agent.reactivity.model import CASES, ReactivityModel
from platewise_agent.reactivity.rates import Parameters
from platewise_agent.reactivity.sites import Role
from platewise_agent.reactivity.species import skeleton

MEASURED, PREDICTED = "measured", "predicted"


@dataclass(frozen=True, eq=False)
class Estimates:
    """An entry for each molecule. One with a doubt is out of domain, and has no source.

    Its margins then span the whole scale, so that no interval can be read as "compatible".
    """

    parameters: Parameters
    sources: np.ndarray
    solvents: np.ndarray
    doubts: np.ndarray

    @property
    def in_domain(self) -> np.ndarray:
        return self.doubts == ""


def estimate(
    model: ReactivityModel,
    species: Sequence[str],
    role: Role,
    solvents: Sequence[str] | None = None,
) -> Estimates:
    """`solvents` are names from `SOLVENTS`. Any other, or none, means the usual one for each."""
    process, asked = model.roles[role].process, solvents or [""] * len(species)
    entries = _entries(model, species, role)
    chosen = [
        [i for i in found if solvent not in SOLVENTS or model.measured.solvents[i] == solvent]
        for found, solvent in zip(entries, asked, strict=True)
    ]
    shape = len(species), CASES, process.values.shape[1]
    values, margins = np.broadcast_to(process.values.mean(axis=0), shape).copy(), np.zeros(shape)
    sources, used, why = np.full((3, len(species)), "", dtype=object)
    why[:] = ["" if found else obstacle(one) for one, found in zip(species, entries, strict=True)]

    def only_in_water(row: int) -> bool:
        names = {[*SOLVENTS][code] for code in process.solvents[chosen[row]]}
        return asked[row] not in SOLVENTS and names == {"water"}

    rows = [r for r in np.flatnonzero(why == "").tolist() if not chosen[r] or only_in_water(r)]
    if rows:
        found, used[rows] = model.roles[role].predict(
            [species[r] for r in rows], ["DMSO" if chosen[r] else asked[r] for r in rows]
        )
        values[rows], margins[rows], sources[rows] = found.values, found.margins, PREDICTED
    if new := [r for r in rows if not entries[r]]:
        why[new] = list(doubts(model, [species[r] for r in new], role, margins[new, 0, 0]))
    for row in filter(chosen.__getitem__, range(len(species))):
        fastest = sorted(chosen[row], key=lambda i: -process.values[i, 0])
        cases = CASES - only_in_water(row)  # the last case keeps its prediction out of water
        values[row, :cases], margins[row, :cases] = process.values[np.resize(fastest, cases)], 0
        sources[row], used[row] = MEASURED, [*SOLVENTS][process.solvents[fastest[0]]]
    doubted, scale = why != "", process.values[:, 0]
    sources[doubted] = used[doubted] = ""
    values[doubted, :, 0] = values[doubted, :, 0].clip(scale.min(), scale.max())
    values[doubted, 1, 0], values[doubted, 2, 0] = scale.min(), scale.max()
    return Estimates(Parameters(values, margins), sources, used, why)


def _entries(model: ReactivityModel, species: Sequence[str], role: Role) -> list[list[int]]:
    """Each species' measurements: its own, or else those that differ only in how it is drawn."""
    smiles, by_skeleton = model.measured.smiles(role), defaultdict(list)
    for index, key in enumerate(model.roles[role].process.molecules.skeleton.tolist()):
        by_skeleton[key].append(index)
    found = []
    for one in species:
        alike = by_skeleton.get(skeleton(one), [])
        same = [i for i in alike if smiles[i] == one]
        found.append(
            same or [i for i in alike if not (_has_stereo(one) and _has_stereo(smiles[i]))]
        )
    return found


def _has_stereo(smiles: str) -> bool:
    return any(mark in smiles for mark in "@/\\")

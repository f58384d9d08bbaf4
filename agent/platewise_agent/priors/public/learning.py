"""From screens and rules of thumb to each reagent's effect.

A screen's standardized yields are a sum of its reagents' effects. An effect is the rule's, plus a
Gaussian process with a part for the kind of coupling, the class of nucleophile, the source and the
screen. The last two do not carry over, so many like screens of one source count as few.
"""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from platewise_agent.chemistry.couplings import BORON, CLASSES
from platewise_agent.chemistry.skeletons import skeleton
from platewise_agent.priors.public.knowledge import EVERY_LAB
from platewise_agent.priors.public.likeness import ROLES, form_of, likeness

BY_KIND, BY_CLASS, BY_SOURCE, BY_SCREEN, NOISE = 0.03, 0.04, 0.03, 0.08, 0.5  # variances
POINT = 0.12  # what a point of the rules is worth, in spreads of a screen's yields
# These three are stated at the top of the rules.
ROLE_WEIGHTS = {"ligand": 1.0, "base": 0.8, "solvent": 0.5}
UNLISTED = {"ligand": 3.5, "base": 3.0, "solvent": 5.0}
SLUGGISH = -2.0


@dataclass(frozen=True, eq=False)
class _Reduced:
    """A screen, with its average taken out. Arrays run over the reagents that it `used`."""

    about: pd.Series
    used: np.ndarray
    gram: np.ndarray
    pull: np.ndarray
    better: dict[int, bool]


def learn(wells: pd.DataFrame, screens: pd.DataFrame, reagents: pd.DataFrame, rules: str) -> bytes:
    """The shipped file: effects learnt from every lab, and with each left out in turn."""
    reagents, scores = reagents.sort_values(["role", "name"], ignore_index=True), _read(rules)
    entries = [_entry(role, name, x, scores) for role, name, x in reagents.to_numpy()]
    usual = np.array([_ruled(entry) for entry in entries])
    kernel = linalg.block_diag(
        *(
            ROLE_WEIGHTS[role] ** 2
            * likeness(role, [x["form"] for x in entries if x["role"] == role])
            for role in sorted(ROLES)
        )
    )
    reduced = [
        _reduced(row, wells[wells["screen"] == x], entries, usual) for x, row in screens.iterrows()
    ]
    for lab in (None, *sorted(set(screens["lab"]))):
        effects = usual + _learnt([one for one in reduced if one.about["lab"] != lab], kernel)
        for entry, effect in zip(entries, effects.round(3).tolist(), strict=True):
            entry["effects"][f"without {lab}" if lab else EVERY_LAB] = effect
    for one in reduced:
        for reagent, better in one.better.items():
            entries[reagent]["screens"].append(one.about.name)
            entries[reagent]["better"] += [one.about.name] * better
    about = {
        name: {
            "lab": row["lab"],
            "class": row["nucleophile_class"],
            "wells": int((wells["screen"] == name).sum()),
            "substrates": [skeleton(row[role]) for role in ("electrophile", "nucleophile")],
        }
        for name, row in screens.iterrows()
    }
    lines = ",\n".join(map(json.dumps, entries))  # a line each, so that a change can be read
    return f'{{"screens": {json.dumps(about)},\n"reagents": [\n{lines}\n]}}\n'.encode()


def _read(rules: str) -> dict[tuple[str, str], list[int]]:
    """The scores by role and name. A name ends with `*` if it is poor for aryl chlorides."""
    scores, role = {}, ""
    for line in rules.splitlines():
        if line.startswith("["):
            role = line.strip("[]")
        elif line and not line.startswith("#"):
            name, *numbers = line.split()
            scores[role, name] = [*map(int, numbers)]
    return scores


def _entry(role: str, name: str, smiles: str, scores: dict) -> dict[str, Any]:
    starred = scores.get((role, f"{name}*"))
    about = {"role": role, "name": name, "smiles": smiles, "form": form_of(role, smiles)}
    rule = {"rule": starred or scores.get((role, name), []), "sluggish": 0.0}
    rule |= {"sluggish": round(POINT * SLUGGISH, 3)} if starred else {}
    return {**about, **rule, "effects": {}, "screens": [], "better": []}


def _ruled(entry: dict[str, Any]) -> np.ndarray:
    scores = entry["rule"] or [UNLISTED[entry["role"]]] * len(CLASSES)
    return POINT * ROLE_WEIGHTS[entry["role"]] * np.array(scores)


def _reduced(about: pd.Series, rows: pd.DataFrame, entries: list, usual: np.ndarray) -> _Reduced:
    held = np.column_stack([rows[entry["role"]] == entry["name"] for entry in entries])
    yields, used = rows["yield"].to_numpy(dtype=float), np.flatnonzero(held.any(axis=0))
    scaled, design = (
        (yields - yields.mean()) / yields.std(),
        held[:, used] - held[:, used].mean(axis=0),
    )
    ruled = usual[used, CLASSES.index(about["nucleophile_class"])]
    ruled = ruled + (about["electrophile_class"] == "ArCl") * np.array(
        [entries[n]["sluggish"] for n in used]
    )
    better = {int(n): bool(scaled[held[:, n]].mean() > 0) for n in used if not held[:, n].all()}
    return _Reduced(
        about, used, design.T @ design / NOISE, (scaled - design @ ruled) @ design / NOISE, better
    )


def _learnt(screens: list[_Reduced], kernel: np.ndarray) -> np.ndarray:
    """What the screens add to the rules, shape (reagents, classes)."""
    used = np.concatenate([one.used for one in screens])
    screen = np.repeat(np.arange(len(screens)), [len(one.used) for one in screens])
    classes, sources = (
        np.array([one.about[key] for one in screens]) for key in ("nucleophile_class", "source")
    )

    def shared(others: np.ndarray) -> np.ndarray:
        kind = (others == BORON)[:, None] == (classes == BORON)
        return BY_KIND * kind + BY_CLASS * (others[:, None] == classes)

    source = (sources[:, None] == sources) & (shared(classes) > 0)
    between = shared(classes) + BY_SOURCE * source + BY_SCREEN * np.eye(len(screens))
    prior = between[np.ix_(screen, screen)] * kernel[np.ix_(used, used)]
    gram = sparse.block_diag([one.gram for one in screens], format="csr")
    pull = np.concatenate([one.pull for one in screens])
    weights = np.linalg.solve(np.eye(len(used)) + gram @ prior, pull)
    return kernel[:, used] @ (shared(np.array(CLASSES))[:, screen] * weights).T

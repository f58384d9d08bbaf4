"""log-RRIM's tests on literature reactions: patents, journals, and pairs of similar reactions."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cache

import numpy as np

from platewise_agent.chemistry.fingerprints import fingerprint
from platewise_agent.chemistry.tanimoto import Bags, numbered
from platewise_agent.core.progress import track
from platewise_agent.models.networks.centres import Centre, find_centre
from platewise_agent.models.reactions import Reaction, parse_reaction
from platewise_campaigns.benchmarks.report import Figures
from platewise_campaigns.benchmarks.yields.runs import Run
from platewise_campaigns.benchmarks.yields.scores import covered, errors, r_squared
from platewise_campaigns.datasets import splits

THRESHOLDS = (0.8, 0.9, 0.95)
REACTIONS_FOR_CENTRES = 1000


def literature(runs: Mapping[str, Run]) -> list[Figures]:
    """Each run holds the patents' test part, and then the journals."""
    tests = splits.patents("test")
    measured = next(iter(runs.values()))["measured"]
    mean = np.full_like(measured, splits.patents("valid")["yield"].mean())
    rows = []
    for title, part in (("USPTO500MT test", slice(len(tests))), ("CJHIF", slice(len(tests), None))):
        for model, whole in {"the mean": {"measured": measured, "predicted": mean}, **runs}.items():
            run = {name: values[part] for name, values in whole.items()}
            gaps = errors(run)
            sizes = [f"{gaps.mean():.2f}", f"{np.sqrt(np.mean(gaps**2)):.2f}"]
            within = f"{100 * covered(run):.1f}" if "low" in run else "-"
            rows.append([title, model, len(gaps), *sizes, f"{r_squared(run):.3f}", within])
    header = ["Test", "Model", "Reactions", "MAE", "RMSE", "R²", "In 90% interval, %"]
    scores = Figures("Trained on USPTO500MT's validation part", header, rows)
    return [scores, _pairs(runs, list(map(parse_reaction, tests["reaction"]))), _centres()]


@cache
def _bits(smiles: str) -> frozenset[int]:
    return frozenset(np.flatnonzero(fingerprint(smiles, "ecfp4", 2048)).tolist())


def similar_pairs(reactions: Sequence[Reaction]) -> tuple[np.ndarray, np.ndarray]:
    """Different reactions at least `THRESHOLDS[0]` alike, shape (2, pairs), and how alike.

    That is the mean Tanimoto similarity of the reactants and of the reagents (equation 4).
    """
    sides = []
    for side in ([one.reactants for one in reactions], [one.agents for one in reactions]):
        prints: list[set[Hashable]] = [set().union(*map(_bits, row)) or {-1} for row in side]
        sides.append(Bags.of(prints, numbered(prints)))
    found = []
    for rows in track(
        np.array_split(np.arange(len(reactions)), 1 + len(reactions) // 500), "Comparing reactions"
    ):
        later = np.arange(rows[0], len(reactions))
        alike = np.mean([side[rows].tanimoto(side[later]) for side in sides], axis=0)
        for a, b in np.argwhere(np.triu(alike >= THRESHOLDS[0], 1)):
            if reactions[rows[a]] != reactions[later[b]]:
                found.append((rows[a], later[b], alike[a, b]))
    *pairs, similarity = np.array(found).T
    return np.array(pairs, dtype=int), similarity


def _pairs(runs: Mapping[str, Run], reactions: Sequence[Reaction]) -> Figures:
    pairs, alike = similar_pairs(reactions)
    groups = {f"Similarity {least} or more": pairs[:, alike >= least] for least in THRESHOLDS}
    seen: dict[tuple[str, ...], list[int]] = {}
    same = []
    for row, one in enumerate(reactions):
        before = seen.setdefault(one.reactants, [])
        same += [(other, row) for other in before if reactions[other].agents != one.agents]
        before.append(row)
    groups["Same reactants, other reagents"] = np.array(same).T
    rows = []
    for title, (a, b) in groups.items():
        for model, run in runs.items():
            true, told = (run[part][a] - run[part][b] for part in ("measured", "predicted"))
            right = np.mean((np.sign(true) == np.sign(told))[true != 0])
            sizes = f"{np.abs(told - true).mean():.2f}", f"{np.abs(true).mean():.2f}"
            rows.append([title, model, len(a), *sizes, f"{100 * right:.0f}"])
    header = ["Pairs", "Model", "Count", "MAE of the gap", "The same, predicting no gap"]
    return Figures("Pairs of test reactions", [*header, "Right direction, %"], rows)


def _centres() -> Figures:
    def unmapped(text: str) -> Centre:
        reaction = parse_reaction(text)
        return find_centre(reaction.reactants, reaction.product)

    tables = {
        "Suzuki-Miyaura": splits.suzuki_miyaura(1).test,
        "USPTO500MT test": splits.patents("test"),
        "CJHIF": splits.journals(),
    }
    rows = []
    for title, table in tables.items():
        texts = table["reaction"][:REACTIONS_FOR_CENTRES].tolist()
        ours, theirs = list(map(unmapped, texts)), [find_centre((), "", text) for text in texts]
        shares = (np.mean([bool(centre.atoms) for centre in found]) for found in (theirs, ours))
        both = [(a, b) for a, b in zip(ours, theirs, strict=True) if a.atoms and b.atoms]
        agree = f"{100 * np.mean([a.atoms == b.atoms for a, b in both]):.0f}" if both else "-"
        rows.append([title, len(texts), *(f"{100 * share:.0f}" for share in shares), agree])
    header = ["Table", "First reactions", "By atom maps, %", "By template, %", "Both alike, %"]
    return Figures("Reactions with a centre", header, rows)

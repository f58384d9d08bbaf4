"""One model of reactivity, trained and scored on one split."""

import numpy as np

from platewise_agent.reactivity.descriptions import tanimoto
from platewise_agent.reactivity.domain import doubts, obstacle
from platewise_agent.reactivity.fitting import fit
from platewise_agent.reactivity.imrrnet import Variant
from platewise_agent.reactivity.imrrnet_training import network_log_k, train_network
from platewise_agent.reactivity.measured import Measured, mayr
from platewise_agent.reactivity.model import ReactivityModel
from platewise_agent.reactivity.rates import THRESHOLD, Parameters, all_pairs
from platewise_agent.reactivity.sites import ROLES, Role
from platewise_campaigns.benchmarks.reactivity_splits import PairSplit, fingerprints, structures

Scores = dict[str, dict[str, float]]
"""For each method, sums over the test pairs. `pairs` counts those."""

NETWORKS: dict[Variant, str] = {
    "attention": "ImRRNet",
    "no attention": "ImRRNet without attention",
    "parameters": "The same, predicting N, sN and E, with the solvent",
}
NEAREST = "Nearest other structure"
SHIPPED = "Gaussian process (shipped)"
WITH_SOLVENT = "Gaussian process, with the solvent"
IN_DOMAIN = "Gaussian process, in domain only"

MOST_FOR_NETWORKS = 5000  # test pairs, drawn at random


def score_network(
    measured: Measured, split: PairSplit, variant: Variant, steps: int, seed: int
) -> Scores:
    network = train_network(measured, split.train, variant, steps, seed)
    chance = MOST_FOR_NETWORKS / split.test.sum()
    asked = split.test & (np.random.default_rng(seed).random(split.test.shape) < chance)
    missed = np.abs(network_log_k(network, measured, asked) - measured.log_k())[asked]
    pairs = float(split.test.sum())
    return {NETWORKS[variant]: {"pairs": pairs, "error": missed.mean() * pairs}}


def score_process(measured: Measured, split: PairSplit) -> Scores:
    """Both molecules of a pair are predicted, even one that was trained on."""
    kept = np.flatnonzero(split.train.any(axis=1)), np.flatnonzero(split.train.any(axis=0))
    tested = np.flatnonzero(split.test.any(axis=1)), np.flatnonzero(split.test.any(axis=0))
    model, asked, test = (
        fit(measured.only(*kept)),
        measured.only(*tested),
        split.test[np.ix_(*tested)],
    )
    (n, n_inside), (e, e_inside) = (_predicted(model, asked, role) for role in ROLES)
    told, _ = model.roles["nucleophile"].predict(asked.smiles("nucleophile"), asked.solvents)
    nearest, truth = np.abs(_nearest(measured, kept) - measured.log_k())[split.test], asked.log_k()
    scores = {NEAREST: {"pairs": float(nearest.size), "error": nearest.sum()}}
    for name, nucleophiles, pairs in (
        (SHIPPED, n, test),
        (WITH_SOLVENT, told, test),
        (IN_DOMAIN, n, test & n_inside[:, None] & e_inside),
    ):
        found = all_pairs(nucleophiles, e)
        terms = {
            "pairs": pairs,
            "error": np.abs(found.log_k - truth),
            "covered": (found.low <= truth) & (truth <= found.high),
            "width": found.high - found.low,
            "cleared": found.high < THRESHOLD,
            "wrongly cleared": (found.high < THRESHOLD) & (truth >= THRESHOLD),
        }
        scores[name] = {key: float(term[pairs].sum()) for key, term in terms.items()}
    return scores


def _predicted(
    model: ReactivityModel, measured: Measured, role: Role
) -> tuple[Parameters, np.ndarray]:
    """Every entry's parameters, without its solvent, and whether it is in domain."""
    species = measured.smiles(role)
    found, _ = model.roles[role].predict(species, [""] * len(species))
    why = doubts(model, species, role, found.margins[:, 0, 0])
    inside = np.array([not (doubt or obstacle(x)) for doubt, x in zip(why, species, strict=True)])
    return found, inside | np.isin(species, model.measured.smiles(role))


def _nearest(measured: Measured, kept: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """log k from the most similar training structures, never a molecule's own."""
    picks = []
    for role, rows in zip(ROLES, kept, strict=True):
        bits = fingerprints(measured.smiles(role))
        sets = bits.astype(int) * np.arange(1, bits.shape[1] + 1)
        structure = structures(measured.smiles(role))[1]
        likeness = tanimoto(sets, sets[rows]) - (structure[:, None] == structure[rows])
        picks.append(rows[likeness.argmax(axis=1)])
    n, s, e = measured.parameters()
    return mayr(n[picks[0]], s[picks[0]], e[picks[1]])

"""A robustness study's stated chance of meeting a threshold, against the virtual lab's rate."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from platewise_adapters.labs.amination import true_yield
from platewise_adapters.labs.virtual import VirtualLab
from platewise_agent.core.progress import track
from platewise_agent.loop import Campaign
from platewise_agent.loop.loading import parse_spec
from platewise_campaigns.benchmarks.kept import quietly
from platewise_campaigns.benchmarks.report import Figures, Measurements, mean_of
from platewise_campaigns.benchmarks.sweep import Seeds, parse_seeds

REAGENTS = {
    "ligand": ["XPhos", "RuPhos", "BrettPhos", "tBuXPhos", "SPhos"],
    "base": ["NaOtBu", "Cs2CO3", "K3PO4", "LiHMDS"],
    "solvent": ["toluene", "dioxane", "tAmOH"],
}
SETTINGS = {"temperature": (65, 110), "loading": (1, 5), "concentration": (0.1, 0.5)}
HIT = 40  # percent
RUNS = 1000
BANDS = (0, 0.3, 0.7, 0.9, 1.01)


def robustness(seeds: Seeds = "1000-1099") -> Measurements:
    """Compare the chances that robustness studies state with the virtual lab's true rates."""
    chosen = parse_seeds(seeds)
    found = pd.DataFrame([quietly(_study, seed) for seed in track(chosen, "Studies")])
    found["error"] = 100 * (found.stated - found.true).abs()
    groups = {"All": found} | {
        f"{band.left:.0%} to {min(band.right, 1):.0%}": some
        for band, some in found.groupby(pd.cut(found.stated, BANDS, right=False), observed=True)
        if isinstance(band, pd.Interval)
    }
    rows = [
        [name, len(x), f"{x.stated.mean():.0%}", f"{x.true.mean():.0%}", mean_of(x.error).text(1)]
        + [f"{share.mean():.0%}" for share in (x.error <= 10, x.true.between(x.low, x.high))]
        for name, x in groups.items()
    ]
    header = ["Stated", "Studies", "Mean stated", "Mean true", "Error, points", "Within 10"]
    note = (
        f"Seeds {chosen[0]} to {chosen[-1]}, each with its own hit, amounts and threshold. A study"
        f" has {found.wells.max()} wells. The lab is simulated."
    )
    table = Figures("The chance of meeting a threshold", [*header, "In its 90% interval"], rows)
    return Measurements([table], [note], {"studies": found.to_dict("records")})


def _study(seed: int) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    while true_yield(centre := _condition(rng)) < HIT:
        pass
    shares = {"temperature": 0.05, "loading": 0.15, "concentration": 0.15}
    vary = {n: float(f"{centre[n] * x * rng.uniform(0.4, 1.6):.2g}") for n, x in shares.items()}
    runs = (
        {**centre, **{name: centre[name] + x * rng.uniform(-1, 1) for name, x in vary.items()}}
        for _ in range(RUNS)
    )
    yields = np.array([*map(true_yield, runs)])
    factors: dict[str, Any] = {name: {"labels": levels} for name, levels in REAGENTS.items()}
    factors |= {name: {"range": ends} for name, ends in SETTINGS.items()}
    threshold = round(float(yields.mean() - rng.uniform(-1, 3) * np.hypot(yields.std(), 2.5)), 1)
    targets = {"yield": {"goal": "max", "at_least": min(threshold, 99)}}
    raw = {"seed": seed, "factors": factors, "targets": targets, "lab": {"kind": "virtual"}}
    spec = parse_spec(raw, Path())
    campaign = Campaign.in_memory(spec, lab := VirtualLab(spec, Path()))
    campaign.refits = False
    campaign.ingest(pd.DataFrame([{**centre, "yield": true_yield(centre)}]))
    campaign.run(len(campaign.robustness("earlier-1", None, vary)))
    (study,) = campaign.studies()
    assert study.chance is not None
    noise = lab.options.noise * (yields / 100) ** 0.5
    true = float(ndtr((yields - min(threshold, 99)) / noise).mean())
    stated = {"stated": study.chance.predicted, "low": study.chance.low, "high": study.chance.high}
    return {**stated, "true": true, "wells": study.results}


def _condition(rng: np.random.Generator) -> dict[str, Any]:
    reagents = {name: str(rng.choice(levels)) for name, levels in REAGENTS.items()}
    return reagents | {name: float(f"{rng.uniform(*ends):.2g}") for name, ends in SETTINGS.items()}

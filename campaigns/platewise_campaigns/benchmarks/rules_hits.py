"""What the rules of a plate cost in hits, and whether the optimizer spends them well."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import typer

from platewise_adapters.labs.replay import ReplayLab
from platewise_agent.core.conditions import Condition
from platewise_agent.core.progress import shown_by, silent, track
from platewise_agent.domain.history import History
from platewise_agent.loop import Campaign
from platewise_agent.proposer import Proposal, propose
from platewise_agent.spec import PlateSpec, Spec
from platewise_campaigns.benchmarks.report import Figures, Measurements, mean_of
from platewise_campaigns.datasets import load
from platewise_campaigns.replay import replay_spec

BEST = 20
CASES: list[tuple[str, dict[str, int]]] = [
    ("direct-arylation", {"temperature": 1}),
    ("direct-arylation", {"temperature": 1, "ligand": 4}),
    ("buchwald-hartwig", {"base": 1, "additive": 6}),
    ("suzuki-3696", {"solvent": 1, "ligand": 4}),
]


def rules_hits(
    seeds: Annotated[int, typer.Option(min=1, help="Campaigns for each figure.")] = 10,
    plates: Annotated[int, typer.Option(min=1)] = 4,
    plate_size: Annotated[int, typer.Option(min=1, max=96)] = 48,
) -> Measurements:
    """The share of a table's 20 best conditions found, with and without rules."""
    rows, data = [], {}
    for table, limits in track(CASES, "Cases"):
        screen = load(table)
        lab, bar = ReplayLab.of(screen), np.sort(screen.yields)[-BEST]
        same = [name for name, most in limits.items() if most == 1]
        ruled = PlateSpec.model_validate({"size": plate_size, "max_levels": limits})
        hits: dict[str, list[float]] = {"free": [], "ruled": [], "random": []}
        for seed in range(seeds):
            free = replay_spec(screen, plate_size, seed)
            wide = {name: free.factors[name].model_copy(update={"per": "plate"}) for name in same}
            bound = free.model_copy(update={"plate": ruled, "factors": free.factors | wide})
            runs: dict[str, tuple[Spec, Any]] = {
                "free": (free, propose),
                "ruled": (bound, propose),
                "random": (bound, _with_random_levels),
            }
            for name, (spec, proposer) in runs.items():
                campaign = Campaign.in_memory(spec, lab, proposer)
                with shown_by(silent):
                    campaign.run(plates)
                different = campaign.results().drop_duplicates(list(campaign.spec.factors))
                hits[name].append(min(1, (different["yield"] >= bar).sum() / BEST))
        text = ", ".join(f"{most} {name}" for name, most in limits.items())
        rows.append([table, text, *(mean_of(each).text() for each in hits.values())])
        data[f"{table}: {text}"] = hits
    header = ["Table", "Levels a plate", "No rules", "Rules", "Rules, levels at random"]
    title = f"Hits in {plates} plates of {plate_size}, {seeds} seeds"
    return Measurements([Figures(title, header, rows)], ["± is a 95% interval."], data)


def _with_random_levels(spec: Spec, history: History, offered: Sequence[Condition]) -> Proposal:
    """The same optimizer, with the limited levels of each plate drawn for it."""
    random = np.random.default_rng([spec.seed, history.next_plate])
    drawn = {
        name: set(random.choice(np.array(spec.factors[name].levels), most, replace=False).tolist())
        for name, most in spec.plate.max_levels.items()
    }
    return propose(spec, history, [c for c in offered if all(c[n] in x for n, x in drawn.items())])

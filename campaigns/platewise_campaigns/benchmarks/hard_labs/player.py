"""A campaign that is driven by plain data, so that another release can play it in its own Python.

Run as a script, it answers a line of JSON with a line of JSON. It uses only the calls that every
release has.
"""

import importlib
import json
import sys
import tempfile
from pathlib import Path
from typing import Any


class _ByHand:
    simulated, needs_approval = True, False

    def __init__(self, offered: list | None) -> None:
        self.offered = lambda: offered


class Player:
    """`spec` is a campaign file as data. `offered` lists the conditions, if not all can be run."""

    def __init__(self, campaign: Any, spec_type: Any, spec: dict, offered: list | None) -> None:
        self.campaign = campaign.in_memory(spec_type.model_validate(spec), _ByHand(offered))

    def propose(self) -> list[dict]:
        """Each well's name and condition, and the 90% interval of its first target."""
        return [
            {
                "name": well.name,
                "condition": dict(well.condition),
                "interval": [[e.low, e.high] for e in well.estimates.values()][:1],
            }
            for well in self.campaign.propose().wells
        ]

    def ingest(self, plate: int, columns: dict[str, list], dead: bool) -> dict:
        """What is said of the results. A person who is asked knows whether the plate is `dead`."""
        import pandas as pd

        campaign = self.campaign
        campaign.ingest(pd.DataFrame(columns), plate=plate)
        status = campaign.status()
        if held := status.plates[-1].set_aside == "held":
            (campaign.reject if dead else campaign.accept)(plate)
        doubts = [d for d in getattr(status, "doubts", ()) if d.plate == plate and not held]
        outlook, best = campaign.outlook(), campaign.status().best
        named = dict(best[0].condition) if best else None
        return {
            "held": held,
            "doubted": [well for doubt in doubts for well in doubt.wells],
            "stop": bool(outlook and not outlook.worthwhile),
            "gain": getattr(outlook, "gain", None),
            "best": expected.conditions if (expected := getattr(outlook, "best", None)) else named,
        }


if __name__ == "__main__":
    campaign = importlib.import_module("platewise").Campaign
    with tempfile.TemporaryDirectory() as folder:  # 0.1.0 has no public name for the spec's type
        Path(folder, "campaign.toml").write_text(
            "factors.a.values = [1, 2]\ntargets.y = {}", "utf-8"
        )
        spec_type = type(campaign.open(folder).spec)
    for line in sys.stdin:
        call, *arguments = json.loads(line)
        if call == "start":
            player, answer = Player(campaign, spec_type, *arguments), None
        else:
            answer = getattr(player, call)(*arguments)
        print(json.dumps(answer), flush=True)

"""What a large memory adds to the time for a plate."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from platewise_agent.loop import Campaign
from platewise_campaigns.benchmarks.report import Figures

WELLS = 50_000
_LEVELS = {"ligand": 24, "base": 8, "solvent": 8, "additive": 12}
_OWN_WELLS = 96


def _halide(number: int) -> str:
    return f"Brc1cc({'C' * (number % 20 + 1)})cc(O{'C' * (number // 20 + 1)})c1"


def _campaign_file(name: str, halides: range, more: str = "") -> str:
    listed = ", ".join(f'H{n} = "{_halide(n)}"' for n in halides)
    text = f'name = "{name}"\n{more}\n[factors.halide]\nsubstances = {{ {listed} }}\n'
    for factor, count in _LEVELS.items():
        text += f"[factors.{factor}]\nlabels = {[f'{factor} {n}' for n in range(count)]}\n"
    return text + "[targets.yield]\n[plate]\nsize = 96\n"


def _wells(count: int, halides: range, seed: int) -> pd.DataFrame:
    rng, total = np.random.default_rng(seed), np.zeros(count)
    frame = pd.DataFrame({"halide": [f"H{n}" for n in rng.choice(halides, count)]})
    for factor, levels in _LEVELS.items():
        chosen = rng.integers(levels, size=count)
        frame[factor] = [f"{factor} {n}" for n in chosen]
        total += np.random.default_rng(levels).normal(size=levels)[chosen]
    return frame.assign(**{"yield": (100 / (1 + np.exp(rng.normal(1 - total, 0.5)))).round(1)})


def _start(folder: Path, text: str, wells: pd.DataFrame) -> None:
    folder.mkdir()
    (folder / "campaign.toml").write_text(text, encoding="utf-8")
    campaign = Campaign.open(folder)
    campaign.refits = False
    campaign.ingest(wells)


def _seconds(folder: Path) -> float:
    start = time.process_time()
    Campaign.open(folder).propose(preview=True)
    return time.process_time() - start


def speed() -> Figures:
    """Made-up wells on 400 halides, as one table and as 100 campaigns in a database."""
    rows = []
    with TemporaryDirectory() as temporary:
        root = Path(temporary)
        table = _wells(WELLS, range(400), 0)
        table["halide_smiles"] = [_halide(int(name[1:])) for name in table["halide"]]
        table.to_csv(root / "old.csv", index=False)
        for n in range(100):
            halides, shared = range(4 * n, 4 * n + 4), 'database = "sqlite:///../lab.db"'
            text = _campaign_file(f"week {n}", halides, shared)
            _start(root / f"week {n}", text, _wells(WELLS // 100, halides, n))
        memories = {
            "none": "",
            "one table": '[memory]\ntables = "../old.csv"',
            "100 campaigns in a database": '[memory]\ndatabases = "sqlite:///../lab.db"',
        }
        for name, memory in memories.items():
            ours = range(400, 401)
            _start(root / name, _campaign_file("new", ours, memory), _wells(_OWN_WELLS, ours, 1000))
            rows.append([name, *(f"{_seconds(root / name):.1f}" for _ in range(2))])
    title = f"CPU seconds for a plate of 96, with {WELLS:,} earlier wells"
    return Figures(title, ["Memory", "First plate", "Later plates"], rows)

from contextlib import nullcontext
from itertools import product

from tests.adapters.rigs import FACTORS, Rig


def rig(folder):
    levels = (next(iter(factor.values())) for factor in FACTORS.values())
    rows = [f"{a},{b},{c},{5 * n + 2}" for n, (a, b, c) in enumerate(product(*levels)) if n % 5]
    text = "\n".join(["ligand,base,temperature,yield", *rows])
    (folder / "old.csv").write_text(text, encoding="utf-8")
    return nullcontext(Rig({"kind": "replay", "table": "old.csv", "noise": 1}))

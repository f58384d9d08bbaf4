"""`python -m tests.saved_models.make NAME...` saves tiny models that later releases must open.

Run it for a new model or a new format. Never run it over a model that has been released.
"""

import sys
from pathlib import Path

import pandas as pd

from platewise import YieldModel
from platewise_agent.models.saved import FORMAT
from platewise_agent.tables import write_table
from tests.couplings import couplings

OPTIONS = {"ensemble": {"members": 2}, "qubo-ml": {"encoding": "substructure"}}

if __name__ == "__main__":
    table = couplings()
    asked = pd.concat([table[1::20], table[:1].assign(halide="Brc1ccccc1", temperature=70)])
    for name in sys.argv[1:]:
        folder = Path(__file__).parent / f"format-{FORMAT}" / name
        model = YieldModel.fit(table[::2], "yield", name, options=OPTIONS.get(name))
        model.save(folder)
        write_table(model.predict(asked), folder / "predicted.csv")

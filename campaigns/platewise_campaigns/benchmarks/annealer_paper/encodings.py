"""Fingerprints, ways to encode a reaction, and temperatures (Table 6), on nickel couplings."""

from functools import cache
from itertools import product
from typing import get_args

import numpy as np

from platewise_agent.intake.drafting import Hints
from platewise_agent.models.examples import understand
from platewise_agent.models.protocol import Cases, Examples
from platewise_agent.models.qubo.model import Qubo
from platewise_agent.models.qubo.options import Fingerprint, QuboOptions, Reaction
from platewise_agent.models.reading import read_cases
from platewise_agent.tables import read_table
from platewise_campaigns.benchmarks.annealer_paper import PUBLISHED
from platewise_campaigns.benchmarks.annealer_paper.jobs import Jobs
from platewise_campaigns.benchmarks.annealer_paper.models import split
from platewise_campaigns.benchmarks.report import Figures, Measurements, mean_of
from platewise_campaigns.datasets.literature import literature_table

TEMPERATURES = ("bins", "binary", "none")
SIZES = (64, 256, 1024, 2048)


@cache
def _split(seed: int) -> tuple[Examples, Cases, np.ndarray]:
    frame = literature_table("nicolit").drop(columns="source")
    train, test = (frame.iloc[rows] for rows in split(np.arange(len(frame)), seed))
    found = understand(train, Hints("yield"))
    asked = read_cases(found.schema, read_table(test)).cases
    return found.examples, asked, test["yield"].to_numpy()


def error(seed: int, encoding: str, reaction: str, temperature: str, bits: int | None) -> float:
    examples, asked, measured = _split(seed)
    if encoding == "mean":
        return float(np.abs(measured - examples.values.mean()).mean())
    given = {"encoding": encoding, "reaction": reaction, "temperature": temperature, "bits": bits}
    qubo = Qubo.fit(
        examples, QuboOptions.model_validate(given), np.random.default_rng(seed), members=1
    )
    return float(np.abs(qubo.predict(asked).predicted - measured).mean())


def encodings(jobs: Jobs) -> Measurements:
    kinds, ways = get_args(Fingerprint), get_args(Reaction)
    grid = list(product(kinds, ways, TEMPERATURES, [None]))
    sizes = list(product(kinds[1:], ["reac_only"], ["bins"], SIZES))
    plain = [(name, "reac_only", "bins", None) for name in ("mean", "one-hot", "substructure")]
    calls = [(seed, *setting) for seed in jobs.seeds for setting in (*grid, *sizes, *plain)]
    found = jobs.run("Encodings", error, calls)

    def cell(*setting: object) -> str:
        return mean_of(found[seed, *setting] for seed in jobs.seeds).text(1)

    rows = [
        [way, heat]
        + [
            f"{cell(kind, way, heat, None)} ({theirs:.1f})"
            for kind, theirs in zip(kinds, figures, strict=True)
        ]
        for way in ways
        for heat, figures in zip(TEMPERATURES, PUBLISHED["encodings"][way], strict=True)
    ]
    by_size = [[bits, *(cell(k, "reac_only", "bins", bits) for k in kinds[1:])] for bits in SIZES]
    others = [[cell(*setting) for setting in plain]]
    title = "qubo-ml's MAE on nicolit, and in brackets the paper's on Reaxys Negishi (Table 6)"
    tables = [
        Figures(title, ["Reaction", "Temperature", "MACCS", "Avalon", "ECFP4"], rows),
        Figures("Fingerprint sizes: MAE on nicolit", ["Bits", "Avalon", "ECFP4"], by_size),
        Figures(
            "Without fingerprints: MAE on nicolit", ["Mean", "One-hot", "Substructure"], others
        ),
    ]
    note = "The paper's Reaxys data is proprietary, so only the order of the encodings compares."
    return Measurements(tables, [note], {"runs": [[*call, mae] for call, mae in found.items()]})

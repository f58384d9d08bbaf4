"""Campaigns that the usual one does not stand for: by hand from a kit, and with LC-MS reports."""

import random
from itertools import product

import pandas as pd

from platewise.campaign import Campaign
from platewise.cli.benchmarks.speed.commands import timed
from platewise.cli.benchmarks.speed.meter import Timed, command_cost
from platewise.cli.benchmarks.speed.routes import PAGES, served
from platewise_agent.spec.campaign import FILE_NAME
from platewise_campaigns.benchmarks.filled import Bench, made_up_yield
from platewise_campaigns.benchmarks.peaks.plates import AMINE, HALIDE, PRODUCT, made_plate
from platewise_campaigns.benchmarks.peaks.reports import openlynx
from platewise_campaigns.starting import start_example

POINTS = 3000  # of each trace
_READ_BY_MASS = f"""[reaction]
substrates = {{ halide = "{HALIDE}", amine = "{AMINE}" }}
product = "{PRODUCT}"
[targets.yield]
measure = "area %"
"""


def kit(bench: Bench) -> Timed:
    """The example `suzuki-kit`. Its space is small, so it has a tenth of the size's results."""
    start_example(folder := bench.root / "kit", "suzuki-kit")
    campaign = Campaign.open(folder)
    factors = campaign.spec.factors
    every = [*product(*(factor.levels for factor in factors.values()))]
    chosen = random.Random(0).sample(every, bench.size.results // 10)
    earlier: list[dict] = [dict(zip(factors, levels, strict=True)) for levels in chosen]
    campaign.ingest(pd.DataFrame([{**one, "yield": made_up_yield(one)} for one in earlier]))
    yield timed("effort", folder)
    yield timed("propose, under a kit and `max_actions`", folder)
    yield timed("worklist, by hand", folder, "--plate", 1)
    with served([folder]) as server:
        server.settle()
        parts = {"NAME": folder.name, "N": 1}
        yield server.ask(f"GET {PAGES}/plates/N/effort", parts)
        yield server.ask(f"POST {PAGES}/plates/N/redo", parts, data={"sure": 1, "max_actions": 100})


def reports(bench: Bench) -> Timed:
    """The first plate of an amination, which the public prior steers, and its OpenLynx report."""
    folder, report = bench.copy("reports", empty=True), bench.root / "plate.rpt"
    text = (folder / FILE_NAME).read_text(encoding="utf-8")
    (folder / FILE_NAME).write_text(text.replace("[targets.yield]\n", _READ_BY_MASS), "utf-8")
    report.write_text(openlynx(made_plate(0, bench.size.wells).wells, points=POINTS), "utf-8")
    yield timed("propose, first plate", folder)
    command_cost("approve", folder)
    yield timed("ingest, a report", folder, report, "--plate", 1)
    yield timed("peaks", folder)
    yield timed("peaks --plate", 1, folder)
    with served([folder]) as server:
        server.settle()
        for path in ("?colour=peaks", "/well?well=a1"):
            yield server.ask(f"GET {PAGES}/plates/N{path}", {"NAME": folder.name, "N": 1})

"""How many wells of made-up plates are read right, doubted, or wrong without a doubt."""

import tempfile
import time
import tracemalloc
from pathlib import Path
from typing import Annotated, Any

import typer

from platewise_adapters.labs.folder import FolderLab
from platewise_agent.core.progress import track
from platewise_agent.domain.plates import Well
from platewise_agent.loop import Campaign
from platewise_agent.spec import Spec
from platewise_agent.tables import read_bytes
from platewise_campaigns.benchmarks.peaks import reports
from platewise_campaigns.benchmarks.peaks.plates import (
    AMINE,
    HALIDE,
    PRODUCT,
    MadePeak,
    MadePlate,
    made_plate,
)
from platewise_campaigns.benchmarks.report import Figures, Measurements, machine, mean_of

RIGHT_WITHIN = 0.5
CASES = {
    "product": "The product's structure alone; area %",
    "reaction": "The structures of product and substrates; area %",
    "times": "Three retention times, and no spectra; assay yield",
    "names": "The report's own names, which miss what drifts; assay yield",
}
_LABELLED_WITHIN = 0.03


def peaks(
    seeds: Annotated[int, typer.Option(min=1, max=10_000, help="Plates for each case.")] = 100,
    first_seed: Annotated[int, typer.Option(min=0)] = 1000,
) -> Measurements:
    """Wells that are right or doubted, on plates of 96 with drift and an isomer."""
    rows, data = [], {}
    for case, words in track(CASES.items(), "Cases"):
        found = [judged(case, made_plate(first_seed + seed)) for seed in range(seeds)]
        safe = [100 * (1 - verdicts.count("wrong") / 96) for verdicts in found]
        doubted = [100 * verdicts.count("doubted") / 96 for verdicts in found]
        texts = (mean_of(safe).text(), f"{min(safe):.1f}", mean_of(doubted).text())
        rows.append([words, *texts, f"{max(doubted):.1f}"])
        data[case] = {"right_or_doubted": safe, "doubted": doubted}
    header = [
        "Peaks are told by",
        "Right or doubted, %",
        "Worst plate",
        "Doubted, %",
        "Worst plate",
    ]
    notes = [f"Right is within {RIGHT_WITHIN} points. ± is a 95% interval.", _speed(), machine()]
    return Measurements([Figures(f"{seeds} made-up plates of 96", header, rows)], notes, data)


def judged(case: str, plate: MadePlate) -> list[str]:
    """`right`, `doubted` or `wrong` for each well."""
    campaign, text = set_up(case, plate)
    changes = campaign.review(read_bytes(text.encode(), "report"), 1).changes
    verdicts = []
    for well, (_, result) in zip(plate.wells, changes, strict=True):
        whole = well.area("standard") if case in ("times", "names") else well.area(*plate.times)
        truth = 100 * well.area("product") / whole
        right = result.value is not None and abs(result.value - truth) <= RIGHT_WITHIN
        verdicts.append("doubted" if result.doubt else "right" if right else "wrong")
    return verdicts


def set_up(case: str, plate: MadePlate, points: int = 0) -> tuple[Campaign, str]:
    """A campaign whose first plate awaits its results, and their report."""

    def label(peak: MadePeak) -> str:
        """As a method does that names whatever is in a fixed window, and nothing else."""
        near = abs(peak.time - plate.times[peak.compound]) <= _LABELLED_WITHIN
        return peak.compound if near and peak.compound in known else "Unknown"

    known, size = ("product", "halide", "standard"), len(plate.wells)
    substrates = {} if case == "product" else {"halide": HALIDE, "amine": AMINE}
    keys: dict[str, Any] = {"targets": {"yield": {"measure": "area %"}}}
    if case in ("times", "names"):
        assay = {"standard": "standard", "response_factor": 1, "standard_equivalents": 1}
        timed = {name: {"time": plate.times[name]} for name in known if case == "times"}
        keys = {
            "targets": {"yield": {}},
            "results": {"peaks": {"yield": assay}, "compounds": timed},
        }
    keys |= {"reaction": {"product": PRODUCT, "substrates": substrates}}
    keys |= {"plate": {"size": size, "format": size}, "method": {"prior": "none"}}
    spec = Spec.model_validate(keys | {"factors": {"run": {"values": list(range(size))}}})
    campaign = Campaign.in_memory(spec, FolderLab(spec, Path(tempfile.gettempdir())))
    campaign.refits = False
    campaign.propose_wells([Well(well.name, {"run": n}) for n, well in enumerate(plate.wells)])
    if case == "names":
        return campaign, reports.labsolutions(plate.wells, label)
    return campaign, reports.openlynx(plate.wells, case != "times", points)


def _speed() -> str:
    campaign, text = set_up("reaction", made_plate(0, 384), points=6000)
    data = text.replace("\n", "\r\n").encode()
    start = time.process_time()
    campaign.review(read_bytes(data, "report"), 1)
    seconds = time.process_time() - start
    tracemalloc.start()
    campaign.review(read_bytes(data, "report"), 1)
    memory = tracemalloc.get_traced_memory()[1] + len(data)
    tracemalloc.stop()
    return (
        f"A report of 384 wells and {len(data) / 2**20:.0f} MB is read in {seconds:.1f} s of "
        f"processor time, with at most {memory / 2**20:.0f} MB allocated."
    )

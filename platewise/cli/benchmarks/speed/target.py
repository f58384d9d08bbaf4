"""The headline figures, of this installation and perhaps of another, turn and turn about."""

import shutil
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from statistics import median

from platewise.cli.benchmarks.speed.meter import Cost, command_cost, run_python
from platewise_campaigns.benchmarks.filled import Bench, Size, write_widest

THIS, OTHER = "This installation", "The other"
_WIDEST = "`ingest`, 6,000 levels"  # run once, since it is there for its memory

# Each installation stores the campaign itself, as an earlier one cannot open a later database.
_BUILD = """
import shutil
from pathlib import Path
try:
    from platewise_campaigns.benchmarks.filled import Bench, Size, add_plate
except ImportError:
    from campaigns.benchmarks.speed.bench import Bench, Size, add_plate
bench = Bench(Path({root!r}), Size(**{size}))
bench.build()
add_plate(bench.copy("open"))
"""


def headline(root: Path, against: Path | None, runs: int) -> dict[str, dict[str, Cost]]:
    """By installation and case, the medians of so many runs."""
    pythons = {THIS: sys.executable} | ({OTHER: str(against)} if against else {})
    cases = [_cases(root / name, python) for name, python in pythons.items()]
    found: dict[str, dict[str, Cost]] = {name: {} for name in pythons}
    for alike in zip(*cases, strict=True):
        each = [*zip(pythons.values(), alike, strict=True)]
        turns = range(1 if alike[0][0] == _WIDEST else runs)
        costs = [[_on_a_copy(python, *case[1:]) for python, case in each] for _ in turns]
        for name, own in zip(pythons, zip(*costs, strict=True), strict=True):
            found[name][alike[0][0]] = Cost(*(x[0] and median(x) for x in zip(*own, strict=True)))
    return found


def _cases(root: Path, python: str) -> Iterator[tuple]:
    """A label, a command, its campaign and its other arguments."""
    usual, large = Bench(root / "usual", Size()), Bench(root / "large", Size(5000, 384))
    for bench in (usual, large):
        run_python(python, "-c", _BUILD.format(root=str(bench.root), size=asdict(bench.size)))
    command_cost("approve", usual.root / "open", python=python)
    write_widest(widest := root / "widest")
    command_cost("propose", widest, python=python)
    results = usual.yields, "--plate"
    yield "`propose`, usual size", "propose", usual.filled
    yield "`ingest`, usual size", "ingest", usual.root / "open", *results, usual.next_plate
    command_cost("ingest", usual.root / "open", *results, usual.next_plate, python=python)
    yield "`propose` after that `ingest`", "propose", usual.root / "open"
    yield "`propose`, 5,000 results and 384 wells", "propose", large.filled
    yield "`report`, 5,000 results", "report", large.filled
    yield _WIDEST, "ingest", widest, *results, 1


def _on_a_copy(python: str, command: str, folder: Path, *arguments: object) -> Cost:
    copy = folder.with_name("copy")
    shutil.rmtree(copy, ignore_errors=True)
    return command_cost(command, shutil.copytree(folder, copy), *arguments, python=python)

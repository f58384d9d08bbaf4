"""The commands, each in a new process, in an order in which a chemist might give them."""

from collections.abc import Iterator

from platewise.cli.benchmarks.speed.meter import Cost, command_cost
from platewise_campaigns.benchmarks.filled import Bench, Size, add_plate

Timed = Iterator[tuple[str, Cost]]


def _timed(name: str, *arguments: object) -> tuple[str, Cost]:
    """`name` is a command, and perhaps after a comma what it is given."""
    command, comma, case = name.partition(",")
    return f"`{command}`{comma}{case}", command_cost(*command.split(), *arguments)


def commands(bench: Bench) -> Timed:
    folder, out, number = bench.copy("commands"), bench.root / "out", bench.next_plate
    plate = "--plate", number
    if bench.size == Size():
        yield from map(_timed, ("--help", "datasets", "reagents"))
        yield _timed("init", bench.root / "new", "--example", "suzuki")
        yield _timed("demo", bench.root / "demo")
    for name in ("check", "status", "history", "report", "backup"):
        yield _timed(name, folder)
    yield _timed("export, CSV", folder, out / "results.csv")
    yield _timed("export, Excel", folder, out / "results.xlsx")
    yield _timed("propose", folder)
    yield _timed("worklist, bench sheet", folder, *plate)
    yield _timed("worklist, Echo", folder, *plate, "--format", "echo")
    yield _timed("approve", folder, *plate)
    yield _timed("run, submitting a plate", folder)
    yield _timed("ingest, a plate", folder, bench.yields, *plate)
    yield _timed("correct", folder, "A1", 12.5, *plate)
    if bench.size.wells == Size.wells and bench.size.levels == Size.levels:
        yield _timed("retract", folder, "A2", *plate)
        yield _timed("reject", folder, *plate)
        yield _timed("accept", folder, *plate)
        for name in ("cancel", "close"):
            yield _timed(name, folder, "--plate", add_plate(folder).number)


def tables(bench: Bench) -> Timed:
    """The commands that start from a table with a row for each result."""
    table, model, target = bench.table, bench.root / "model", ("--target", "yield")
    for kind, suffix in (("CSV", ".csv"), ("Excel", ".xlsx")):
        folder = bench.copy("tables", empty=True)
        yield _timed(f"ingest, earlier experiments in {kind}", folder, table.with_suffix(suffix))
    yield _timed("init --from-table", table, bench.root / "drafted", *target)
    yield _timed("replay, four plates of 50", table, *target)
    yield _timed("model fit --model gp", table, *target, "--out", model)
    yield _timed("model predict", model, table, "--out", bench.root / "predicted.csv")
    yield _timed("model search", model)


def target(bench: Bench) -> Timed:
    yield _timed("propose", bench.copy("target"))

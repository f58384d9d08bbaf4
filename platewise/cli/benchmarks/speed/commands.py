"""The commands, each in a new process, in an order in which a chemist might give them."""

from platewise.cli.benchmarks.speed.meter import Cost, Timed, command_cost
from platewise_campaigns.benchmarks.filled import VARIED, Bench, Size, add_plate
from platewise_campaigns.benchmarks.peaks.plates import AMINE, HALIDE


def timed(name: str, *arguments: object) -> tuple[str, Cost]:
    """`name` is a command, and perhaps after a comma what it is given."""
    command, comma, case = name.partition(",")
    return f"`{command}`{comma}{case}", command_cost(*command.split(), *arguments)


def commands(bench: Bench) -> Timed:
    folder, out, number = bench.copy("commands"), bench.root / "out", bench.next_plate
    plate = "--plate", number
    if bench.size == Size():
        yield from map(timed, ("--help", "datasets", "reagents"))
        yield timed("init", bench.root / "new", "--example", "suzuki")
        yield timed("init --substrate", HALIDE, "--substrate", AMINE, bench.root / "suggested")
        yield timed("demo", bench.root / "demo")
    for name in ("check", "status", "history", "recommend", "report", "backup"):
        yield timed(name, folder)
    yield timed("export, CSV", folder, out / "results.csv")
    yield timed("export, Excel", folder, out / "results.xlsx")
    yield timed("export, SURF", folder, out / "results.txt")
    yield timed("propose", folder)
    yield timed("worklist, bench sheet", folder, *plate)
    yield timed("worklist, Echo", folder, *plate, "--format", "echo")
    yield timed("approve", folder, *plate)
    yield timed("run, submitting a plate", folder)
    yield timed("ingest, a plate", folder, bench.yields, *plate)
    yield timed("correct", folder, "A1", 12.5, *plate)
    yield timed("rerun", folder, "A1", *plate)
    if bench.size.wells == Size.wells and bench.size.levels == Size.levels:
        yield timed("retract", folder, "A2", *plate)
        yield timed("reject", folder, *plate)
        yield timed("accept", folder, *plate)
        for name in ("cancel", "close"):
            yield timed(name, folder, "--plate", add_plate(folder).number)
    yield timed("undo", folder)
    yield from _own_plates(bench)


def _own_plates(bench: Bench) -> Timed:
    folder = bench.copy("commands")
    yield timed("propose --from", bench.own_plate, folder)
    yield timed("swap", folder, "A1", "--plate", bench.next_plate)
    vary = (f"{name}={amount}" for name, amount in VARIED.items())
    yield timed("robustness", folder, "A1", "--plate", 1, "--vary", *vary)


def tables(bench: Bench) -> Timed:
    """The commands that start from a table with a row for each result."""
    table, model, target = bench.table, bench.root / "model", ("--target", "yield")
    for kind, suffix in (("CSV", ".csv"), ("Excel", ".xlsx")):
        folder = bench.copy("tables", empty=True)
        yield timed(f"ingest, earlier experiments in {kind}", folder, table.with_suffix(suffix))
    yield timed("init --from-table", table, bench.root / "drafted", *target)
    yield timed("replay, four plates of 50", table, *target)
    yield timed("model fit --model gp", table, *target, "--out", model)
    yield timed("model predict", model, table, "--out", bench.root / "predicted.csv")
    yield timed("model search", model)

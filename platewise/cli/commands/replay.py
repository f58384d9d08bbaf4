"""`platewise replay`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from platewise.cli.commands import Force, Json
from platewise.cli.commands.outputs import spare_table
from platewise.cli.commands.table_options import (
    Factors,
    Goal,
    Ignore,
    NotDetected,
    Sheet,
    Target,
    Unit,
)
from platewise.cli.terminal.output import print_json, say, show, table
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.formats import FORMATS

if TYPE_CHECKING:
    from platewise_agent.domain.screen import Screen
    from platewise_campaigns.replay import Replay


def replay(
    source: Annotated[
        str,
        typer.Argument(
            metavar="DATASET|TABLE", help="A name from `platewise datasets`, or a file."
        ),
    ],
    target: Target = None,
    plates: Annotated[int, typer.Option(min=1, help="How many plates to run.")] = 4,
    plate_size: Annotated[int, typer.Option(min=1, max=max(FORMATS), help="Wells on each.")] = 50,
    seed: Annotated[int, typer.Option(min=0, max=2**63 - 1, help="For another campaign.")] = 0,
    out: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Save a row per well, in the order measured.")
    ] = None,
    goal: Goal = None,
    factors: Factors = None,
    ignore: Ignore = None,
    unit: Unit = None,
    nd: NotDetected = None,
    sheet: Sheet = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Run a simulated campaign on measured data, and score it."""
    from platewise_agent import tables
    from platewise_agent.intake.drafting import Hints
    from platewise_campaigns import replay as replaying

    if out and out.suffix.lower() not in tables.FORMATS:
        raise PlatewiseError(f"{out}: end its name in one of {', '.join(tables.FORMATS)}")
    if out:
        spare_table(Path(source), out)
        tables.check_output(out, force)
    hints = Hints(target, goal, factors or (), ignore or (), unit, nd, sheet)
    screen, notes = replaying.open_screen(source, hints)
    replayed = replaying.replay(screen, plates, plate_size, seed)
    if out:
        tables.write_table(replayed.campaign.results(), out, force)
    if sum(len(one.true) for one in replayed.plates) < plates * plate_size:
        notes.append(f"The table ran out: all its {len(screen.conditions):,} conditions were run.")
    summary = {"table": source, "simulated": True, "notes": notes, **_scores(screen, replayed)}
    if as_json:
        print_json(summary)
    else:
        _show(summary)


def _scores(screen: "Screen", replayed: "Replay") -> dict[str, Any]:
    from dataclasses import asdict

    from platewise_campaigns.scores import Yardstick

    yardstick = Yardstick.of(screen)
    seen: list[float] = []
    plates = []
    for one in replayed.plates:
        seen += one.found.tolist()
        score = asdict(yardstick.score(seen))
        plates.append(
            {"plate": one.plate.number, "wells": len(seen), "mean": one.true.mean(), **score}
        )
    return {
        "target": screen.target,
        "conditions": len(screen.conditions),
        "table_best": yardstick.best,
        "top": yardstick.top,
        "plates": plates,
        **score,
    }


def _show(summary: dict[str, Any]) -> None:
    for note in summary["notes"]:
        say(note)
    rows = [
        [
            p["plate"],
            p["wells"],
            f"{p['mean']:.4g}",
            f"{p['best']:.4g}",
            f"{p['hits']:.0%}",
            f"{p['regret']:.3g}",
        ]
        for p in summary["plates"]
    ]
    say(f"\nSimulated campaign on {summary['table']}, for {summary['target']}", "bold")
    show(table(["plate", "wells so far", "plate mean", "best so far", "hits", "regret"], rows))
    wells, conditions = summary["plates"][-1]["wells"], summary["conditions"]
    say(
        f"Hits: {summary['hits']:.0%} of the table's {summary['top']} best conditions, in "
        f"{wells:,} of {conditions:,} wells (by chance: {wells / conditions:.1%})."
    )
    say(f"Regret: {summary['regret']:.3g} from the table's best, {summary['table_best']:.4g}.")

"""`platewise ingest`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from platewise.cli.commands import Folder, Json, Note
from platewise.cli.terminal.output import print_json, say
from platewise_agent.core.errors import PlatewiseError

if TYPE_CHECKING:
    from platewise_agent.loop import Campaign, Ingested
    from platewise_agent.tables import TableSource


def _option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


def ingest(
    folder: Folder,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A table, a report or a folder of them, or ORD.")
    ],
    plate: Annotated[
        int | None, typer.Option(metavar="N", help="The plate, if the file does not show which.")
    ] = None,
    correct: Annotated[
        bool, typer.Option("--correct", help="Let differing values replace the stored ones.")
    ] = False,
    overrule: Annotated[
        bool,
        typer.Option("--overrule", help="Also replace what was corrected or retracted by hand."),
    ] = False,
    to_come: Annotated[
        bool, typer.Option("--to-come", help="Blank cells are still to come, not failed wells.")
    ] = False,
    replicates: Annotated[
        bool,
        typer.Option("--replicates", help="A well or condition seen twice was measured twice."),
    ] = False,
    earlier: Annotated[
        bool, typer.Option("--earlier", help="Import by condition, whatever wells the file lists.")
    ] = False,
    as_run: Annotated[
        bool, typer.Option("--as-run", help="Reagents that differ from the plan were so dosed.")
    ] = False,
    column: Annotated[
        list[str] | None,
        _option("NAME=HEADING", "The column of a target, a factor, well, plate or sample."),
    ] = None,
    unit: Annotated[str | None, _option("percent|fraction", "What 0.85 means.")] = None,
    nd: Annotated[str | None, _option("zero|failed", "What n.d. means.")] = None,
    sheet: Annotated[str | None, _option("NAME", "The only sheet to read.")] = None,
    ignore: Annotated[
        list[str] | None, _option("NAME", "A well, sample, column or reagent to pass over.")
    ] = None,
    target: Annotated[
        str | None, _option("NAME", "What an untitled grid, or the peak areas, measure.")
    ] = None,
    map_: Annotated[
        Path | None, _option("FILE", "A table of analysis wells and reaction wells.", "--map")
    ] = None,
    quadrant: Annotated[
        str | None, _option("A1|A2|B1|B2", "Where A1 is on an analysis plate four times the size.")
    ] = None,
    detector: Annotated[str | None, _option("NAME", "The signal to read, such as 254.")] = None,
    product: Annotated[str | None, _option("NAME", "The product's column, name or time.")] = None,
    standard: Annotated[str | None, _option("NAME", "The internal standard's.")] = None,
    response_factor: Annotated[
        float | None, _option("X", "The product's area per mole over the standard's.")
    ] = None,
    standard_equivalents: Annotated[
        float | None, _option("X", "Moles of standard per mole of limiting reagent.")
    ] = None,
    note: Note = "",
    json: Json = False,
) -> None:
    """Record results by well, or, without wells, earlier experiments by condition."""
    from platewise_agent.loop import Campaign

    campaign = Campaign.open(folder)
    peaks = {
        "product": product,
        "standard": standard,
        "response_factor": response_factor,
        "standard_equivalents": standard_equivalents,
    }
    peaks = {key: value for key, value in peaks.items() if value is not None}
    done = campaign.ingest(
        _source(campaign, file),
        plate,
        correct,
        replicates=replicates,
        overrule=overrule,
        to_come=to_come,
        note=note or None,
        earlier=earlier,
        as_run=as_run,
        columns=_columns(column) if column else None,
        unit=unit,
        nd=nd,
        sheet=sheet,
        ignore=ignore or None,
        target=target,
        map=map_,
        detector=detector,
        quadrant=quadrant and quadrant.upper(),
        peaks={target or campaign.spec.leading: peaks} if peaks else None,
    )
    if json:
        return print_json(done)
    _show(campaign, done)


def _source(campaign: "Campaign", file: Path) -> "TableSource":
    from platewise_adapters.notebooks.ord import ord_suffix

    if not ord_suffix(file):
        return file
    from platewise_adapters.notebooks.ord.intake import read_ord

    return read_ord(campaign, file)


def _columns(pairs: list[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise PlatewiseError(f"--column {pair}: say what it holds, as in yield={pair}")
    return {name.strip(): text.strip() for name, text in (pair.split("=", 1) for pair in pairs)}


def _show(campaign: "Campaign", done: "Ingested") -> None:
    from platewise.cli.terminal.campaign import show_next, show_plate

    state = campaign.state()
    for number in done.plates:
        show_plate(state, number)
    counts = {
        "recorded": done.recorded,
        "failed": done.failed,
        "corrected": done.corrected,
        "unchanged": done.unchanged,
    }
    if done.imported:
        say(f"Earlier experiments imported: {done.imported}.")
    if done.changed:
        say(f"Results: {', '.join(f'{n} {what}' for what, n in counts.items() if n)}.")
    else:
        say("Nothing new, so nothing was changed.")
    for note in done.notes:
        say(note, "yellow")
    show_next(campaign.status())

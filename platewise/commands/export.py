"""`platewise export`."""

import hashlib
from pathlib import Path
from typing import Annotated

import typer

from agent.errors import PlatewiseError
from platewise.commands import Folder
from platewise.terminal.output import say


def export(
    folder: Folder,
    out: Annotated[
        Path,
        typer.Argument(metavar="OUT", help="A .csv, .tsv, .xlsx, .json, .eln or ORD .pb.gz file."),
    ],
    details: Annotated[
        bool, typer.Option("--details", help="Add each result's status, raw text and file.")
    ] = False,
    author: Annotated[str | None, typer.Option(metavar="NAME", help="For .eln and ORD.")] = None,
    email: Annotated[str | None, typer.Option(metavar="ADDRESS", help="For ORD.")] = None,
    product: Annotated[str | None, typer.Option(metavar="SMILES", help="For ORD.")] = None,
) -> None:
    """Write the current results, a row per well. A workbook also has the plates and reagents."""
    from adapters.notebooks.ord import ord_suffix
    from agent.loop import Campaign
    from agent.tables import write_atomically, write_table
    from platewise.views.workbook import campaign_workbook

    campaign = Campaign.open(folder)
    state = campaign.state()
    if out.is_file():
        read = {source.sha256 for source in state.ledger.sources}
        if hashlib.sha256(out.read_bytes()).hexdigest() in read:
            raise PlatewiseError(f"{out} is a file that results came from; choose another name")
        if out.resolve().parent == (folder / "plates").resolve():
            raise PlatewiseError(f"{out} is among the plates' own files; choose another name")
    if out.suffix.lower() == ".eln":
        from adapters.notebooks.eln import export_eln

        return say(f"Wrote {export_eln(campaign, out, author):,} experiments to {out}")
    if ord_suffix(out):
        from adapters.notebooks.ord.export import export_ord

        return say(f"Wrote {export_ord(campaign, out, author, email, product):,} records to {out}")
    if out.suffix.lower() == ".xlsx":
        write_atomically(out, campaign_workbook(state, details))
    else:
        write_table(campaign.results(details), out)
    say(f"Wrote {len(state.experiments):,} {'simulated ' * state.simulated}wells to {out}")

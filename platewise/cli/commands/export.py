"""`platewise export`."""

from pathlib import Path
from typing import Annotated

import typer

from platewise.cli.commands import Folder, Force
from platewise.cli.commands.outputs import spare_campaign
from platewise.cli.terminal.output import say


def export(
    folder: Folder,
    out: Annotated[
        Path,
        typer.Argument(
            metavar="OUT", help="A .csv, .tsv, .xlsx, .json, .eln, ORD .pb.gz or SURF .txt file."
        ),
    ],
    details: Annotated[
        bool, typer.Option("--details", help="Add each result's status, raw text and file.")
    ] = False,
    author: Annotated[str | None, typer.Option(metavar="NAME", help="For .eln and ORD.")] = None,
    email: Annotated[str | None, typer.Option(metavar="ADDRESS", help="For ORD.")] = None,
    product: Annotated[str | None, typer.Option(metavar="SMILES", help="For ORD.")] = None,
    force: Force = False,
) -> None:
    """Write the current results, a row per well. A workbook also has the plates and reagents."""
    from platewise.views.workbook import campaign_workbook
    from platewise_adapters.notebooks.ord import ord_suffix
    from platewise_agent.loop import Campaign
    from platewise_agent.tables import write_output, write_table

    campaign, fault = Campaign.open_to_read(folder)
    if fault:
        say(
            f"Exporting under the campaign file as it was last used, because of this: {fault}",
            "yellow",
        )
    state = campaign.state()
    spare_campaign(campaign, out)
    if out.suffix.lower() == ".eln":
        from platewise_adapters.notebooks.eln import export_eln

        return say(f"Wrote {export_eln(campaign, out, author, force):,} experiments to {out}")
    if ord_suffix(out):
        from platewise_adapters.notebooks.ord.export import export_ord

        count = export_ord(campaign, out, author, email, product, force)
        return say(f"Wrote {count:,} records to {out}")
    if out.suffix.lower() in (".txt", ".surf"):
        from platewise_adapters.notebooks.surf import export_surf

        return say(f"Wrote {export_surf(campaign, out, force):,} reactions in SURF to {out}")
    if out.suffix.lower() == ".xlsx":
        write_output(out, campaign_workbook(state, details), force)
    else:
        write_table(campaign.results(details), out, force)
    say(f"Wrote {len(state.experiments):,} {'simulated ' * state.simulated}wells to {out}")

"""`platewise datasets` and `platewise reagents`: what is known by name."""

from dataclasses import asdict
from typing import Annotated

import typer

from platewise.cli.commands import Json
from platewise.cli.terminal.output import print_json, say, show, table
from platewise_agent.core.errors import PlatewiseError


def datasets(
    download: Annotated[
        bool, typer.Option("--fetch", help="Download every dataset file now, for use offline.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List the published tables that can be replayed."""
    from platewise_agent.core.progress import track
    from platewise_campaigns.datasets import DATASETS, fetch, local_copy
    from platewise_campaigns.datasets.files import sources

    for name in track(sources(), "Fetching datasets") if download else ():
        fetch(name)
    rows = [
        {"name": name, "measured_by": d.credit, "licence": d.licence, "file": local_copy(d.file)}
        for name, d in DATASETS.items()
    ]
    if as_json:
        print_json(rows)
    else:
        cells = [[*list(row.values())[:3], "yes" if row["file"] else "no"] for row in rows]
        show(table(["name", "measured by", "licence", "here"], cells))


def reagents(
    text: Annotated[str, typer.Argument(help="Part of a name, or a role such as solvent.")] = "",
    as_json: Json = False,
) -> None:
    """List the reagents that a campaign file may give by name."""
    from platewise_agent.chemistry import reagents as built_in
    from platewise_agent.chemistry.solvents import SOURCES, find_solvent

    found = [
        reagent
        for reagent in built_in.reagents()
        if reagent is built_in.find_reagent(text)
        or text.casefold() in " ".join((reagent.name, reagent.role, *reagent.aliases)).casefold()
    ]
    if not found:
        raise PlatewiseError(f"no built-in reagent matches {text!r}; give yours a SMILES")
    solvents = {reagent: find_solvent(reagent.name) for reagent in found}
    if as_json:
        return print_json([{**asdict(r), "solvent": solvent} for r, solvent in solvents.items()])
    header = ["name", "role", "also called", "formula", "boils (°C)"]
    header += ["classes"] * any(solvents.values())
    rows = [
        [
            r.name,
            r.role,
            "; ".join(r.aliases),
            r.formula,
            r.boiling_point or "",
            s.text if s else "",
        ]
        for r, s in solvents.items()
    ]
    show(table(header, [row[: len(header)] for row in rows]))
    if any(solvents.values()):
        say(SOURCES)

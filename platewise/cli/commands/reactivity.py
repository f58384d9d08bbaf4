"""`platewise reactivity`, and the command that rebuilds its models."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from platewise.cli.commands import Force, Json
from platewise.cli.commands.outputs import spare_table
from platewise.cli.terminal.output import print_json, say
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.wording import counted

if TYPE_CHECKING:
    import pandas as pd


def reactivity(
    first: Annotated[
        str,
        typer.Argument(
            metavar="TABLE|NUCLEOPHILE",
            help="A table with columns nucleophile and electrophile, or one SMILES.",
        ),
    ],
    electrophile: Annotated[
        str | None, typer.Argument(metavar="[ELECTROPHILE]", help="A second SMILES.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Write the table with its predictions.")
    ] = None,
    solvent: Annotated[
        str | None, typer.Option(metavar="NAME", help="DCM, MeCN, DMSO or water.")
    ] = None,
    all_pairs: Annotated[
        bool, typer.Option("--all-pairs", help="Pair every nucleophile with every electrophile.")
    ] = False,
    attention: Annotated[
        Path | None, typer.Option(metavar="SVG", help="Draw ImRRNet's attention for two SMILES.")
    ] = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Predict whether two molecules react, as log k at 20 °C."""
    if electrophile is None and not (out or json):
        raise PlatewiseError("give a table with --out CSV, or a nucleophile and an electrophile")
    if attention and (electrophile is None or attention.suffix.lower() != ".svg"):
        raise PlatewiseError(
            "--attention draws one pair; give two SMILES, and a file ending in .svg"
        )
    from platewise_agent.reactivity.pairs import predict_reactivity
    from platewise_agent.tables import write_table

    source = Path(first) if electrophile is None else _one_pair(first, electrophile)
    if out and isinstance(source, Path):
        spare_table(source, out)
    frame = predict_reactivity(source, solvent, all_pairs)
    drawn = _draw(first, electrophile, attention, force) if attention and electrophile else {}
    if out:
        spelt = frame["in_domain"].map({True: "true", False: "false"})
        write_table(
            frame if out.suffix.lower() == ".json" else frame.assign(in_domain=spelt), out, force
        )
    if json:
        records = frame.to_dict("records")
        print_json(records if electrophile is None else records[0] | drawn)
    elif electrophile is None:
        counts = frame["verdict"].replace("", "out of domain").value_counts()
        summary = ", ".join(f"{count:,} {verdict}" for verdict, count in counts.items())
        say(f"Wrote {counted(len(frame), 'pair')} to {out}: {summary}")
    else:
        _describe(frame.iloc[0], drawn)


def reactivity_build(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where to write the files.")],
    force: Force = False,
) -> None:
    """Rebuild the reactivity models and parameters that platewise ships."""
    from platewise_agent.reactivity.building import build
    from platewise_campaigns.datasets import fetch
    from platewise_campaigns.datasets.mayr import load_mayr

    for path in build(load_mayr(), fetch("mayr/LICENSE").read_text("utf-8"), folder, force=force):
        say(f"Wrote {path} ({path.stat().st_size / 1000:,.0f} kB)")


def _one_pair(nucleophile: str, electrophile: str) -> "pd.DataFrame":
    import pandas as pd

    from platewise_agent.reactivity.pairs import species_of

    pair = {"nucleophile": nucleophile, "electrophile": electrophile}
    for role, text in pair.items():
        try:
            species_of(text)
        except ValueError as error:
            remedy = "give a SMILES in quotes or a built-in reagent, or a table with --out CSV"
            raise PlatewiseError(f"the {role}: {error}; {remedy}") from None
    return pd.DataFrame([pair])


def _draw(nucleophile: str, electrophile: str, path: Path, force: bool) -> dict[str, Any]:
    from platewise_agent.reactivity.domain import obstacle
    from platewise_agent.reactivity.pairs import species_of
    from platewise_agent.reactivity.pictures import attention_of, picture
    from platewise_agent.tables import write_output

    for text in (nucleophile, electrophile):
        if why := obstacle(species_of(text)):
            raise PlatewiseError(f"{text} {why}, so it cannot be drawn; leave out --attention")
    found = attention_of(species_of(nucleophile), species_of(electrophile))
    write_output(path, picture(found), force)
    return {"attention": str(path), "imrrnet_log_k": round(found.log_k, 2)}


def _describe(pair: "pd.Series", drawn: dict[str, Any]) -> None:
    if not pair.in_domain:
        say(f"Out of domain, so no verdict: {pair.why_no_verdict}.", "bold")
    else:
        interval = f"90% interval {pair.log_k_low:g} to {pair.log_k_high:g}"
        say(f"{pair.verdict.capitalize()}: log k = {pair.log_k:g} at 20 °C ({interval})", "bold")
        parameters = f"N = {pair.mayr_N:g}, sN = {pair.mayr_sN:g} in {pair.mayr_solvent}"
        say(f"  nucleophile: {parameters} ({pair.nucleophile_source})")
        say(f"  electrophile: E = {pair.mayr_E:g} ({pair.electrophile_source})")
    if drawn:
        own = f" (its own log k is {drawn['imrrnet_log_k']:g})" * bool(pair.in_domain)
        say(f"Drew ImRRNet's attention in {drawn['attention']}{own}")

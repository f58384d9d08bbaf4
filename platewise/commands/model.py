"""`platewise model`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from agent.errors import PlatewiseError
from agent.models import DEFAULT_MODEL
from platewise.commands import Json
from platewise.commands.table_options import Factors, Goal, Ignore, NotDetected, Sheet, Target, Unit
from platewise.terminal.output import print_json, say

model = typer.Typer(
    no_args_is_help=True, help="Fit a yield model to any table, then predict or search with it."
)

Saved = Annotated[Path, typer.Argument(metavar="DIR", help="The model's folder.")]
TableFile = Annotated[Path, typer.Argument(metavar="TABLE", help="A CSV or Excel table.")]


@model.command()
def fit(
    table: TableFile,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to save the model in.")],
    target: Target = None,
    name: Annotated[
        str, typer.Option("--model", metavar="NAME", help="A model, or any campaign surrogate.")
    ] = DEFAULT_MODEL,
    options: Annotated[
        list[str] | None,
        typer.Option("--option", metavar="KEY=VALUE", help="A setting of the model. Repeatable."),
    ] = None,
    substrates: Annotated[
        list[str] | None,
        typer.Option("--substrate", metavar="COLUMN", help="A column that reacts. Repeatable."),
    ] = None,
    goal: Goal = None,
    factors: Factors = None,
    ignore: Ignore = None,
    unit: Unit = None,
    nd: NotDetected = None,
    sheet: Sheet = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The seed of the training.")] = 0,
    as_json: Json = False,
) -> None:
    """Train a model of one column of a table."""
    import shutil

    from agent.models.model import YieldModel
    from agent.models.saved import check_writable

    check_writable(out)
    scratch = out / ".checkpoints"
    fitted = YieldModel.fit(
        table,
        target,
        name,
        goal=goal,
        factors=factors or (),
        ignore=ignore or (),
        substrates=substrates or (),
        unit=unit,
        nd=nd,
        sheet=sheet,
        seed=seed,
        options=_pairs("--option", options),
        scratch=scratch,
    )
    fitted.save(out)
    shutil.rmtree(scratch, ignore_errors=True)
    rows, target = len(fitted.examples.values), fitted.card.target_name
    if as_json:
        print_json({"model": name, "target": target, "rows": rows, "notes": fitted.notes})
        return
    for note in fitted.notes:
        say(note)
    say(f"Fitted {name} to the {target} of {rows:,} rows, and saved it in {out}", "bold")


@model.command()
def predict(
    folder: Saved,
    table: TableFile,
    out: Annotated[Path, typer.Option(metavar="CSV", help="A .csv, .tsv, .xlsx or .json file.")],
    sheet: Sheet = None,
    as_json: Json = False,
) -> None:
    """Add predictions and their 90% intervals to a table."""
    from agent.models.model import YieldModel
    from agent.tables import write_table

    if out.exists() and table.exists() and out.samefile(table):
        raise PlatewiseError(f"{out} is the table itself; give --out another name")
    fitted = YieldModel.load(folder)
    frame = fitted.predict(table, sheet)
    write_table(frame, out)
    column = f"{fitted.card.target_name}_unseen"
    unseen = _warn(frame[column].tolist(), f"; see the column {column}")
    if as_json:
        print_json({"rows": len(frame), "unseen": unseen, "out": out})
    else:
        say(f"Wrote {len(frame):,} predictions to {out}")


def _warn(flags: Sequence[str], ending: str) -> int:
    """Say how many rows have a level that the model never saw."""
    flagged = list(filter(None, flags))
    if flagged:
        typer.echo(
            f"Warning: {len(flagged):,} of {len(flags):,} rows have a level never seen in "
            f"training, such as {flagged[0][:200]!r}{ending}",
            err=True,
        )
    return len(flagged)


def _pairs(option: str, texts: Sequence[str] | None) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts or ():
        key, equals, value = (part.strip() for part in text.partition("="))
        if not equals or not key:
            raise PlatewiseError(f"{option} {text!r} has no name and value; write it as NAME=VALUE")
        if pairs.setdefault(key, value) != value:
            raise PlatewiseError(f"{option} gives {key} twice; keep one")
    return pairs

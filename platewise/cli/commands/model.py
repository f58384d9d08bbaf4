"""`platewise model`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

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
from platewise.cli.terminal import output
from platewise.cli.terminal.output import print_json, say, show
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.models import DEFAULT_MODEL

model = typer.Typer(
    no_args_is_help=True, help="Fit a yield model to any table, then predict or search with it."
)

Saved = Annotated[Path, typer.Argument(metavar="DIR", help="The model's folder.")]
Fixed = Annotated[
    list[str] | None,
    typer.Option("--fix", metavar="COLUMN=LEVEL", help="State a factor's level. Repeatable."),
]
Choose = Annotated[
    list[str] | None, typer.Option(metavar="FACTOR=A-B", help="The size of a set. Repeatable.")
]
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
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Train a model of one column of a table."""
    import shutil

    from platewise_agent.models.model import YieldModel
    from platewise_agent.models.saved import check_writable

    check_writable(out, force)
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
    fitted.save(out, force)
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
    max_width: Annotated[
        float | None, typer.Option(help="Predict only rows whose interval is no wider.")
    ] = None,
    sheet: Sheet = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Add predictions and their 90% intervals to a table."""
    from platewise_agent.models.model import YieldModel
    from platewise_agent.tables import write_table

    spare_table(table, out)
    _spare_model(out)
    fitted = YieldModel.load(folder)
    frame = fitted.predict(table, sheet, max_width)
    write_table(frame, out, force)
    column = f"{fitted.card.target_name}_unseen"
    unseen = _warn(frame[column].tolist(), f"; see the column {column}")
    if as_json:
        print_json({"rows": len(frame), "unseen": unseen, "out": out})
    else:
        made = frame[f"{fitted.card.target_name}_predicted"].count()
        rest = f"; {len(frame) - made:,} rows were too uncertain" if made < len(frame) else ""
        say(f"Wrote {made:,} predictions to {out}{rest}")


@model.command()
def atoms(
    folder: Saved,
    table: TableFile,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="The folder for the pictures.")],
    sheet: Sheet = None,
    force: Force = False,
) -> None:
    """Draw the weight that a log-rrim model gives each atom, a picture for each row."""
    from platewise_agent.models.model import YieldModel
    from platewise_agent.tables import write_output

    pictures = YieldModel.load(folder).atom_pictures(table, sheet)
    for number, picture in enumerate(pictures, start=1):
        write_output(out / f"reaction-{number:03}.svg", picture.encode(), force)
    say(f"Pictures written to {out}: {len(pictures)}")


@model.command()
def search(
    folder: Saved,
    table: Annotated[
        Path | None, typer.Argument(metavar="[TABLE]", help="Substrates, a row for each search.")
    ] = None,
    fixed: Fixed = None,
    choose: Choose = None,
    top: Annotated[int, typer.Option(metavar="N", help="How many conditions to give.")] = 10,
    out: Annotated[Path | None, typer.Option(metavar="CSV", help="Write them to a file.")] = None,
    sheet: Sheet = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Find the best distinct conditions for stated substrates."""
    from platewise_agent.models.model import YieldModel
    from platewise_agent.tables import read_table, write_table

    if table and fixed:
        raise PlatewiseError("TABLE and --fix each state the substrates; give one")
    if table and out:
        spare_table(table, out)
    if out:
        _spare_model(out)
    fitted = YieldModel.load(folder)
    stated = read_table(table, sheet=sheet) if table else _pairs("--fix", fixed)
    frame = fitted.search(stated, top, _sizes(choose))
    _warn(frame[f"{fitted.card.target_name}_unseen"].tolist(), "")
    if out:
        write_table(frame, out, force)
    if as_json:
        print_json(frame.to_dict("records"))
    elif out:
        say(f"Wrote {len(frame):,} conditions to {out}")
    else:
        shown = frame.iloc[:, :-1].drop(columns=list(_pairs("--fix", fixed)), errors="ignore")
        show(output.table(list(shown.columns), shown.itertuples(index=False)))


@model.command()
def qubo(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A model's or campaign's folder.")],
    out: Annotated[Path, typer.Option(metavar="JSON", help="The file to write.")],
    fixed: Fixed = None,
    choose: Choose = None,
    penalty: Annotated[
        float | None, typer.Option(help="The charge for a broken rule; by default, a safe one.")
    ] = None,
    force: Force = False,
) -> None:
    """Export a model's or a campaign's QUBO for annealing hardware."""
    import json

    from platewise_agent.loop import Campaign
    from platewise_agent.models.model import YieldModel
    from platewise_agent.models.saved import CARD
    from platewise_agent.spec.campaign import FILE_NAME
    from platewise_agent.tables import write_output

    if out.suffix.lower() != ".json" or out.name.casefold() == CARD:
        raise PlatewiseError(f"{out} is no name for a QUBO; give one such as qubo.json")
    if (folder / CARD).exists() or not (folder / FILE_NAME).exists():
        found = YieldModel.load(folder).qubo(_pairs("--fix", fixed), _sizes(choose), penalty)
    elif fixed or choose:
        raise PlatewiseError(f"a campaign's QUBO follows {FILE_NAME}; leave out --fix and --choose")
    else:
        found = Campaign.open(folder).qubo(penalty)
    write_output(out, json.dumps(found.to_serializable()).encode() + b"\n", force)
    say(
        f"Wrote {found.num_variables:,} variables and {found.num_interactions:,} couplings to {out}"
    )


def _spare_model(out: Path) -> None:
    from platewise_agent.models.saved import ARRAYS, CARD

    if out.name.casefold() == CARD and out.with_name(ARRAYS).exists():
        raise PlatewiseError(f"{out} is part of a saved model; give --out another name")


def _sizes(texts: Sequence[str] | None) -> dict[str, tuple[int, int]]:
    sizes = {}
    for name, text in _pairs("--choose", texts).items():
        if not (match := re.fullmatch(r"(\d{1,3})(?:-(\d{1,3}))?", text, re.A)):
            raise PlatewiseError(f"--choose {name}={text} is no size; write it as {name}=1-4")
        sizes[name] = int(match[1]), int(match[2] or match[1])
    return sizes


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

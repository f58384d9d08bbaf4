"""The command line: the list of commands, and what they all do with errors and progress."""

import atexit
import errno
import gc
import io
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from platewise.cli.terminal.progress import display
from platewise_agent.core import progress
from platewise_agent.core.errors import PlatewiseError

# `module:name` under platewise.commands, in the order of the help page. A name is a function,
# or a `typer.Typer` that holds a group.
COMMANDS: list[str] = [
    "demo:demo",
    "init:init",
    "check:check",
    "effort:effort",
    "propose:propose",
    "propose:swap",
    "propose:rerun",
    "ingest:ingest",
    "run:run",
    "serve:serve",
    "status:status",
    "recommend:recommend",
    "recommend:robustness",
    "report:report",
    "export:export",
    "dosing:worklist",
    "plates:approve",
    "dosing:deck",
    "dosing:answer",
    "plates:cancel",
    "plates:close",
    "plates:accept",
    "plates:reject",
    "corrections:correct",
    "corrections:retract",
    "corrections:undo",
    "status:history",
    "peaks:peaks",
    "notebook:notebook",
    "ord:ord",
    "backup:backup",
    "replay:replay",
    "model:model",
    "reactivity:reactivity",
    "reactivity:reactivity_build",
    "priors:prior_build",
    "catalogues:datasets",
    "catalogues:reagents",
    "benchmark:benchmark",
]


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            with progress.shown_by(display()):
                return super().invoke(ctx)
        except PlatewiseError as error:
            message = str(error)
        except OSError as error:
            if isinstance(error, BrokenPipeError) or error.errno is None:
                raise
            full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            remedy = "make room on the disk" if full else "check the path, and close the file"
            message = f"{error.filename}: " * bool(error.filename) + f"{error.strerror}; {remedy}"
        typer.echo(f"Error: {message}", err=True)
        raise typer.Exit(1)


app = typer.Typer(
    name="platewise",
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(asked: bool) -> None:
    if asked:
        from platewise import __version__

        typer.echo(f"platewise {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find good reaction conditions, a plate at a time."""


def _register(entry: str) -> None:
    module, name = entry.split(":")
    command = getattr(import_module(f"platewise.cli.commands.{module}"), name)
    if isinstance(command, typer.Typer):
        app.add_typer(command, name=name)
    else:
        settings = getattr(command, "context_settings", None)
        app.command(name.replace("_", "-"), context_settings=settings)(command)


for _entry in COMMANDS:
    _register(_entry)


def main() -> None:
    """Run the command that the process was started with."""
    # A Windows code page has no Greek, and a reagent's name must not stop a command.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Imports make many objects and next to no garbage, and what is left at exit needs no search.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    app()

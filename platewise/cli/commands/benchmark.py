"""`platewise benchmark NAME`: each benchmark of the manual, as a command."""

import inspect
import json
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from platewise.cli.commands import Force, Json
from platewise_agent.core.errors import PlatewiseError, nearest
from platewise_campaigns.benchmarks import BENCHMARKS

Out = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Also save the figures in this folder.")
]


class _Benchmarks(TyperGroup):
    """Imports only the benchmark that is asked for."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(BENCHMARKS)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Benchmarks"):
            formatter.write_dl([(name, summary) for name, (_, summary) in BENCHMARKS.items()])

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in BENCHMARKS:
            remedy = nearest(cmd_name, BENCHMARKS)
            raise PlatewiseError(f"there is no benchmark called {cmd_name!r}; {remedy}")
        module, function = BENCHMARKS[cmd_name][0].split(":")
        measure = getattr(import_module(module, "platewise_campaigns.benchmarks"), function)
        single = typer.Typer(add_completion=False, rich_markup_mode=None)
        single.command(cmd_name)(_as_command(cmd_name, measure))
        return typer.main.get_command(single)


benchmark = typer.Typer(cls=_Benchmarks, no_args_is_help=True, subcommand_metavar="NAME [OPTIONS]")


@benchmark.callback()
def _help() -> None:
    """Reproduce a table of the manual."""


def _as_command(name: str, measure: Callable[..., Any]) -> Callable[..., None]:
    """A benchmark with `--json` and `--out`. It gets `out` too, if it has such a parameter."""
    own = inspect.signature(measure, eval_str=True).parameters

    def shared(*, out: Out = None, force: Force = False, as_json: Json = False) -> None: ...

    def command(**options: Any) -> None:
        from platewise.cli.terminal.output import plain, print_json
        from platewise_agent.tables import write_output

        report = measure(**{key: value for key, value in options.items() if key in own})
        if options["as_json"]:
            print_json(report)
        else:
            typer.echo(report.markdown(), nl=False)
        if out := options["out"]:
            force = options["force"]
            write_output(out / f"{name}.md", report.markdown().encode(), force)
            write_output(out / f"{name}.json", json.dumps(plain(report), indent=2).encode(), force)

    added = [p for p in inspect.signature(shared).parameters.values() if p.name not in own]
    command.__signature__ = inspect.Signature([*own.values(), *added])  # type: ignore[attr-defined]
    command.__annotations__ = {p.name: p.annotation for p in (*own.values(), *added)}
    command.__doc__ = measure.__doc__
    return command

"""Standard output, for people or for programs. Users' text is never read as markup."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any

from platewise.cli.terminal.progress import paused

if TYPE_CHECKING:
    from rich.console import Console, RenderableType


def console() -> "Console":
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False)


def say(text: str = "", style: str | None = None) -> None:
    """A line that is never cut or folded, so that a path or a command in it can be copied."""
    with paused():
        console().print(text, style=style, soft_wrap=True)


def explain(text: str, style: str = "none") -> None:
    """An indented line. A terminal gets it folded between words, never inside a number."""
    from rich.padding import Padding

    if console().is_terminal:
        show(Padding(text, (0, 0, 0, 5), style=style, expand=False))
    else:
        say(f"     {text}")


def show(view: "RenderableType") -> None:
    with paused():
        console().print(view)


def table(
    header: Sequence[str], rows: Iterable[Sequence[object]], title: str = ""
) -> "RenderableType":
    """A plain table whose cells fold rather than lose their ends."""
    from rich import box
    from rich.table import Table

    view = Table(title=title or None, title_justify="left", title_style="bold", box=box.SIMPLE_HEAD)
    for name in header:
        view.add_column(name, overflow="fold")
    for row in rows:
        view.add_row(*map(str, row))
    return view


def print_json(value: object) -> None:
    """Dataclasses, mappings and sequences as strict JSON, where a missing number is null."""
    print(json.dumps(plain(value), indent=2, allow_nan=False))


def plain(value: Any) -> Any:
    """A value in the types that JSON has."""
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return value if value is None or isinstance(value, str | int) else str(value)

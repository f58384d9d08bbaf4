"""The options of the commands that draft a campaign from a table."""

from typing import Annotated, Literal

import typer

Target = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="The column of results; by default, the yield.")
]
Goal = Annotated[
    Literal["max", "min"] | None,
    typer.Option(help="Whether more or less is better, if the name does not say."),
]
Factors = Annotated[
    list[str] | None,
    typer.Option("--factor", metavar="COLUMN", help="Keep a column as a factor. Repeatable."),
]
Ignore = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN", help="Leave a column out. Repeatable.")
]
Unit = Annotated[
    Literal["percent", "fraction"] | None, typer.Option(help="The unit of the table's yields.")
]
NotDetected = Annotated[
    Literal["zero", "failed"] | None, typer.Option("--nd", help="What `n.d.` means in the table.")
]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The workbook's sheet to read.")]

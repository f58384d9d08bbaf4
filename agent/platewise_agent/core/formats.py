"""Plate formats and the names of their wells."""

from string import ascii_uppercase

FORMATS = {24: (4, 6), 48: (6, 8), 96: (8, 12), 384: (16, 24), 1536: (32, 48)}
"""Rows and columns, by the number of wells."""

ROW_NAMES = (*ascii_uppercase, *(f"A{letter}" for letter in "ABCDEF"))


def well_name(row: int, column: int) -> str:
    """`A1` for row 0, column 0."""
    return f"{ROW_NAMES[row]}{column + 1}"


def well_position(name: str) -> tuple[int, int]:
    """The row and column, from 0, of a well named as `well_name` does."""
    letters = name.rstrip("0123456789")
    return ROW_NAMES.index(letters), int(name[len(letters) :]) - 1


def well_names(plate_format: int) -> list[str]:
    """Every well of a format, row by row."""
    rows, columns = FORMATS[plate_format]
    return [well_name(row, column) for row in range(rows) for column in range(columns)]

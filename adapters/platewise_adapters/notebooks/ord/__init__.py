"""Records of the Open Reaction Database, out and in. They need the extra `ord`."""

from pathlib import Path

SUFFIXES = (".pb", ".binpb", ".pbtxt", ".txtpb", ".parquet")


def ord_suffix(path: Path) -> str | None:
    """The format that a file's name shows, whether or not it also ends in `.gz`."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    return suffix if suffix in SUFFIXES else None

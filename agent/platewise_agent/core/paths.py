"""Paths and file names as they were written on any system."""

from pathlib import Path, PureWindowsPath


def path_in(folder: Path, written: str) -> Path:
    """A path that a campaign file gives from its folder, with either kind of slash."""
    return folder / written.replace("\\", "/")


def bare_name(sent: str) -> str:
    """The name of an upload or attachment, without its folders or what a terminal would obey."""
    return "".join(filter(str.isprintable, PureWindowsPath(sent).name))

"""Ready-made campaign files. Each is a TOML file here."""

from importlib.resources import files

STARTER = "starter"


def example_names() -> list[str]:
    found = (file.name for file in files(__package__).iterdir())
    return sorted(name.removesuffix(".toml") for name in found if name.endswith(".toml"))


def example_tables(name: str) -> dict[str, bytes]:
    """The tables that an example's campaign file names, such as its kit."""
    found = (file for file in files(__package__).iterdir() if file.name.endswith(".csv"))
    return {file.name: file.read_bytes() for file in found if file.name in example_text(name)}


def example_text(name: str) -> str:
    """The campaign file of one of `example_names()`."""
    return files(__package__).joinpath(f"{name}.toml").read_text("utf-8")

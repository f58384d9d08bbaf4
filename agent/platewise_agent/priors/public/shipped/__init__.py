"""The files that come with platewise. NOTICE has their sources and licences."""

from importlib.resources import files

KNOWLEDGE = "couplings.json"
KRAKEN = "kraken.csv"
NOTICE = "NOTICE"


def shipped_text(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")

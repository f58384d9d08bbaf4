"""What to tell someone who lacks an optional library."""

from platewise_agent.core.errors import PlatewiseError


def how_to_install(extra: str) -> str:
    """Commands that work although platewise is in no package index."""
    from importlib.metadata import requires

    listed = (line.replace("'", '"').partition(";") for line in requires("platewise") or ())
    libraries = [f'"{name.strip()}"' for name, _, when in listed if f'extra == "{extra}"' in when]
    in_a_clone = f'`pip install ".[{extra}]"` in a clone of platewise'
    return f"run {in_a_clone}, or `pip install {' '.join(libraries)}` anywhere"


def missing_extra(what: str, extra: str) -> PlatewiseError:
    return PlatewiseError(f"{what} needs the extra `{extra}`; {how_to_install(extra)}")

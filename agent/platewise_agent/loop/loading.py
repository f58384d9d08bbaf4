"""The campaign file, with the checks that need the layers above the spec."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from platewise_agent.core.errors import InputError, PlatewiseError
from platewise_agent.spec import Spec
from platewise_agent.spec.campaign import FILE_NAME
from platewise_agent.spec.load import read_file, validate_spec


def load_spec(folder: Path) -> Spec:
    """The spec of the campaign in a folder, named after the folder unless it says otherwise."""
    name = folder.resolve().name.strip() or "campaign"
    return parse_spec({"name": name, **read_file(folder)}, folder)


def parse_spec(raw: Mapping[str, Any], folder: Path) -> Spec:
    """Check the tables of a campaign file. The files that it names are looked for in `folder`."""
    faults: list[str] = []
    spec = _validated(_with_map(raw, folder, faults), folder, faults)
    if spec.dosing:
        from platewise_agent.dosing.procedure import dosing_faults

        if faults := list(dosing_faults(spec)):
            raise InputError(str(folder / FILE_NAME), faults)
    return spec


def _validated(raw: Mapping[str, Any], folder: Path, faults: list[str]) -> Spec:
    """A table of levels is read by the factors, so the file is first checked without it."""
    reaction = raw.get("reaction")
    if isinstance(reaction, dict) and isinstance(source := reaction.get("products"), str):
        from platewise_agent.loop.named_tables import read_products

        bare = _validated({**raw, "reaction": {**reaction, "products": ()}}, folder, faults)
        products = read_products(folder / source.replace("\\", "/"), bare)
        return _validated({**raw, "reaction": {**reaction, "products": products}}, folder, faults)
    return validate_spec(raw, folder, faults)


def _with_map(raw: Mapping[str, Any], folder: Path, faults: list[str]) -> Mapping[str, Any]:
    """The campaign file with the map of its analysis plate read in."""
    results = raw.get("results")
    if not isinstance(results, dict) or not isinstance(source := results.get("map"), str):
        return raw
    from platewise_agent.intake import read_map

    try:
        wells = read_map(folder / source.replace("\\", "/"))
    except PlatewiseError as error:
        wells = {}
        faults.append(f"results.map: {error}")
    return {**raw, "results": {**raw["results"], "map": wells}}

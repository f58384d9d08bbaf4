"""The campaign file, with the checks that need the layers above the spec."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from platewise_agent.core.errors import InputError, PlatewiseError
from platewise_agent.core.paths import path_in
from platewise_agent.loop.named_tables import read_kit, read_products
from platewise_agent.spec import Spec
from platewise_agent.spec.campaign import FILE_NAME
from platewise_agent.spec.load import read_file, validate_spec


def load_spec(folder: Path) -> Spec:
    """The spec of the campaign in a folder, named after the folder unless it says otherwise."""
    return spec_in(folder, read_file(folder))


def spec_in(folder: Path, raw: Mapping[str, Any]) -> Spec:
    """The same, if its campaign file had these tables."""
    return parse_spec({"name": folder.resolve().name.strip() or "campaign", **raw}, folder)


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
    reaction, plate = raw.get("reaction"), raw.get("plate")
    if isinstance(reaction, dict) and isinstance(source := reaction.get("products"), str):
        bare = _validated({**raw, "reaction": {**reaction, "products": ()}}, folder, faults)
        products = read_products(path_in(folder, source), bare)
        raw = {**raw, "reaction": {**reaction, "products": products}}
    if isinstance(plate, dict) and (kits := plate.get("kit")):
        # Without its kit, a plate may be too small for the wells that its controls name.
        bare = validate_spec({**raw, "plate": {}}, folder, faults)
        kits = kits if isinstance(kits, list | tuple) else [kits]
        raw = {**raw, "plate": {**plate, "kit": [_with_vials(k, folder, bare) for k in kits]}}
    return validate_spec(raw, folder, faults)


def _with_vials(kit: Any, folder: Path, spec: Spec) -> Any:
    kit = {"file": kit} if isinstance(kit, str) else kit
    if not isinstance(kit, dict) or "vials" in kit:
        return kit
    if not isinstance(source := kit.get("file"), str):
        raise InputError(str(folder / FILE_NAME), ['plate.kit: give each kit a file = "kit.csv"'])
    path = path_in(folder, source)
    others = {key: x for key, x in kit.items() if key != "file"}
    return {"name": path.stem.strip(), **others, "vials": read_kit(path, spec)}


def _with_map(raw: Mapping[str, Any], folder: Path, faults: list[str]) -> Mapping[str, Any]:
    """The campaign file with the map of its analysis plate read in."""
    results = raw.get("results")
    if not isinstance(results, dict) or not isinstance(source := results.get("map"), str):
        return raw
    from platewise_agent.intake import read_map

    try:
        wells = read_map(path_in(folder, source))
    except PlatewiseError as error:
        wells = {}
        faults.append(f"results.map: {error}")
    return {**raw, "results": {**raw["results"], "map": wells}}

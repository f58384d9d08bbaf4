"""The results of Labware Position Checks, which a client must add to each run.

An offset applies to one version of a labware's definition. Since robot software 8.4 a Flex keeps
them in a store, for one place or as a labware's default. Otherwise they are found in past runs.
"""

from collections.abc import Iterable, Iterator

from platewise_adapters.labs.opentrons_api import Json
from platewise_agent.dosing.equipment import Equipment, Labware

ANYWHERE = "anyLocation"

Offsets = dict[tuple[str, str], Json]
"""Vectors in mm, by a definition's URI and a slot or `ANYWHERE`."""

# At the protocols' API level these load at version 2, and all other standard labware at 1.
SECOND_VERSIONS = {
    "armadillo_96_wellplate_200ul_pcr_full_skirt",
    "biorad_384_wellplate_50ul",
    "biorad_96_wellplate_200ul_pcr",
    "corning_12_wellplate_6.9ml_flat",
    "corning_24_wellplate_3.4ml_flat",
    "corning_384_wellplate_112ul_flat",
    "corning_48_wellplate_1.6ml_flat",
    "corning_6_wellplate_16.8ml_flat",
    "corning_96_wellplate_360ul_flat",
    "nest_1_reservoir_195ml",
    "nest_96_wellplate_100ul_pcr_full_skirt",
    "nest_96_wellplate_200ul_flat",
    "nest_96_wellplate_2ml_deep",
    "opentrons_24_aluminumblock_generic_2ml_screwcap",
    "opentrons_96_aluminumblock_generic_pcr_strip_200ul",
    "opentrons_96_wellplate_200ul_pcr_full_skirt",
}


def newest_offsets(stored: list[Json], runs: list[Json]) -> Offsets:
    """From the store, or else from runs. Those on a module or an adapter are left out."""
    found: Offsets = {}
    defaults = {one["definitionUri"] for one in stored if one["locationSequence"] == ANYWHERE}
    for offset in (offset for run in runs for offset in run["labwareOffsets"]):
        uri, place = offset["definitionUri"], offset["location"]
        if not (uri in defaults or place.get("moduleModel") or place.get("definitionUri")):
            found[uri, place["slotName"]] = offset["vector"]
    for offset in stored:
        if (place := offset["locationSequence"]) == ANYWHERE:
            found[offset["definitionUri"], ANYWHERE] = offset["vector"]
        elif [part["kind"] for part in place] == ["onAddressableArea"]:
            found[offset["definitionUri"], place[0]["addressableAreaName"]] = offset["vector"]
    return found


def run_offsets(offsets: Offsets, labware: Iterable[tuple[str, str]]) -> Iterator[Json]:
    """For a new run, given its labware's URIs and slots. The robot applies no default by itself."""
    for uri, slot in labware:
        if vector := offsets.get((uri, slot)) or offsets.get((uri, ANYWHERE)):
            yield {"definitionUri": uri, "location": {"slotName": slot}, "vector": vector}


def uncalibrated(offsets: Offsets, labware: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The URI of each labware without an offset, and that of another version which has one."""
    found: dict[str, str] = {}
    for uri, slot in labware:
        if not any(run_offsets(offsets, [(uri, slot)])):
            stem = uri.rpartition("/")[0]
            others = (u for u, at in offsets if u.startswith(f"{stem}/") and at in (slot, ANYWHERE))
            found[uri] = found.get(uri) or next(others, "")
    return found


def labware_uris(equipment: Equipment, slots: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The URI of what a protocol loads in each of some slots, and the slot."""
    tips = {slot: pipette.tips for pipette in equipment.pipettes for slot in pipette.slots}
    for slot in sorted(slots):
        yield _uri(equipment.in_slot(slot) or tips[slot]), slot


def _uri(labware: Labware | str) -> str:
    if isinstance(labware, Labware) and (own := labware.definition):
        return f"{own.get('namespace')}/{labware.labware}/{own.get('version')}"
    name = labware if isinstance(labware, str) else labware.labware
    return f"opentrons/{name}/{1 + (name in SECOND_VERSIONS)}"

"""From the positions in a file, which may be those of an analysis plate, to reaction wells."""

from platewise_agent.core.formats import FORMATS, ROW_NAMES, well_name, well_position
from platewise_agent.intake.entries import Block, Entry
from platewise_agent.intake.options import ReadingOptions, position_key
from platewise_agent.intake.wells import parse_well
from platewise_agent.spec import ResultsSpec, Spec


def position_of(well: str, results: ResultsSpec) -> str:
    """Where a reaction well is on the analysis plate. Empty if the map leaves it out."""
    if results.map is not None:
        return next((at for at, to in results.map.items() if parse_well(to) == well), "")
    if results.quadrant is None:
        return well
    (row, column), (down, across) = well_position(well), well_position(results.quadrant)
    fits = 2 * row + down < len(ROW_NAMES)
    return well_name(2 * row + down, 2 * column + across) if fits else ""


def to_reaction_wells(block: Block, spec: Spec, options: ReadingOptions) -> list[Entry]:
    """The entries that are of a reaction, each with its reaction well as its position."""
    # A table that lists the conditions is our own plate file, whatever the instrument does.
    mapped = not block.factors and (options.map is not None or options.quadrant is not None)
    if mapped and options.quadrant:
        _check_is_larger(block, spec, options.quadrant)
    kept, faults = [], []
    for entry in block.entries:
        try:
            well = _mapped(entry, options) if mapped and not entry.named else _well(entry)
        except ValueError as error:
            if not entry.blank:
                faults.append(f"{entry.place}: {error}")
            continue
        if well:
            entry.position = well
            kept.append(entry)
    if faults:
        raise block.table.error(faults)
    return kept


def _well(entry: Entry) -> str:
    if not entry.position:
        raise ValueError("has a result but no well; give the well, or remove the row")
    if (well := parse_well(entry.position)) is None:
        numbered = entry.position.replace(":", "").isdigit()
        remedy = (
            "give --map for numbered vials" if numbered else "give --ignore if it is no reaction"
        )
        raise ValueError(f"{entry.position[:60]!r} is not a well; write it as A1, or {remedy}")
    return well


def _mapped(entry: Entry, options: ReadingOptions) -> str:
    """The reaction well, or the empty text for a position that holds something else."""
    if options.quadrant is not None:
        (row, column), (down, across) = map(well_position, (_well(entry), options.quadrant))
        return well_name(row // 2, column // 2) if (row % 2, column % 2) == (down, across) else ""
    well = options.wells_by_position.get(position_key(entry.position))
    if well is None:
        raise ValueError(f"{entry.position[:60]!r} is not in the map; add it, or give --ignore")
    if well and parse_well(well) is None:
        raise ValueError(f"the map leads from {entry.position} to {well!r}; write a well, as A1")
    return well


def _check_is_larger(block: Block, spec: Spec, quadrant: str) -> None:
    """Refuse a file by reaction wells, which a quadrant would scatter without a sign."""
    rows, columns = FORMATS[spec.plate.format]
    wells = (parse_well(entry.position) for entry in block.entries if not entry.named)
    at = [well_position(well) for well in wells if well]
    corner = well_position(quadrant)
    if all(r < rows and c < columns for r, c in at) and any(
        (r % 2, c % 2) != corner for r, c in at
    ):
        raise block.table.error(
            f"lists wells of a plate of {spec.plate.format}, not of quadrant {quadrant} of a "
            "larger one; name the samples as the sample list does, or remove the quadrant"
        )

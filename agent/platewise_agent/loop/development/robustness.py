"""A robustness study's plates: a face-centred composite design around one well.

The wells' reasons name the study, and that is all that is stored of it.
"""

import math
import re
from collections.abc import Iterator, Mapping
from itertools import product

from platewise_agent.core.conditions import Condition, level_text, snap
from platewise_agent.core.errors import PlatewiseError, nearest
from platewise_agent.core.units import TEMPERATURES, known_unit
from platewise_agent.core.wording import counted
from platewise_agent.domain.plates import Plate, Role, Well
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.given import store_given
from platewise_agent.loop.proposing import BudgetSpentError
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.wells import find_well
from platewise_agent.loop.workspace import Workspace
from platewise_agent.spec import FactorSpec, Spec
from platewise_agent.tables import parse_number

MOST_VARIED = 6
MOST_KITS = 5
CENTRE_POINTS = 4
ENOUGH_WELLS = 16  # a smaller design is run twice
FULL_FACTORIAL = 4  # with more settings, half of the corners still tell every pair apart

STUDY, CENTRE, VARIED = "Robustness of ", ": centre point.", ": varied."


def is_variation(experiment: Experiment) -> bool:
    """Whether a well was run only to strain another's settings."""
    return experiment.well.reason.startswith(STUDY) and experiment.well.reason.endswith(VARIED)


def store_study(
    work: Workspace, state: Snapshot, name: str, plate: int | None, vary: Mapping[str, float | str]
) -> list[Plate]:
    """All of its plates, or none. The caller holds the lock."""
    from platewise_agent.proposer.packing import packed

    if name.casefold() == "recommended":
        from platewise_agent.loop.development.recommendation import recommend

        name = next(iter(recommend(state, work.lab.offered(), (), None).recommended.wells), name)
    placed = (experiment for experiment in state.experiments if experiment.place == name)
    spec, around = work.spec, next(placed, None) or find_well(state, plate, name)
    centre, amounts = around.nominal, _amounts(spec, around.nominal, vary)
    if work.lab.offered() is not None:
        raise PlatewiseError(f"the {spec.lab.kind} lab runs only its own list; use another lab")
    varied = ", ".join(f"{n} ± {x:g} {spec.factors[n].unit}".strip() for n, x in amounts.items())
    title, wells = f"{STUDY}{around.place} ({varied})", list[Well]()
    for steps in _design([spec.scope(n) in ("plate", "block") for n in amounts]):
        moved = zip(amounts.items(), steps, strict=True)
        condition = {**centre, **{n: snap(_number(centre, n) + s * x) for (n, x), s in moved}}
        new = any(steps) and all(well.condition != condition for well in wells)
        reason = title + (VARIED if any(steps) else CENTRE)
        wells.append(Well("", condition, reason, role=Role.EXPERIMENT if new else Role.REPLICATE))
    try:
        plates = packed(spec, state.history, wells)
    except PlatewiseError as error:
        cause, _, remedy = str(error).partition("; ")
        remedy = remedy or "vary less, or change the campaign file"
        raise PlatewiseError(f"a well of the study of {around.place} {cause}; {remedy}") from None
    if spec.plate.kit and len(plates) > MOST_KITS:
        cause = f"the study would use up {len(plates)} kits, for one kind of vial"
        raise PlatewiseError(f"{cause}; remove plate.kit, and dose its reagents")
    if state.plates_left is not None and len(plates) > state.plates_left:
        short = f"the study takes {counted(len(plates), 'plate')}, with {state.plates_left} left"
        raise BudgetSpentError(f"{short} in the budget; raise `plates` in {work.file}")
    notes = [f"{title}: plate {n + 1} of {len(plates)}." for n in range(len(plates))]
    parts = list(zip(plates, notes, strict=True))
    for part in parts:  # whatever would refuse one does so before any is stored
        store_given(work, state, *part, preview=True)
    return [store_given(work, work.read(), *part) for part in parts]


def _design(heated: list[bool]) -> list[tuple[int, ...]]:
    """Steps of -1, 0 and 1 for each setting. Each level of those `heated` takes a plate or block.

    Where several are, they move together between the centre and their corners, to save plates.
    """
    count = len(heated)
    corners = [
        steps
        for steps in product((-1, 1), repeat=count)
        if count <= FULL_FACTORIAL or math.prod(steps) > 0
    ]
    axes = [n for n in range(count) if count > 1 and not (heated[n] and sum(heated) > 1)]
    faces = [tuple(side * (n == axis) for n in range(count)) for axis in axes for side in (-1, 1)]
    varied = [*faces, *corners]
    copies = min(max(round((ENOUGH_WELLS - CENTRE_POINTS) / len(varied) + 0.25), 1), 4)
    return [(0,) * count] * CENTRE_POINTS + varied * copies


def _amounts(spec: Spec, centre: Condition, vary: Mapping[str, float | str]) -> dict[str, float]:
    settings = [name for name, factor in spec.factors.items() if factor.numeric]
    if not 1 <= len(vary) <= MOST_VARIED:
        remedy = f"such as {settings[0]}" if settings else "after adding one to the campaign file"
        raise PlatewiseError(f"vary 1 to {MOST_VARIED} numeric factors, {remedy}")
    for name in vary:
        if name not in settings:
            remedy = nearest(name, settings) if settings else "add it to the campaign file first"
            raise PlatewiseError(f"{name!r} is not a numeric factor; {remedy}")
    return dict(_checked(spec, centre, vary, [name for name in settings if name in vary]))


def _checked(
    spec: Spec, centre: Condition, vary: Mapping[str, float | str], names: list[str]
) -> Iterator[tuple[str, float]]:
    for name in names:
        factor, level = spec.factors[name], _number(centre, name)
        amount = _amount(name, factor, level, vary[name])
        signed = known_unit(factor.unit) in TEMPERATURES or min(map(float, factor.listed)) < 0
        if level - amount <= 0 and not signed:
            raise PlatewiseError(
                f"{name} is {level:g} here, so ± {amount:g} leaves none; vary less"
            )
        yield name, amount


def _amount(name: str, factor: FactorSpec, level: float, written: float | str) -> float:
    """From `5`, `±5 °C` or, as a share of the level, `10%`."""
    text = re.sub(r"^(±|\+/?-)", "", str(written).strip()).strip()
    text = text.removesuffix(factor.unit).strip()
    try:
        amount = parse_number(text.removesuffix("%").strip(), "")
    except ValueError:
        amount = math.nan
    amount = snap(abs(level) * amount / 100 if text.endswith("%") else amount)
    if not (0 < amount < 1e15 and snap(level + amount) != level):
        unit = f" in {factor.unit}" * bool(factor.unit)
        raise PlatewiseError(f"{name}: {written!r} is no amount; give a number above 0{unit}")
    return amount


def _number(condition: Condition, name: str) -> float:
    if not isinstance(level := condition[name], int | float):
        raise PlatewiseError(f"{name} is {level_text(level)!r} in that well; take another well")
    return float(level)

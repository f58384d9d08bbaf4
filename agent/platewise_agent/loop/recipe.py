"""How two versions of `[dosing]` differ in what ends up in a well.

How it gets there is left out: the robot, the labware, a stock's strength, a bottle's purity.
"""

from collections.abc import Callable, Iterator

from platewise_agent.core.conditions import level_text
from platewise_agent.loop.translation import Translation
from platewise_agent.spec import Spec
from platewise_agent.spec.dosing import AMOUNTS, StepSpec

NOTHING = "none"

_UNITS = {**AMOUNTS, "concentration": "M"}

Wording = Callable[[float | str], str]
"""Gives an amount or a name as both versions would write it."""


def recipe_differences(names: Translation, new: Spec) -> Iterator[tuple[str, str, str]]:
    """Each place, with what it was and is. A factor that comes or goes is declared as a factor."""
    old = names.old
    if old.dosing == new.dosing and old.factors == new.factors:
        return

    def then(value: float | str) -> str:
        if value not in old.factors:
            return level_text(value)
        name, levels = names.factors[str(value)], old.factors[str(value)].levels
        return name if name in new.factors or len(levels) > 1 else level_text(levels[0])

    def now(value: float | str) -> str:
        return level_text(names.earlier.get(str(value), value))

    was, today = _steps(old, then, names), _steps(new, now, None)
    gone, come = was.keys() - today.keys(), today.keys() - was.keys()
    for step in (*was, *sorted(come)):
        before, after = was.get(step, {}), today.get(step, {})
        if step in gone | come:
            renamed = any(was[a] == today[b] for a in gone for b in come if step in (a, b))
            if not renamed and (before or after):
                yield f"dosing.{step}", _text(before, before), _text(after, after)
        elif differ := {x: after[x] for x in before if after.get(x, before[x]) != before[x]}:
            common = {level: before[level] for level in before if level in after}
            yield (
                f"dosing.{step}",
                _text({x: before[x] for x in differ}, common),
                _text(differ, common),
            )
    orders = [[step for step in steps if step in was and step in today] for steps in (was, today)]
    if orders[0] != orders[1]:
        yield "dosing.steps", ", ".join(orders[0][2:]), ", ".join(orders[1][2:])


def _text(portions: dict[str, str], every: dict[str, str]) -> str:
    """`2 equiv` where that goes for every level, and else `DBU: 2 equiv`."""
    if len(portions) == len(every) and len(set(portions.values())) == 1:
        return next(iter(portions.values()))
    return "; ".join(f"{level}: {text}" for level, text in portions.items()) or NOTHING


def _steps(spec: Spec, word: Wording, names: Translation | None) -> dict[str, dict[str, str]]:
    """The scale, the volume and then each step, with what it does by level."""
    dosing = spec.dosing
    assert dosing is not None
    sizes = ((key, getattr(dosing, key)) for key in ("volume", "concentration"))
    size = "".join(f"{word(value)} {_UNITS[key]}" for key, value in sizes if value is not None)
    solvent = f" in {word(dosing.solvent)}" if dosing.solvent else ""
    steps = {
        "scale": {"": f"{word(dosing.scale)} µmol"},
        "volume": {"": (size or "as dosed") + solvent},
    }
    for step in dosing.steps:
        name = first = word(step.add) if step.add else str(step.do)
        count = 1
        while name in steps:
            name = f"{first} {(count := count + 1)}"
        if step.add:
            steps[name] = _portions(spec, step, word, names)
        else:
            steps[name] = {"": f"with {word(step.solvent)}" if step.solvent else "done"}
    return steps


def _portions(
    spec: Spec, step: StepSpec, word: Wording, names: Translation | None
) -> dict[str, str]:
    from platewise_agent.chemistry.names import structure_of
    from platewise_agent.chemistry.structures import canonical
    from platewise_agent.dosing.substances import reagents_of

    assert spec.dosing is not None and step.add is not None
    portions = {}
    for level, reagent in reagents_of(spec, step, []).items():
        if reagent is None:
            continue
        text = f"{word(reagent.amount)} {_UNITS[reagent.measure]}" + " as metal" * step.as_metal
        if reagent.stock and reagent.measure.startswith("volume"):
            text += f" at {reagent.stock:g} M"
        if reagent.solvent not in (None, spec.dosing.solvent):
            text += f" in {word(str(reagent.solvent))}"
        if step.add in spec.factors:
            portions[str(names.level(step.add, level)) if names else level] = text
        else:
            smiles = canonical(step.smiles) if step.smiles else structure_of(level)
            portions[""] = f"{text} of {smiles or level}"
    return portions

"""What changed between two campaign files in the things that give a result its meaning.

Those are the substrates and product, the recipe, the units and measures, and the calibration.
Stating one for the first time changes nothing, and neither does leaving it unsaid again.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from platewise_agent.core.conditions import Condition, level_text
from platewise_agent.core.units import same_unit
from platewise_agent.loop.recipe import NOTHING, recipe_differences
from platewise_agent.loop.translation import Translation
from platewise_agent.spec import Spec
from platewise_agent.spec.edits import POOLED, SET_ASIDE, Earlier, OldFactor
from platewise_agent.spec.targets import with_usual_unit

Difference = tuple[str, str, str]
"""A place in the file, such as `reaction.product`, with what it was and what it is now."""


@dataclass(frozen=True)
class Change:
    """A difference from the file that was stored as `after`, the version before it.

    `earlier` is what was declared of the results from before, and None if nothing was.
    It is `stored` once a plate or a result has been stored under it.
    """

    what: str
    was: str
    now: str
    after: int
    stored: bool
    earlier: Earlier | None = None
    note: str = ""

    @property
    def text(self) -> str:
        return f"{self.what} changed from {self.was} to {self.now}"

    @property
    def of_a_label(self) -> bool:
        """Whether it is of a unit or a measure, which `mended` declares too."""
        return self.what.startswith(("factors.", "targets."))

    def declaration(self, earlier: Earlier, note: str = "") -> dict[str, str]:
        """The `[[changed]]` table that declares it."""
        keys = {"what": self.what, "was": self.was, "now": self.now, "earlier": earlier}
        return keys | ({"note": note} if note else {})


def changes_in(versions: Mapping[int, Spec], today: Spec) -> list[Change]:
    """Oldest first. The latest file that declares a change has the last word on it."""
    rows, specs = list(versions), [*versions.values(), today]
    found = []
    for new in range(1, len(specs)):
        for states, differences in _PARTS:
            old = next((i for i in reversed(range(new)) if states(specs[i])), None)
            if old is None or not states(specs[new]):
                continue
            names = Translation(specs[old], specs[old + 1 : new + 1])
            for difference in differences(names, specs[new]):
                change = Change(*difference, after=rows[new - 1], stored=new < len(rows))
                found.append(_as_declared(change, specs[new - 1], specs[new:]))
    return found


def set_aside(changes: Sequence[Change], version: int) -> bool:
    """Whether the wells of a version are set aside. Going back to their recipe restores them."""
    since = [change for change in changes if change.after >= version]
    then = {change.what: change.was for change in reversed(since)}
    now = {change.what: change.now for change in since}
    return any(c.earlier == SET_ASIDE and then[c.what] != now[c.what] for c in since)


def as_then(changes: Sequence[Change], what: str, version: int) -> str:
    """What a place that has changed held under a version."""
    own = [change for change in changes if change.what == what]
    return next((change.was for change in own if change.after >= version), own[-1].now)


def _as_declared(change: Change, before: Spec, specs: Sequence[Spec]) -> Change:
    if change.was in (mended := _mended(change.what, specs[0])) or (
        change.was == NOTHING and "" in mended
    ):
        change = replace(change, earlier=POOLED, note="only the label was wrong")
    for declared in (one for spec in specs for one in spec.changed):
        # One that was stored with the change was checked then, however it is worded today.
        with_it = change.stored and declared in specs[0].changed and declared not in before.changed
        exact = (declared.was, declared.now) == (change.was, change.now)
        if declared.what == change.what and (exact or with_it):
            change = replace(change, earlier=declared.earlier, note=declared.note)
    return change


def _mended(what: str, spec: Spec) -> tuple[str, ...]:
    columns: dict[str, OldFactor] = {f"factors.{name}": x for name, x in spec.factors.items()}
    columns |= {f"targets.{name}": target for name, target in spec.targets.items()}
    column = columns.get(what.rpartition(".")[0])
    return column.mended if column else ()


def _substrates(names: Translation, new: Spec) -> Iterator[Difference]:
    """Roles are only names, and a list that is completed, or loses one to a factor, is the same."""
    was, now = (set(spec.reaction.substrates.values()) for spec in (names.old, new))
    if was - now and now - was:
        yield "reaction.substrates", " + ".join(sorted(was - now)), " + ".join(sorted(now - was))


def _product(names: Translation, new: Spec) -> Iterator[Difference]:
    if names.old.reaction.product != new.reaction.product:
        yield "reaction.product", str(names.old.reaction.product), str(new.reaction.product)


def _products(names: Translation, new: Spec) -> Iterator[Difference]:
    for one in names.old.reaction.products:
        levels = names.levels(one.levels)
        if (now := new.reaction.listed_product(levels)) not in (None, one.product):
            yield (
                f"reaction.products.{', '.join(map(level_text, levels.values()))}",
                one.product,
                str(now),
            )


def _kits(names: Translation, new: Spec) -> Iterator[Difference]:
    def amounts(spec: Spec, rename: Callable[[Condition], Condition]) -> dict[str, str]:
        found: dict[str, set[str]] = defaultdict(set)
        for vials in (vials for kit in spec.plate.kit for vials in kit.vials):
            name = ", ".join(map(level_text, rename(vials.levels).values()))
            for amount, unit in ((vials.micromoles, "µmol"), (vials.milligrams, "mg")):
                found[name] |= {f"{amount:g} {unit}"} if amount else set()
        return {name: " or ".join(sorted(texts)) for name, texts in found.items() if texts}

    was, now = amounts(names.old, names.levels), amounts(new, dict)
    if differ := [name for name in was if now.get(name, was[name]) != was[name]]:
        before, after = ("; ".join(f"{n}: {kit[n]}" for n in differ) for kit in (was, now))
        yield "plate.kit", before, after


def _labels(names: Translation, new: Spec) -> Iterator[Difference]:
    for was, name in names.factors.items():
        then, now = names.old.factors[was], new.factors.get(name)
        if now and now.numeric and then.numeric and _other_unit(then.unit, now.unit):
            yield f"factors.{name}.unit", then.unit or NOTHING, now.unit or NOTHING
    for was, name in names.targets.items():
        if (target := new.targets.get(name)) is None:
            continue
        implied = with_usual_unit(name, {}) if was != name else {}
        for key in ("unit", "measure"):
            old, today = (getattr(x, key) or "" for x in (names.old.targets[was], target))
            if _other_unit(old, today) and (old or today != implied.get(key)):
                yield f"targets.{name}.{key}", old or NOTHING, today or NOTHING


def _other_unit(one: str, other: str) -> bool:
    return bool(one) != bool(other) or not same_unit(one, other)


def _calibration(names: Translation, new: Spec) -> Iterator[Difference]:
    for was, then in names.old.results.peaks.items():
        if now := new.results.peaks.get(name := names.targets[was]):
            for key in ("response_factor", "standard_equivalents"):
                old, today = getattr(then, key), getattr(now, key)
                if old != today and None not in (old, today):
                    yield f"results.peaks.{name}.{key}", level_text(old), level_text(today)


_PARTS: tuple[
    tuple[Callable[[Spec], Any], Callable[[Translation, Spec], Iterator[Difference]]], ...
] = (
    (lambda spec: spec.reaction.substrates, _substrates),
    (lambda spec: spec.reaction.product, _product),
    (lambda spec: spec.reaction.products, _products),
    (lambda spec: spec.plate.kit, _kits),
    (lambda spec: spec.dosing, recipe_differences),
    (lambda spec: True, _labels),
    (lambda spec: spec.results.peaks, _calibration),
)
"""For each part of the file: whether a file states it, and how two that do differ in it."""

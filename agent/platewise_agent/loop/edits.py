"""Edits to the campaign file that would change what stored results mean."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping

from platewise_agent.core.conditions import Level, level_text
from platewise_agent.core.errors import nearest
from platewise_agent.core.wording import counted, listed
from platewise_agent.loop.changes import Change
from platewise_agent.loop.recipe import NOTHING
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.translation import Translation
from platewise_agent.spec import FactorSpec
from platewise_agent.spec.edits import POOLED, SET_ASIDE, Earlier
from platewise_agent.spec.goals import goal_named

Used = Mapping[str, set[Level]]
"""By factor, the levels of the experiments that have a result or await one."""


def edit_faults(state: Snapshot) -> list[str]:
    """What must be declared or undone before today's file can stand for the earlier ones."""
    if faults := list(_unstated_goals(state)):
        return faults
    if all(names.old == state.spec for names in state.names.values()):
        return []
    pending = {plate.number for plate in state.open_plates}
    live = [e for e in state.experiments if e.results or e.well.plate in pending]
    if not live:
        return []
    used: dict[str, set[Level]] = defaultdict(set)
    for experiment in live:
        for name, level in (*experiment.condition.items(), *experiment.former.items()):
            used[name].add(level)
    measured = {name for e in live for name in e.results if e.number(name) is not None}
    versions = {experiment.well.version for experiment in live}
    faults = [*_unknown_old_names(state), *_departures(state, used, measured)]
    for version, names in state.names.items():
        if version in versions:
            faults += _additions(state, names, used)
        if version >= min(versions):
            faults += _changed_meanings(state, names, used)
    return [*dict.fromkeys(faults), *(_how_to_declare(one, pending) for one in undeclared(state))]


def _unstated_goals(state: Snapshot) -> Iterator[str]:
    """A new target is maximized by default, which its name may show to be a mistake."""
    known = {name for names in state.names.values() for name in names.targets.values()}
    for name, target in state.spec.targets.items():
        unsaid = target.directed and "goal" not in target.model_fields_set
        if unsaid and name not in known and goal_named(name) == "min":
            yield f'targets.{name} would be maximized; add goal = "min", or "max" if that is meant'


def undeclared(state: Snapshot) -> list[Change]:
    return [change for change in state.changes if not change.stored and change.earlier is None]


def declaration_text(change: Change, earlier: Earlier = SET_ASIDE) -> str:
    """The lines to paste into the campaign file, indented for a message."""
    keys = change.declaration(earlier).items()
    return "      [[changed]]" + "".join(f"\n      {key} = {_quoted(text)}" for key, text in keys)


def _how_to_declare(change: Change, pending: set[int]) -> str:
    place, _, key = change.what.rpartition(".")
    if change.of_a_label:
        slip = _quoted("" if change.was == NOTHING else change.was)
        fault = f"{place}: the {key} of the stored wells is {change.was!r}, not {change.now!r}"
        remedy = f"add `mended = [{slip}]` if only the label was wrong"
        apart = ", give the new measurement a target of its own" * place.startswith("targets.")
        return f"{fault}, and the two are never pooled; put it back{apart}, or {remedy}"
    if place.startswith("results."):
        remedy = "stored results keep their numbers until their file is read again with --correct"
        return f"{change.text}; {remedy}. Put it back, or add:\n{declaration_text(change, POOLED)}"
    also = f", and so is plate {min(pending)} unless you cancel it" if pending else ""
    return (
        f"{change.text}, so the stored wells are another experiment{also}."
        " Put it back, make it a factor"
        ' with `earlier = ...`, or add this, with "pooled" if it was a slip or makes no'
        f" difference (`was` and `now` must be word for word):\n{declaration_text(change)}"
    )


def outdated_notes(state: Snapshot) -> Iterator[str]:
    """What a declared change has set aside, and the plates whose results it would."""
    texts = listed([one.text for one in state.changes if one.earlier == SET_ASIDE], 3)
    if wells := sum(e.outdated and bool(e.results) for e in state.experiments):
        yield f"The results of {counted(wells, 'well')} are set aside, as {texts}."
    for plate in state.open_plates:
        if any(e.outdated and not e.results for e in state.on_plate[plate.number]):
            yield (
                f"Plate {plate.number} was proposed before {texts}, so its results will be set"
                " aside. If it has not been run, cancel it and propose another."
            )


def likely_renames(state: Snapshot) -> Iterator[str]:
    """Notes on retired substances whose structure is back under a new name."""
    for name, retired in state.retired.items():
        offered = {
            s.smiles: level for level, s in (state.spec.factors[name].substances or {}).items()
        }
        for old, substance in retired.items():
            if new := offered.get(substance.smiles):
                line = f"renamed = {{ {_quoted(old)} = {_quoted(new)} }}"
                yield (
                    f"{new} has the structure of the retired {old}. To keep its conditions from"
                    f" being run again, add `{line}` to factors.{name}."
                )


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _unknown_old_names(state: Snapshot) -> Iterator[str]:
    """A misspelt old name would retire a level in silence."""
    stored = [names.old for names in state.names.values()]
    for name, factor in state.spec.factors.items():
        past = [s.factors[n] for s in stored for n in (name, factor.was) if n in s.factors]
        known = {str(level) for old in past for level in (*old.levels, *old.renamed)}
        for old in factor.renamed.keys() - known:
            yield f"factors.{name}.renamed: no level was ever called {old!r}; {nearest(old, known)}"


def _additions(state: Snapshot, names: Translation, used: Used) -> Iterator[str]:
    spec = state.spec
    gone = [name for name in names.factors.values() if name not in spec.factors]
    for name in spec.factors:
        if name not in names.factors.values() and name not in names.earlier:
            fault = f"factors.{name} is new; add `earlier = ...`, its level in the wells so far"
            yield fault + (f", or `was = {_quoted(gone[0])}` if it is renamed" if gone else "")
        elif spec.factors[name].choose is None and any(isinstance(x, tuple) for x in used[name]):
            yield f"factors.{name}: earlier wells hold sets of levels; keep choose, as [1, 1]"


def _departures(state: Snapshot, used: Used, measured: set[str]) -> Iterator[str]:
    spec = state.spec
    dropped = {name for s in (*(t.old for t in state.names.values()), spec) for name in s.dropped}
    for name, levels in used.items():
        if name not in spec.factors and name not in dropped and len(levels) > 1:
            some = ", ".join(sorted(map(level_text, levels))[:3])
            yield (
                f"factor {name} is gone, but earlier wells differ in it ({some}); keep it with the"
                f" one level to use from now on, or, if it makes no difference, put"
                f" `dropped = [{_quoted(name)}]` at the top of the file"
            )
    last = state.names[max(state.names)].targets.values()
    if new := [name for name in spec.targets if name not in measured and name not in last]:
        for name in sorted(measured.intersection(last) - spec.targets.keys() - dropped):
            yield (
                f"target {name} has results and is gone; if {new[0]} is the same measurement, add"
                f" `was = {_quoted(name)}` to it, and if not, put `dropped = [{_quoted(name)}]`"
                " at the top of the file"
            )


def _changed_meanings(state: Snapshot, names: Translation, used: Used) -> Iterator[str]:
    spec, old = state.spec, names.old
    for kind, mapping in (("factors", names.factors), ("targets", names.targets)):
        merged = list(mapping.values())
        for name in {name for name in merged if merged.count(name) > 1}:
            yield f"{kind}.{name}.was: an earlier file had both of these; remove the line"
    for was, name in names.factors.items():
        if (factor := spec.factors.get(name)) is None:
            continue
        if factor.numeric != old.factors[was].numeric:
            yield f"factors.{name} changed between names and numbers; change it back, or start anew"
            continue
        yield from _new_structures(was, name, factor, names, used[name])


def _new_structures(
    was: str, name: str, factor: FactorSpec, names: Translation, levels: set[Level]
) -> Iterator[str]:
    members = {member for level in levels for member in factor.parts(level)}
    for old_name, old in (names.old.factors[was].substances or {}).items():
        level = str(names.level(was, old_name))
        new = (factor.substances or {}).get(level)
        if level not in members or new is None or old.smiles in (new.smiles, *names.mended):
            continue
        from platewise_agent.chemistry.structures import canonical

        if canonical(old.smiles) != canonical(new.smiles):
            yield (
                f"factors.{name}: {level} has another structure than in the stored wells; give"
                f" a new substance a new name, or add `mended = [{_quoted(old.smiles)}]` if the old"
                " SMILES was a slip"
            )

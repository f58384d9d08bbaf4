"""The wells that the optimizer does not choose: controls, pins, repeats, references, ladders."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from platewise_agent.domain.history import Repeat
from platewise_agent.domain.plates import Role
from platewise_agent.proposer.constraints.candidates import (
    Levels,
    have_levels,
    levels_in,
    with_levels,
)
from platewise_agent.proposer.constraints.draft import ChosenWell, PartialPlate, exempt
from platewise_agent.proposer.constraints.leaders import hits, hopefuls, leaders
from platewise_agent.proposer.constraints.refusals import Refusals
from platewise_agent.proposer.constraints.rules import Rules
from platewise_agent.proposer.ladders import Ladders
from platewise_agent.proposer.situation import Situation
from platewise_agent.space import row_keys
from platewise_agent.space.feasible import FeasibleSet
from platewise_agent.spec.plate import Pin
from platewise_agent.spec.plate_rules import stated_levels

PINNED = "plate.pinned"
LEADERS = 200
CONFIRM_WELLS = 2
MOST_HOPEFULS = 3


@dataclass(frozen=True, eq=False)
class Fixed:
    """The fixed wells that are due on the next plate."""

    now: Situation
    rules: Rules

    @property
    def wanted(self) -> bool:
        plate = self.rules.plate
        due = self.pins or self.now.history.repeats or self.reruns or self._ladders.size
        return bool(plate.controls or plate.reference or due)

    @cached_property
    def pins(self) -> list[tuple[str, Pin]]:
        """The pinned conditions that no well has had, each with its place in the file."""
        layout, taken = self.now.space.layout, self.now.feasible.taken
        return [
            (f"{PINNED} (item {number})", pin)
            for number, pin in enumerate(self.rules.plate.pinned, start=1)
            if not have_levels(layout, taken, self.levels(pin)).any()
        ]

    @cached_property
    def reruns(self) -> int:
        """How many of the best conditions to confirm. They get half of the plate at most."""
        plate = self.rules.plate
        due = self.now.last_plate and self.now.history.observations
        most = plate.size // (2 * CONFIRM_WELLS)
        return min(plate.confirm if due else min(len(self._hopefuls), MOST_HOPEFULS), most)

    def levels(self, pin: Pin) -> Levels:
        return self.rules.encoded(stated_levels(self.now.spec, pin))

    def demands(self) -> list[tuple[Levels, bool]]:
        """The levels that fixed wells ask for, and whether they are to be new wells."""
        stated = [(self.levels(control), False) for control in self.rules.plate.controls]
        stated += [(self.levels(pin), True) for _, pin in self.pins]
        stated += [(self.rules.encoded(r.condition), False) for r in self._repeats if r.urgent]
        if self.reruns:
            best = self.now.runnable.keep(self._to_confirm)[:1]
            stated += [(levels_in(self.now.space.layout, r, self.rules.wide), False) for r in best]
        return [*stated, (self._ladders.settings, True)]

    def draft(self, setting: Levels, open_rows: np.ndarray) -> tuple[PartialPlate, list[str]]:
        """A draft with the fixed wells, and the faults of those left out.

        The best of `open_rows` fill in the factors that a control or a pin does not state.
        """
        draft, faults = PartialPlate(self.rules), []
        controls = list(enumerate(self.rules.plate.controls, start=1))
        templates = np.vstack([self._leaders[:LEADERS], open_rows])
        layout, kit = self.now.space.layout, self.rules.kit
        for number, control in sorted(controls, key=lambda one: isinstance(one[1].wells, int)):
            rows = self._completed(templates, setting, control)
            if kit and (vials := kit.at.get(control.places[0] or "")):
                levels = {**self.rules.encoded(vials.levels), **self.levels(control)}
                rows = with_levels(layout, rows, levels)
            reason = f"Control: {control.name}." if control.name else "Control, on every plate."
            allowed = self._for_controls.keep(rows)
            if why := self._place(draft, allowed, Role.CONTROL, reason, control.places, rows):
                faults.append(f"plate.controls (item {number}) {why}")
        for place, pin in self.pins:
            if not have_levels(layout, draft.rows, self.levels(pin)).any():
                rows = self._completed(open_rows, setting, pin)
                allowed = self.now.feasible.keep(rows)
                reason = f"Pinned: {pin.name}." if pin.name else "Pinned in the campaign file."
                if why := self._place(draft, allowed, Role.PINNED, reason, [None], rows):
                    faults.append(f"{place} {why}")
        faults += self._add_repeats(draft)
        self._add_reference(draft, setting)
        self._add_reruns(draft, setting)
        self._add_ladders(draft, setting)
        draft.fixed = len(draft)
        return draft, faults

    def _completed(self, templates: np.ndarray, setting: Levels, pin: Pin) -> np.ndarray:
        return with_levels(self.now.space.layout, templates, {**setting, **self.levels(pin)})

    def _place(
        self,
        draft: PartialPlate,
        rows: np.ndarray,
        role: Role,
        reason: str,
        wells: Sequence[str | None],
        asked: np.ndarray | None = None,
    ) -> str:
        """Put the first row that fits in all these wells, or else say why none does.

        `asked` are the rows before those that cannot be run were taken out.
        """
        why = ""
        for row, needs in zip(rows[:LEADERS], self.rules.needs(rows[:LEADERS]), strict=True):
            if needs is None:
                continue
            needs = exempt(needs, draft.grid) if role is Role.CONTROL else needs
            entries = [ChosenWell(row, needs, role, reason, well=well) for well in wells]
            if broken := draft.add_all(entries):
                why = f"cannot hold together with {' and '.join(broken)}"
            else:
                return ""
        if not why and asked is not None and len(asked):
            why = self._refusals.of(self.now.space.decode(asked[:1])[0])
        return why or "is ruled out by max_wells, the vials left, cost, reactivity or the lab"

    def _add_repeats(self, draft: PartialPlate) -> list[str]:
        """As many as fit. The rest wait, and the urgent ones are named together by their cause."""
        waiting: dict[str, list[str]] = {}
        for repeat in self.now.history.repeats:
            asked = self.now.space.encode([repeat.condition])
            rows = self._for_controls.keep(asked) if repeat in self._repeats else asked[:0]
            for _ in range(repeat.wells):
                if why := self._place(draft, rows, Role.REPLICATE, repeat.reason, [None], asked):
                    if repeat.urgent:
                        waiting.setdefault(why, []).append(repeat.reason.rstrip("."))
                    break
        return [
            f'"{first}"{f" and {len(more)} more" * bool(more)}, which {why}'
            for why, (first, *more) in waiting.items()
        ]

    def _add_reference(self, draft: PartialPlate, setting: Levels) -> None:
        """The best hit at this plate's settings, or else the best hit moved to them."""
        if not (wells := self.rules.plate.reference):
            return
        rows = self._hits
        layout = self.now.space.layout
        known = self.now.runnable.keep(rows[have_levels(layout, rows, setting)])
        moved = self.now.runnable.keep(with_levels(layout, rows, setting))
        repeat = "Reference: repeats an earlier hit, to show whether this plate went wrong."
        if self._place(draft, known, Role.REFERENCE, repeat, [None] * wells):
            reason = "Reference: an earlier hit, at this plate's settings."
            self._place(draft, moved, Role.REFERENCE, reason, [None] * wells)

    def _add_reruns(self, draft: PartialPlate, setting: Levels) -> None:
        if not self.reruns:
            return
        rows = self._to_confirm
        rows = self.now.runnable.keep(rows[have_levels(self.now.space.layout, rows, setting)])
        reason = "Confirms one of the best results, as this is the last plate of the budget."
        if not self.now.last_plate:
            reason = "Confirms a result that reaches the goal."
        for row, key in zip(rows[: self.reruns], row_keys(rows), strict=False):
            missing = CONFIRM_WELLS - row_keys(draft.rows).count(key)
            self._place(draft, row[None], Role.REPLICATE, reason, [None] * missing)

    def _add_ladders(self, draft: PartialPlate, setting: Levels) -> None:
        """Half of the free wells, or what one ladder for each factor takes."""
        now, wanted = self.now, self._ladders.size * self.rules.plate.replicates
        if not wanted:
            return
        until = len(draft) + min(draft.free, max(wanted, draft.free // 2))
        leaders = with_levels(now.space.layout, now.space.as_offered(self._leaders), setting)
        feasible, seen = now.feasible, set(row_keys(draft.rows))
        for row, reason in self._ladders.wells(self.now.runnable.keep(leaders)[:LEADERS]):
            if (place := len(draft)) >= until:
                return
            (key,) = row_keys(row[None])
            if key not in seen and len(feasible.keep(row[None])):
                seen.add(key)
                if draft.add_experiment(row, self.rules.needs(row[None])[0]):
                    draft.entries[place] = replace(draft.entries[place], reason=reason)

    @cached_property
    def _ladders(self) -> Ladders:
        return Ladders(self.now)

    @cached_property
    def _for_controls(self) -> FeasibleSet:
        """A level that one line forbids outright, such as no catalyst, is there for controls."""
        layout = self.now.space.layout
        relaxed = replace(layout, forbidden=tuple(r for r in layout.forbidden if len(r) > 1))
        return replace(self.now.runnable, layout=relaxed)

    @cached_property
    def _refusals(self) -> Refusals:
        return Refusals(self.now.spec)

    @cached_property
    def _repeats(self) -> list[Repeat]:
        """The repeats that can be run."""
        return [
            repeat
            for repeat in self.now.history.repeats
            for among in [
                self._for_controls
                if self._refusals.is_control(repeat.condition)
                else self.now.runnable
            ]
            if len(among.keep(self.now.space.encode([repeat.condition])))
        ]

    @cached_property
    def _leaders(self) -> np.ndarray:
        return leaders(self.now)

    @cached_property
    def _hopefuls(self) -> np.ndarray:
        return hopefuls(self.now)

    @property
    def _to_confirm(self) -> np.ndarray:
        return self._leaders if self.now.last_plate else self._hopefuls

    @cached_property
    def _hits(self) -> np.ndarray:
        return hits(self.now)

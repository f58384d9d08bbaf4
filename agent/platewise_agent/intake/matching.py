"""Which plate a file's wells are on. Nothing is guessed: where two plates fit, it is refused."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath
from statistics import median

from platewise_agent.core.conditions import condition_key
from platewise_agent.domain.plates import Plate, PlateState
from platewise_agent.intake.as_run import compare
from platewise_agent.intake.entries import Block, Entry
from platewise_agent.intake.levels import conditions_in
from platewise_agent.intake.samples import find_name
from platewise_agent.intake.wells import whole
from platewise_agent.spec import Spec

Held = Mapping[tuple[int, str, str], float | None]
"""The current results, by plate number, well and target. None is a failed well."""

_COMPARED = 100  # wells that tell plates apart; the one chosen is then compared in full
_TELLING = 4  # different values that two plates do not share, well for well, by chance
_REINTEGRATED = 0.08  # the share by which a second integration may move a value
_ROUNDING = 0.01  # far less than two plates' noise
_OUR_FILE = re.compile(r"(?<![a-z])plate-(\d{3,6})(?!\d)", re.I)
_MENTION = re.compile(r"(?<![a-z])plate[\s_#:-]*(?:no\.? ?)?(\d{1,6})(?!\d)", re.I)
_NUMBERED = re.compile(r"(?:plate[\s_#-]*|p)?(\d{1,4}(?:[.,]0+)?)", re.I)


@dataclass(frozen=True)
class Matcher:
    """`told` is the user's `--plate`. With `correcting`, a file may be for a finished plate."""

    spec: Spec
    plates: Sequence[Plate]
    told: int | None
    held: Held | None
    correcting: bool

    def split(
        self, block: Block, entries: Sequence[Entry], several: bool
    ) -> list[tuple[Plate, list[Entry]]]:
        """The entries of each plate. `several` says that the file has other blocks too."""
        groups: dict[str, list[Entry]] = {}
        for entry in entries:
            groups.setdefault(entry.label, []).append(entry)
        named = {label: self._labelled(block, label, group[0]) for label, group in groups.items()}
        known = {plate.number: plate for plate in named.values() if plate}
        if unknown := [label for label, plate in named.items() if plate is None]:
            if len(known) > 1 or len([label for label in unknown if label]) > 1 - len(known):
                label = unknown[-1]
                raise block.table.error(
                    f"{groups[label][0].place}: the file holds several plates, and "
                    f"{repr(label) if label else 'this row'} names none of this campaign's; "
                    "put the plate's number in a column 'plate', or split the file"
                )
            rest = [entry for label in unknown for entry in groups[label]]
            plate = next(iter(known.values()), None) or self._unlabelled(block, rest, several)
            named |= dict.fromkeys(unknown, plate)
        found = [(plate, groups[label]) for label, plate in named.items() if plate]
        for plate, group in found:
            self._check(block, plate, group[0])
        return found

    def find_wells(self, block: Block, number: int) -> None:
        """Give rows that list only conditions the wells that have them. Replicates go in order."""
        free: dict[tuple, list[str]] = defaultdict(list)
        for well in self._numbered(block, number).wells:
            free[condition_key(well.condition)].append(well.name)
        rows = [entry.row for entry in block.entries]
        conditions = conditions_in(block.table, self.spec, block.factors, rows)
        for entry, condition in zip(block.entries, conditions, strict=True):
            if not (wells := free[condition_key(condition)]):
                raise block.table.error(
                    f"{entry.place}: no well of plate {number} is left for this condition; add a "
                    "column 'well', or leave out --plate if these are earlier experiments"
                )
            entry.position, entry.named = wells.pop(0), True
        block.by_well = True

    def planned_on(self, block: Block, entries: Sequence[Entry]) -> Plate | None:
        """The plate whose whole conditions the entries list, if any does."""
        if block.factors.keys() != self.spec.factors.keys() or len(entries) < 2:
            return None
        plates = (plate for plate in self.plates if self._has(plate, entries))
        return next((p for p in plates if compare(block, entries, p, self.spec).exact), None)

    def _check(self, block: Block, plate: Plate, entry: Entry) -> None:
        if self.told not in (None, plate.number):
            raise block.table.error(
                f"{entry.place} is for plate {plate.number} by the name of its sample, plate, "
                f"sheet or file, not for plate {self.told}; leave out --plate, or correct the name"
            )
        if plate.state is PlateState.CANCELLED:
            raise block.table.error(
                f"is for plate {plate.number}, which was cancelled; if it was run after all, "
                "list each well's levels and give --earlier"
            )

    def _numbered(self, block: Block, number: int, where: str = "") -> Plate:
        for plate in self.plates:
            if plate.number == number:
                return plate
        last = max((plate.number for plate in self.plates), default=0)
        remedy = f"the last is plate {last}" if last else "propose one first"
        if block.factors:
            remedy += ". If the rows are another campaign's experiments, give --earlier"
        raise block.table.error(f"{where}there is no plate {number}; {remedy}")

    def _labelled(self, block: Block, label: str, entry: Entry) -> Plate | None:
        """None for a label that means nothing here, such as a barcode."""
        if plate := next((plate for plate in self.plates if plate.id == label), None):
            return plate
        if find_name(label):
            raise block.table.error(
                f"{entry.place}: {label} is a plate of another campaign; check the file and folder"
            )
        match = _NUMBERED.fullmatch(label)
        return self._numbered(block, whole(match[1]), f"{entry.place}: ") if match else None

    def _unlabelled(self, block: Block, entries: list[Entry], several: bool) -> Plate:
        file = PureWindowsPath(block.table.source).name  # which splits at either slash
        for text in (block.caption, file):
            if (found := find_name(text)) and (
                plate := self._labelled(block, found[0], entries[0])
            ):
                return plate
        mention = _MENTION.search(block.caption)
        mentioned = {int(x[1]) for x in (mention, _MENTION.search(file)) if x}
        if ours := (mention if several else None) or _OUR_FILE.search(file):
            return self._unless_contradicted(block, entries, int(ours[1]), set())
        if self.told is not None:
            return self._unless_contradicted(block, entries, self.told, mentioned)
        fitting = self._fitting(block, entries)
        # "Plate 1" may be an instrument's own count, so it can cast doubt but not decide.
        others = [plate for plate in self.plates if plate not in fitting]
        fitting += [plate for plate in others if plate.number in mentioned]
        if len(fitting) == 1 and not block.table.from_frame:
            fitting += [p for p in others if self._repeats(p, fitting[0], entries, _REINTEGRATED)]
        if len(fitting) > 1:
            numbers = sorted(plate.number for plate in fitting)
            doubt = f"could be for plate {' or '.join(map(str, numbers))}"
            raise block.table.error(
                f"{doubt}; give --plate, or name the samples as the plate's sample list does"
            )
        return fitting[0]

    def _unless_contradicted(
        self, block: Block, entries: list[Entry], number: int, mentioned: set[int]
    ) -> Plate:
        """The plate that a file is given for, unless its name or its values say another."""
        plate = self._numbered(block, number)
        if block.table.from_frame or self._shows(block, entries, plate):
            return plate
        for other in self.plates:
            if other is plate or other.state is PlateState.CANCELLED:
                continue
            named = other.number in mentioned and number not in mentioned
            same = self._repeats(other, plate, entries, _REINTEGRATED if named else 0.0)
            same = same or self._repeats(other, plate, entries, _ROUNDING, rescaled=True)
            if same or named:
                signs = ["its name or title"] * named + ["its values"] * same
                remedy = "put that number in a column 'plate'"
                raise block.table.error(
                    f"is for plate {other.number} by {' and by '.join(signs)}, not for plate"
                    f" {number}; check the file. If it is for plate {number}, "
                    + (remedy if same else f"call it plate-{number:03}, or {remedy}")
                )
        return plate

    def _shows(self, block: Block, entries: list[Entry], plate: Plate) -> bool:
        """Whether the file lists this plate's own conditions, which outweighs any name."""
        whole = block.factors.keys() == self.spec.factors.keys()
        return whole and self._has(plate, entries) and self._same(block, entries, plate)

    def _repeats(
        self, old: Plate, new: Plate, entries: list[Entry], within: float, rescaled: bool = False
    ) -> bool:
        """Whether the values are the `old` plate's again, in wells where the `new` one differs.

        If `rescaled`, they may all be one multiple of them, as after another calibration.
        """
        planned = {well.name: well.condition for well in new.wells}
        other = {well.name for well in old.wells if planned.get(well.name) != well.condition}
        pairs = self._pairs(old, [entry for entry in entries if entry.position in other])
        pairs = [pair for pair in pairs if any(pair)]
        ratios = [value / was for value, was in pairs if value * was > 0] if rescaled else []
        scale = median(ratios) if ratios else 1.0
        alike = [was for value, was in pairs if math.isclose(value, scale * was, rel_tol=within)]
        # Late in a campaign every well is near 90%, and so near any other.
        varied = len(set(alike)) >= _TELLING and (not within or max(alike) > 1.5 * min(alike))
        return varied and len(alike) > 0.75 * len(pairs)

    def _pairs(self, plate: Plate, entries: list[Entry]) -> list[tuple[float, float]]:
        """Each of the file's numbers with the one that the plate has in its place."""
        held = self.held or {}
        return [
            (value.value, stored)
            for entry in entries
            for target, value in entry.values.items()
            if value.value is not None
            and (stored := held.get((plate.number, entry.position, target))) is not None
        ]

    def _fitting(self, block: Block, entries: list[Entry]) -> list[Plate]:
        """The plates that remain after each test that any of them passes."""
        plates = [p for p in self.plates if p.state is not PlateState.CANCELLED]
        if block.factors:  # the levels may show that it is for a cancelled plate
            exact = [
                p for p in self.plates if self._has(p, entries) and self._same(block, entries, p)
            ]
            plates = [p for p in exact if p in plates] or exact or plates
        if not plates:
            raise block.table.error(
                "gives results by well, but there is no plate; propose one first, or for earlier "
                "experiments add a column for each factor"
            )
        matches = {plate.number: self._same_values(plate, entries) for plate in plates}
        if repeated := [plate for plate in plates if len(matches[plate.number] - {0}) >= 2]:
            return repeated
        waiting = [p for p in plates if self.correcting or self._awaits(p, entries)]
        # Two plates of zeros look alike, so one may be the other's file saved again.
        plates = [p for p in plates if p in waiting or matches[p.number]] if waiting else plates
        return [plate for plate in plates if self._has(plate, entries)] or plates[-1:]

    def _same(self, block: Block, entries: list[Entry], plate: Plate) -> bool:
        found = compare(block, entries[:_COMPARED], plate, self.spec)
        has_names = any(not self.spec.factors[name].numeric for name in block.factors)
        return found.exact or (has_names and not found.swapped and not found.faults)

    @staticmethod
    def _has(plate: Plate, entries: Sequence[Entry]) -> bool:
        wells = {well.name for well in plate.wells}
        return all(entry.position in wells or entry.blank for entry in entries)

    def _same_values(self, plate: Plate, entries: list[Entry]) -> set[float]:
        """The values that the plate already has, if that is true of most of the file's."""
        pairs = self._pairs(plate, entries)
        telling = [pair for pair in pairs if any(pair)] or pairs  # dead wells agree by chance
        same = [new for new, stored in telling if new == stored]
        return set(same) if 2 * len(same) > len(telling) else set()

    def _awaits(self, plate: Plate, entries: list[Entry]) -> bool:
        if plate.state is not PlateState.COMPLETE or self.held is None:
            return plate.state is not PlateState.COMPLETE
        # A finished plate still awaits a second target.
        return not any(
            (plate.number, entry.position, target) in self.held
            for entry in entries
            for target in entry.values
        ) and self._has(plate, entries)

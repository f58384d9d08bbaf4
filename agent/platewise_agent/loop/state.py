"""A campaign at one moment: what is stored, seen through today's campaign file."""

from collections import Counter
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from platewise_agent.core.conditions import Condition, condition_key
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.domain.doubts import DoubtKind
from platewise_agent.domain.history import History, Observation, Repeat
from platewise_agent.domain.plates import Estimate, Plate, PlateState
from platewise_agent.loop.account.account import Account
from platewise_agent.loop.account.bounds import unstated_limits, within_limits
from platewise_agent.loop.changes import Change, changes_in, set_aside
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.tallies import kit_plates, reruns_due
from platewise_agent.loop.translation import Translation
from platewise_agent.spec import Spec, Substance
from platewise_agent.store import Ledger, StoredPlate, StoredSource, StoredWell, Verdict

MOST_FAILURES = 2
"""A condition whose wells have failed this often is not tried again."""


class Snapshot:
    """`on_plate` leaves out cancelled plates. `names` translates from each stored version.

    What has not changed since the `last` state is taken from it.
    """

    def __init__(
        self,
        spec: Spec,
        ledger: Ledger,
        last: "Snapshot | None" = None,
        folder: Path | None = None,
        lab_simulated: bool = False,
        lab_needs_approval: bool = False,
    ) -> None:
        self.spec = spec
        self.folder, self.lab_simulated = folder, lab_simulated
        self.lab_needs_approval = lab_needs_approval
        self.cache = folder / ".cache" if folder else None
        self.ledger = ledger
        specs = [*(version.spec for version in ledger.versions.values()), spec]
        self.names = {
            row: Translation(specs[i], specs[i + 1 :]) for i, row in enumerate(ledger.versions)
        }
        known: dict[int, list[Experiment]] = {}
        if last and last.spec is spec and last.names.keys() == self.names.keys():
            known = last._as_stored
            self._changes: list[Change] = last._changes
        else:
            self._changes = changes_in({row: v.spec for row, v in ledger.versions.items()}, spec)
        aside = {row for row in ledger.versions if set_aside(self._changes, row)}
        self._as_stored: dict[int, list[Experiment]] = {}

        def translated(wells: list[StoredWell]) -> list[Experiment]:
            found = known.get(id(wells)) or [
                Experiment.of(w, spec, self.names, w.version in aside) for w in wells
            ]
            self._as_stored[id(wells)] = found
            return found

        self.imported: list[Experiment] = [e for e in translated(ledger.imported) if e.results]
        self.on_plate: dict[int, list[Experiment]] = {
            number: translated(plate.wells)
            for number, plate in ledger.plates.items()
            if plate.state is not PlateState.CANCELLED
        }
        if limits := unstated_limits(spec, [e for some in self._as_stored.values() for e in some]):
            self.imported = within_limits(self.imported, limits)
            self.on_plate = {n: within_limits(wells, limits) for n, wells in self.on_plate.items()}

    @cached_property
    def experiments(self) -> list[Experiment]:
        """The imported ones, then plate by plate."""
        return [*self.imported, *(e for wells in self.on_plate.values() for e in wells)]

    @cached_property
    def by_well(self) -> dict[tuple[int | None, str | None], Experiment]:
        """By plate and name, as a reading gives them."""
        return {(e.well.plate, e.well.name): e for e in self.experiments}

    @cached_property
    def changes(self) -> list[Change]:
        """The changes of reaction, recipe, unit or calibration that had experiments before them."""
        if not self._changes:
            return []
        read = [past[0] for e in self.experiments for past in e.results.values()]

        def follows_one(change: Change) -> bool:
            of_numbers = change.what.startswith(("targets.", "results."))
            before = (r for r in read if r.source.version <= change.after)
            if change.earlier or any(r.value is not None or not of_numbers for r in before):
                return True
            # Until it is approved, a plate is dosed as today's file says. Its levels are fixed.
            bound = any(
                p.state is not PlateState.PROPOSED or change.of_a_label for p in self.open_plates
            )
            return bound and not of_numbers and not change.stored

        return list(filter(follows_one, self._changes))

    def changes_after(self, version: int) -> list[Change]:
        """Every change since a stored version of the file, even with no experiment before it."""
        return [change for change in self._changes if change.after >= version]

    @property
    def open_plates(self) -> list[StoredPlate]:
        return [plate for plate in self.ledger.plates.values() if plate.open]

    @property
    def plates_left(self) -> int | None:
        """How many more the budget allows, if there is one."""
        return None if self.spec.plates is None else max(0, self.spec.plates - len(self.on_plate))

    @cached_property
    def simulated(self) -> bool:
        """Whether any result that stands came from a simulated lab."""
        return any(source.simulated for source in self.ledger.sources) and any(
            experiment.simulated for experiment in self.experiments
        )

    @cached_property
    def rejected(self) -> set[int]:
        return {n for n, plate in self.ledger.plates.items() if plate.verdict is Verdict.REJECTED}

    def verdict(self, experiment: Experiment) -> Verdict | None:
        """A person's word on a well, or else on its plate. A rejected plate is rejected whole."""
        well = experiment.well
        plate = None if well.plate is None else self.ledger.plates[well.plate].verdict
        return plate if plate is Verdict.REJECTED else self.ledger.rulings.get(well.row, plate)

    def estimate(self, experiment: Experiment, target: str) -> Estimate | None:
        """The estimate that a well was proposed with, under the target's name of today."""
        names = self.names[experiment.well.version].targets
        found = (parts for old, parts in experiment.well.estimates.items() if names[old] == target)
        return next((Estimate(*parts) for parts in found), None)

    @cached_property
    def account(self) -> Account:
        """Which wells are doubted, and why."""
        return Account(self)

    @cached_property
    def held(self) -> dict[int, str]:
        """The plates that wait for a person's verdict, each with the reason."""
        return {
            d.plate: d.reason for d in self.account.doubts if d.plate and d.kind is DoubtKind.HELD
        }

    @cached_property
    def trusted(self) -> list[Experiment]:
        """The experiments with a result to learn from."""
        return [e for e in self.experiments if e.values and not self.account.set_aside(e)]

    @cached_property
    def observations(self) -> list[Observation]:
        account = self.account
        return [
            Observation(
                one.as_run,
                target,
                account.value(one, target),
                result.outcome,
                one.well.plate or 0,
                account.unconfirmed(one, target),
            )
            for one in self.trusted
            for target, result in one.values.items()
        ]

    @property
    def repeats(self) -> list[Repeat]:
        """The conditions that the next plate should run again."""
        asked = reruns_due(self)
        conditions = [repeat.condition for repeat in asked]
        return [*asked, *(r for r in self.account.repeats if r.condition not in conditions)]

    @property
    def next_plate(self) -> int:
        return max(self.ledger.plates, default=0) + 1

    @cached_property
    def history(self) -> History:
        """What the proposer is told, with the memory as it was when this was first asked for."""
        return self.latest_history()

    def latest_history(self) -> History:
        """The same, with the memory read again: other campaigns go on while this one waits."""
        if self.spec.memory is None:
            return self._own_history
        from platewise_agent.loop.memory.sources import remembered

        return replace(self._own_history, memory=remembered(self))

    @cached_property
    def _own_history(self) -> History:
        dosed = [e.condition for wells in self.on_plate.values() for e in wells]
        return History(
            self.observations,
            self._taken(),
            self.retired,
            self.next_plate,
            len(self.on_plate),
            dosed,
            self.cache,
            kit_plates=kit_plates(self),
            repeats=self.repeats,
            failures=self.account.failures,
            lone_bests=self.account.lone_bests,
        )

    @cached_property
    def retired(self) -> dict[str, dict[str, Substance]]:
        """The substances that have left the file, by factor and name, as last described."""
        retired: dict[str, dict[str, Substance]] = {}
        for names in self.names.values():
            for old, factor in names.old.factors.items():
                if (today := self.spec.factors.get(names.factors[old])) is None:
                    continue
                offered = set(today.levels)
                for level, substance in (factor.substances or {}).items():
                    if (name := names.level(old, level)) not in offered:
                        retired.setdefault(names.factors[old], {})[str(name)] = substance
        return retired

    @cached_property
    def readable(self) -> Spec:
        """Today's spec with retired and former names put back, for reading tables."""
        factors = dict(self.spec.factors)
        for name, factor in self.spec.factors.items():
            past = {
                level: str(names.level(old, level))
                for names in self.names.values()
                for old, today in names.factors.items()
                if today == name
                for level in names.old.factors[old].names
            }
            renamed = {old: new for old, new in past.items() if old != new}
            if factor.numeric or (not renamed and past.keys() <= set(factor.names)):
                continue
            fields = {field: getattr(factor, field) for field in type(factor).model_fields}
            fields["renamed"] = renamed | factor.renamed
            if factor.labels:
                fields["labels"] = tuple(dict.fromkeys([*factor.labels, *past.values()]))
            else:
                fields["substances"] = fields["substances"] | self.retired.get(name, {})
            factors[name] = factor.model_construct(**fields)
        return self.spec.model_copy(update={"factors": factors})

    def set_aside(self, plate: int | None) -> str:
        """Why a plate's results are not learnt from: "held", "rejected", or the empty text."""
        return "held" if plate in self.held else "rejected" if plate in self.rejected else ""

    def wells(self, plate: int) -> list[Experiment]:
        """The experiments on a plate that a user named."""
        if self.ledger.find(plate).state is PlateState.CANCELLED:
            raise PlatewiseError(f"plate {plate} was cancelled; check the plate's number")
        return self.on_plate[plate]

    def sources_with(self, sha256: str) -> set[StoredSource]:
        """The readings of a file with this hash that have not been undone."""
        if all(source.sha256 != sha256 for source in self.ledger.sources):
            return set()
        read = (r.source for e in self.experiments for past in e.results.values() for r in past)
        return {source for source in read if source.sha256 == sha256}

    def check_was_run(self, plate: int | None) -> None:
        """Refuse results for a plate that cannot have been run, as it still needs approval."""
        waits = plate is not None and self.ledger.plates[plate].state is PlateState.PROPOSED
        if waits and self.lab_needs_approval:
            raise PlatewiseError(
                f"plate {plate} still awaits approval, so it has not been run; check which plate"
                " this is for. If it was run by hand, close it first: late results still join it"
            )

    def unrun(self, number: int) -> bool:
        """Whether a plate can still be replaced: it has no results, and no robot has it."""
        plate = self.ledger.find(number)
        idle = plate.open and plate.lab in (None, "folder")
        return idle and not any(experiment.results for experiment in self.on_plate[number])

    def plate_today(self, number: int) -> Plate:
        """A plate in today's names, where `Ledger.plate` gives it as it was proposed."""
        plate = self.ledger.plate(number)
        names = self.names[self.ledger.plates[number].version]
        if names.old == self.spec:
            return plate
        wells = [
            replace(well, condition=names.condition(well.condition)[0]) for well in plate.wells
        ]
        return replace(plate, wells=tuple(wells))

    def _disowned(self, experiment: Experiment) -> bool:
        """Whether a person or a repeat has shown that a well says nothing about its condition."""
        doubt = self.account.of(experiment)
        lost = doubt is not None and doubt.settled
        return lost or self.verdict(experiment) is Verdict.REJECTED

    def _taken(self) -> list[Condition]:
        # A blank on an open plate may only be a result that has yet to come.
        pending = {plate.number for plate in self.open_plates}
        taken: dict[tuple, Condition] = {}
        failures: Counter[tuple] = Counter()
        for experiment in self.experiments:
            plate, condition = experiment.well.plate, experiment.nominal
            key = condition_key(condition)
            if plate not in pending and self._disowned(experiment):
                continue
            failures[key] += experiment.failed
            if experiment.values or plate in pending or failures[key] >= MOST_FAILURES:
                taken[key] = condition
        return list(taken.values())

"""Weighing each plate against those before it, and each doubt against the wells since."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, islice
from statistics import fmean
from typing import TYPE_CHECKING

from platewise_agent.core.conditions import Condition, condition_key
from platewise_agent.core.wording import counted
from platewise_agent.domain.doubts import WHOLE_PLATE, Doubt, DoubtKind
from platewise_agent.domain.gauge import Gauge
from platewise_agent.domain.history import LoneBest, Repeat, training_value
from platewise_agent.domain.plates import Role
from platewise_agent.loop.account import lines, plates, repeats, singles
from platewise_agent.loop.account.evidence import Assay, Measurement, Suspicion
from platewise_agent.loop.account.failures import FEWEST, failing_regions, looks_unfinished
from platewise_agent.loop.account.offsets import Offset, offsets
from platewise_agent.loop.account.references import failed_reference
from platewise_agent.loop.comparing import NOT_DOSED
from platewise_agent.loop.experiments import Experiment, numbers, standing
from platewise_agent.store import Verdict

if TYPE_CHECKING:
    from platewise_agent.loop.state import Snapshot


TRACES = 0.025  # of the range: a result such as `<5` is no more


class Account:
    """The `doubts` about a campaign's wells, oldest plate first, and the `offsets` of its plates.

    Plates and lines are judged on one target, `judged`: the first that measures the product.
    """

    def __init__(self, state: "Snapshot") -> None:
        self._state = state
        assays = [
            Assay(name, Gauge.of(target, numbers(state.experiments, name)))
            for name, target in state.spec.targets.items()
            if target.directed
        ]
        self._keys = {e.well.row: condition_key(e.nominal) for e in state.experiments}
        self._suspicions: list[Suspicion] = []
        self._groups: dict[tuple, list[Measurement]] = defaultdict(list)
        self._past = plates.Precedents(set())
        self._latest: list[Measurement] = []
        self._failed: Counter[tuple] = Counter()
        self._cliffs: set[tuple] = set()
        self._limited = {n: t for n, t in state.spec.targets.items() if t.threshold is not None}
        self._lone: list[tuple[Assay, Measurement, str]] = []
        self.offsets: dict[int, Offset] = {}
        self.judged = ""
        if assays:
            self._assay = next((assay for assay in assays if assay.gauge.product), assays[0])
            self.judged = self._assay.name
            for number, wells in [(None, state.imported), *state.on_plate.items()]:
                if number not in state.rejected:
                    self._weigh(number, wells)
            self._find_offsets()
            for assay in sorted(assays, key=lambda assay: assay.name != self.judged):
                self._weigh_highs(assay)
        self._suspicions.sort(key=lambda suspicion: suspicion.plate or 0)
        self.doubts: list[Doubt] = [suspicion.doubt() for suspicion in self._suspicions]
        highs = (s for s in self._suspicions if s.kind is DoubtKind.HIGH)
        self._highs = {(e.well.row, s.assay.name) for s in highs for e in s.wells}
        self._by_row = {
            experiment.well.row: doubt
            for suspicion, doubt in zip(self._suspicions, self.doubts, strict=True)
            for experiment in suspicion.wells
        }

    def of(self, experiment: Experiment) -> Doubt | None:
        """The doubt that a well is part of, if any."""
        return self._by_row.get(experiment.well.row)

    def unconfirmed(self, experiment: Experiment, target: str) -> bool:
        """Whether it is this result of a well that is surprisingly good."""
        return (experiment.well.row, target) in self._highs

    def set_aside(self, experiment: Experiment) -> str:
        """Why a well is not learnt from: "held", "rejected", "doubted", or the empty text."""
        if self._state.verdict(experiment) is Verdict.REJECTED:
            return "rejected"
        if (doubt := self.of(experiment)) is None or not doubt.set_aside:
            return ""
        return "held" if doubt.kind is DoubtKind.HELD else "doubted"

    def value(self, experiment: Experiment, target: str) -> float:
        """A sound result, as a plate without an offset would have given it."""
        value = experiment.values[target].value or 0.0
        if target != self.judged or not (offset := self.offsets.get(experiment.well.plate or 0)):
            return value
        return min(value / offset.share, max(value, self._assay.gauge.high))

    def made_nothing(self, experiment: Experiment) -> bool:
        """Whether a well has no product to speak of, so that its other results mean little."""
        if not self.judged or not self._assay.gauge.product or self.judged not in experiment.values:
            return False
        value = self._measurements([experiment], self._assay)[0].value
        return value <= min(self._assay.nothing, TRACES * self._assay.gauge.span)

    @property
    def nothing_worked(self) -> bool:
        """Whether no well that is learnt from has more than traces of product."""
        if not self.judged or not (gauge := self._assay.gauge).product:
            return False
        wells = [e for e in self._state.trusted if self.judged in e.values]
        most = TRACES * gauge.span if gauge.target.bounds else 0.0
        return bool(wells) and all(w.value <= most for w in self._measurements(wells, self._assay))

    @cached_property
    def repeats(self) -> list[Repeat]:
        """The wells that the next plate should spend on doubts, the most urgent first."""
        runs, size = Counter(self._keys.values()), self._state.spec.plate.size
        wanted = repeats.wanted(self._suspicions, self._groups, runs, self._pending, size)
        if self._latest and plates.reads_low(self._latest, self._assay):
            wanted = chain(wanted, repeats.for_an_offset(self._latest, runs))
        return list(islice(wanted, max(1, int(repeats.OF_A_PLATE * size))))

    @cached_property
    def lone_bests(self) -> list[LoneBest]:
        """Those that no doubt covers, no person has accepted and a repeat could still settle."""
        found, runs = [], Counter(self._keys.values())
        for assay, well, why in self._lone:
            one, shown, pending = well.experiment, assay.text([well]), well.key in self._pending
            settled = well.row in self._state.ledger.rulings or runs[well.key] >= repeats.MOST_RUNS
            if not (settled or self.of(one)):
                text = f"only {one.place} gave {assay.name} {shown}, where {why}"
                repeat = Repeat(one.nominal, f"Repeats {one.place}, to confirm its {shown}.")
                found.append(LoneBest(assay.name, one.nominal, text, None if pending else repeat))
        return found

    @cached_property
    def _pending(self) -> set[tuple]:
        state = self._state
        waiting = (e for plate in state.open_plates for e in state.on_plate[plate.number])
        return {self._keys[e.well.row] for e in waiting if not e.results}

    @cached_property
    def failures(self) -> list[Condition]:
        """The wells that failed, where their condition may be to blame and not the lab."""
        state = self._state
        failed = [e for e in state.experiments if _tried_and_failed(e) and not self.set_aside(e)]
        number, count = (
            Counter(e.well.plate for e in failed).most_common(1)[0] if failed else (0, 0)
        )
        if number and len(failed) - count < FEWEST and looks_unfinished(state.on_plate[number]):
            failed = [e for e in failed if e.well.plate != number]
        return [e.as_run for e in failed]

    @cached_property
    def failing(self) -> list[str]:
        """Where wells fail, in sentences."""
        worked = [e.nominal for e in self._state.trusted] if self.failures else []
        return list(failing_regions(self._state.spec, self.failures, worked))

    @property
    def remarks(self) -> list[str]:
        """All that it has to say besides its doubts."""
        return self.failing + [
            f"Plate {number} reads {offset.share:.2f} of the {self.judged} that other plates gave,"
            f" by {counted(offset.conditions, 'repeated condition')}. The model allows for that."
            for number, offset in self.offsets.items()
        ]

    def _measurements(self, wells: Iterable[Experiment], assay: Assay) -> list[Measurement]:
        name, target, state = assay.name, assay.gauge.target, self._state
        return [
            Measurement(
                e,
                self._keys[e.well.row],
                training_value(result.outcome, result.value or 0.0, target),
                state.estimate(e, name) if _as_predicted(e) else None,
            )
            for e in wells
            if (result := e.values.get(name))
        ]

    def _weigh(self, number: int | None, experiments: Sequence[Experiment]) -> None:
        """Doubt a plate's areas, let its other wells settle what they repeat, then doubt those."""
        wells = self._measurements(self._less_rejected(experiments), self._assay)
        self._assay = assay = self._assay.after(wells)
        found = self._areas(number, experiments, wells) if number else []
        found += self._analysed_badly(wells, _rows(found))
        doubted = _rows(found)
        sound = [well for well in wells if well.row not in doubted]
        self._trust(sound)
        failed = [e for e in experiments if e.well.row not in doubted and _tried_and_failed(e)]
        self._failed.update(self._keys[e.well.row] for e in failed)
        free = [well for well in sound if not self._state.verdict(well.experiment)]
        low = list(singles.low_wells(free, assay, self._groups))
        for suspicion in low:
            self._groups[suspicion.measured[0].key].remove(suspicion.measured[0])
        self._suspicions += found + low
        for suspicion in list(self._suspicions):
            unsettled = suspicion.kind is not DoubtKind.HELD and not suspicion.settled
            if unsettled and self._borne_out(suspicion):
                self._suspicions.remove(suspicion)
                self._trust(suspicion.measured)
        self._past.add(sound, failed, assay)
        self._latest = free if wells else self._latest

    def _less_rejected(self, experiments: Sequence[Experiment]) -> list[Experiment]:
        return [e for e in experiments if self._state.verdict(e) is not Verdict.REJECTED]

    def _trust(self, wells: Iterable[Measurement]) -> None:
        for well in wells:
            self._groups[well.key].append(well)

    def _borne_out(self, suspicion: Suspicion) -> bool:
        """A second dead plate at the same new settings is a repeat of the first."""
        if settings := suspicion.new_settings:
            dead = [s for s in self._suspicions if s.new_settings == settings and not s.settled]
            if len(dead) > 1 or any(level in self._cliffs for level in settings.items()):
                self._cliffs.update(settings.items())
                return True
        if not suspicion.measured:
            keys = [self._keys[e.well.row] for e in suspicion.wells]
            return repeats.failed_again(suspicion, keys, self._groups, self._failed)
        return repeats.borne_out(suspicion, self._groups)

    def _areas(
        self, number: int, experiments: Sequence[Experiment], wells: Sequence[Measurement]
    ) -> list[Suspicion]:
        state, assay = self._state, self._assay
        free = [e for e in experiments if not state.verdict(e)]
        if not free:
            return []
        if why := failed_reference(assay.name, assay.gauge.target, free, self._groups):
            return [Suspicion(DoubtKind.HELD, WHOLE_PLATE, free, [], why, assay)]
        wells = [well for well in wells if not state.verdict(well.experiment)]
        enough = 2 * sum(bool(e.results) for e in experiments) >= len(experiments)
        if enough and (plate := plates.doubted_plate(wells, assay, self._past)):
            if plate.kind is DoubtKind.HELD:
                plate.wells = free
            return [plate]
        failed = [e for e in free if _tried_and_failed(e)]
        return list(lines.doubted_lines(wells, failed, assay, self._past))

    def _analysed_badly(self, wells: Sequence[Measurement], doubted: set[int]) -> list[Suspicion]:
        """The wells whose instrument left a doubt. One that beats all sound wells stays listed."""
        said = {
            well: " ".join(
                dict.fromkeys(r.doubt for r in well.experiment.values.values() if r.doubt)
            )
            for well in wells
            if well.row not in doubted and not self._state.verdict(well.experiment)
        }
        if not any(said.values()):
            return []
        assay, steps = self._assay, self._assay.gauge.steps
        sound = [
            *(w for group in self._groups.values() for w in group),
            *(w for w in wells if not said.get(w)),
        ]
        best = max((steps(well.value) for well in sound), default=-1e9)
        found = []
        for well, text in said.items():
            if text:
                hit = steps(well.value) > best - 1 and not assay.dead(well)
                reason = text[0].lower() + text[1:] if text[1:2].islower() else text
                kind = DoubtKind.HIGH if hit else DoubtKind.LOW
                found.append(Suspicion.of(kind, well, reason.rstrip("."), assay))
        return found

    def _find_offsets(self) -> None:
        """A plate that fell short, and whose repeats show by how much, is learnt from after all."""
        short = [s for s in self._suspicions if s.area == WHOLE_PLATE and s.kind is DoubtKind.LOW]
        groups = {key: list(group) for key, group in self._groups.items() if short or group[1:]}
        for well in (well for suspicion in short for well in suspicion.measured):
            groups.setdefault(well.key, []).append(well)
        self.offsets = offsets(groups.values(), self._assay)
        for suspicion in short:
            if suspicion.plate in self.offsets:
                self._suspicions.remove(suspicion)
                self._trust(suspicion.measured)

    def _weigh_highs(self, assay: Assay) -> None:
        """Over all plates, since a reading stands alone only until another comes near it."""
        state = self._state
        sound = [well.experiment for group in self._groups.values() for well in group]
        if assay.name != self.judged:
            sound = [e for e in sound if not self.made_nothing(e)]
        groups: dict[tuple, list[Measurement]] = defaultdict(list)
        for well in self._measurements(sound, assay):
            if well.experiment.well.plate in self.offsets:
                well.value = self.value(well.experiment, assay.name)
            groups[well.key].append(well)

        def add(found: Iterable[Suspicion]) -> None:
            doubted = _rows(self._suspicions)
            self._suspicions += [
                s
                for s in found
                if s.measured[0].row not in doubted
                and s.measured[0].row not in state.ledger.rulings
            ]

        add(singles.outvoted(groups.values(), assay))
        wrong = _rows(s for s in self._suspicions if s.settled)
        groups = {key: [w for w in group if w.row not in wrong] for key, group in groups.items()}
        add(singles.high_wells([w for group in groups.values() for w in group], assay, groups))
        if assay.gauge.target.optimize:
            meeting = {key: group for key, group in groups.items() if self._meets(group)}
            if lone := singles.lone_best(meeting or groups, assay):
                self._lone.append((assay, *lone))

    def _meets(self, group: Sequence[Measurement]) -> bool:
        """Whether the mean results of a condition's wells meet every threshold."""
        for name, target in self._limited.items():
            values, (low, high) = numbers([well.experiment for well in group], name), target.limits
            if not values or not low <= fmean(values) <= high:
                return False
        return True


def _as_predicted(experiment: Experiment) -> bool:
    """A control is often meant to fail, for a reason that no other result has taught the model."""
    return experiment.nominal == experiment.condition and experiment.well.role is not Role.CONTROL


def _tried_and_failed(experiment: Experiment) -> bool:
    return experiment.failed and all(r.raw != NOT_DOSED for r in standing(experiment.well))


def _rows(suspicions: Iterable[Suspicion]) -> set[int]:
    return {experiment.well.row for suspicion in suspicions for experiment in suspicion.wells}

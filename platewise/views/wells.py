"""What a view says about one well, for one target."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from string import ascii_uppercase, digits

from platewise.views.palette import Shades
from platewise.views.words import Measure, condition_lines, level_words
from platewise_agent.core.conditions import Condition
from platewise_agent.domain.doubts import DoubtKind
from platewise_agent.domain.plates import Estimate, Plate, Role
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.state import Snapshot
from platewise_agent.spec import Spec

BEST_CAPTIONED = 4


@dataclass(frozen=True)
class WellView:
    """`result` is in words, and empty while there is none. `value` is its number or bound."""

    name: str
    condition: Condition
    role: Role
    reason: str
    estimate: Estimate | None
    result: str = ""
    value: float | None = None
    remarks: tuple[str, ...] = ()
    suspect: bool = False

    def tip(self, spec: Spec, measure: Measure) -> str:
        role = "" if self.role is Role.EXPERIMENT else f" ({self.role})"
        result = f"{measure.label} {self.result}" if self.result else "no result"
        lines = [f"{self.name}{role}: {result}"]
        if self.estimate:
            lines.append(f"predicted {measure.estimate(self.estimate)}")
        lines += [*self.remarks, condition_lines(spec, self.condition), self.reason]
        return "\n".join(filter(None, lines))


def planned(plate: Plate, measure: Measure) -> list[WellView]:
    """The wells as they were proposed."""
    return [
        WellView(
            well.name, well.condition, well.role, well.reason, well.estimates.get(measure.name)
        )
        for well in plate.wells
    ]


def stored(
    state: Snapshot, number: int, measure: Measure, suspects: Collection[int] = ()
) -> list[WellView]:
    """The wells with their results. `suspects` are marked, and given by `StoredWell.row`."""
    return [view(state, e, measure, e.well.row in suspects) for e in state.on_plate[number]]


def view(
    state: Snapshot, experiment: Experiment, measure: Measure, suspect: bool = False
) -> WellView:
    well, spec = experiment.well, state.spec
    remarks = [
        f"run with {name} {level_words(spec, name, level)}"
        for name, level in experiment.actuals.items()
        if name in spec.factors
    ]
    if measure.name in experiment.values and len(experiment.results[measure.name]) > 1:
        remarks.append("corrected")
    doubt = state.account.of(experiment)
    if doubt and doubt.kind is DoubtKind.HELD:  # said of the whole plate
        doubt = None
    remarks += [doubt.text] if doubt else ["far from its prediction"] * suspect
    return WellView(
        name=well.name,
        condition=experiment.condition,
        role=well.role,
        reason=well.reason,
        estimate=state.estimate(experiment, measure.name),
        result=measure.result(experiment),
        value=experiment.number(measure.name),
        remarks=tuple(remarks),
        suspect=suspect or doubt is not None,
    )


def captions(spec: Spec, measure: Measure, wells: Sequence[WellView]) -> Iterator[str]:
    """The levels that the plate, its rows or its columns share, and those of its best wells."""
    factors = [name for name in spec.factors if all(name in well.condition for well in wells)]

    def words(well: WellView, names: Sequence[str]) -> str:
        named = {name: f"{name} " * spec.factors[name].numeric for name in names}
        return " · ".join(x + level_words(spec, n, well.condition[n]) for n, x in named.items())

    lines: dict[str, Callable[[str], str]] = {
        "Every well": lambda name: "",
        "Rows": lambda name: name.rstrip(digits),
        "Columns": lambda name: name.lstrip(ascii_uppercase),
    }
    for title, line_of in lines.items():
        first = {line_of(well.name): well for well in wells}
        shared = [
            name
            for name in factors
            if 2 * len(first) <= len(wells)
            and all(w.condition[name] == first[line_of(w.name)].condition[name] for w in wells)
        ]
        if shared:
            each = (f"{line} {words(well, shared)}".strip() for line, well in first.items())
            yield f"{title}: {'; '.join(each)}"
        factors = [name for name in factors if name not in shared]
    measured = [well for well in wells if well.value is not None and factors]
    measured.sort(key=lambda well: -measure.target.sign * (well.value or 0))
    for well in measured[: BEST_CAPTIONED * measure.target.directed]:
        yield f"{well.name}, {well.result}: {words(well, factors)}"


def shades_of(state: Snapshot, measure: Measure) -> Shades:
    """One scale for all of a campaign's plates."""
    values = (experiment.number(measure.name) for experiment in state.experiments)
    return Shades.of(measure.target, [value for value in values if value is not None])

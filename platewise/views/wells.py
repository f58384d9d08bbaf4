"""What a view says about one well, for one target."""

from collections.abc import Collection
from dataclasses import dataclass

from platewise.views.palette import Shades
from platewise.views.words import Measure, condition_lines, level_words
from platewise_agent.core.conditions import Condition
from platewise_agent.domain.doubts import DoubtKind
from platewise_agent.domain.plates import Estimate, Plate, Role
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.state import Snapshot
from platewise_agent.spec import Spec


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


def shades_of(state: Snapshot, measure: Measure) -> Shades:
    """One scale for all of a campaign's plates."""
    values = (experiment.number(measure.name) for experiment in state.experiments)
    return Shades.of(measure.target, [value for value in values if value is not None])

"""A stored well in today's names, with what is now known about it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import takewhile

from platewise_agent.core.conditions import Condition, Level, is_close_to_plan
from platewise_agent.domain.history import Outcome
from platewise_agent.loop.translation import Translation
from platewise_agent.spec import Spec
from platewise_agent.store import Action, Result, StoredWell


def standing(well: StoredWell) -> list[Result]:
    """A well's results, oldest first, as if the files that were undone had never been read."""
    marks = {i: int(r.raw) for i, r in enumerate(well.results) if r.action is Action.UNDONE}
    gone = {*marks, *marks.values()}
    return [r for i, r in enumerate(well.results) if i not in gone] if gone else well.results


@dataclass(slots=True)
class Experiment:
    """`condition` is what was planned, and `actuals` holds logged levels that differ from it.

    `former` holds the levels of factors that have left the campaign file.
    `results` holds each target's whole history, oldest first.
    `values` holds the current results of today's targets, where they are numbers. It is empty
    for a well that is `outdated`: set aside by a declared change, such as of the substrate.
    """

    well: StoredWell
    condition: Condition
    former: Condition
    actuals: Condition
    results: dict[str, list[Result]]
    values: dict[str, Result]
    outdated: bool = False

    @classmethod
    def of(
        cls, well: StoredWell, spec: Spec, names: Mapping[int, Translation], outdated: bool = False
    ) -> "Experiment":
        """`names` translates from each version of the campaign file to `spec`."""
        condition, former = names[well.version].condition(well.condition)
        results: dict[str, list[Result]] = {}
        actuals: dict[str, Level] = {}
        for result in standing(well):
            translation = names[result.source.version]
            results.setdefault(translation.targets[result.target], []).append(result)
            if result.actuals:
                actuals |= translation.levels(result.actuals)
        if actuals:
            actuals = {name: x for name, x in actuals.items() if condition.get(name, x) != x}
        values = {
            target: past[-1]
            for target, past in results.items()
            if target in spec.targets and past[-1].value is not None
        }
        return cls(well, condition, former, actuals, results, {} if outdated else values, outdated)

    @property
    def place(self) -> str:
        """`plate 2 B7`, or the name of an imported experiment."""
        plate = self.well.plate
        return self.well.name if plate is None else f"plate {plate} {self.well.name}"

    @property
    def as_run(self) -> Condition:
        return {**self.condition, **self.actuals} if self.actuals else self.condition

    @property
    def nominal(self) -> Condition:
        """The condition of which this is a replicate: the plan, unless the lab strayed from it."""
        if not self.actuals:
            return self.condition
        plan = self.condition
        strayed = {n: x for n, x in self.actuals.items() if not is_close_to_plan(plan[n], x)}
        return {**plan, **strayed}

    @property
    def simulated(self) -> bool:
        """Whether a simulated lab gave one of its results that has not been retracted since."""
        return any(
            result.source.simulated
            for past in self.results.values()
            for result in takewhile(lambda r: r.action is not Action.RETRACTED, reversed(past))
        )

    @property
    def failed(self) -> bool:
        """Whether it was tried and gave no number. A retraction is not a failure."""
        return not (self.values or self.outdated) and any(
            past[-1].outcome is Outcome.FAILED and past[-1].action is not Action.RETRACTED
            for past in self.results.values()
        )

    def number(self, target: str) -> float | None:
        """The current value of a target, or its bound."""
        if target in self.values:
            return self.values[target].value
        return self.results[target][-1].value if target in self.results else None

    def settled(self, spec: Spec) -> bool:
        """Whether nothing more is expected: every target was reported, or the well failed."""
        lost = self.failed or (self.outdated and bool(self.results))
        return lost or all(target in self.results for target in spec.targets)


def numbers(experiments: Iterable[Experiment], target: str) -> list[float]:
    """The current values of a target in those of some wells that have one."""
    return [
        value for e in experiments if not e.outdated and (value := e.number(target)) is not None
    ]

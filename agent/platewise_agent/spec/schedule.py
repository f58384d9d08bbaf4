"""`[schedule]`: how `platewise serve` runs the campaign."""

from collections.abc import Iterator, Mapping
from typing import Self

from pydantic import Field, field_validator, model_validator

from platewise_agent.core.errors import nearest
from platewise_agent.spec.cron import cron_trigger
from platewise_agent.spec.durations import Duration
from platewise_agent.spec.secrets import variable_under
from platewise_agent.spec.section import Count, Name, Number, Section
from platewise_agent.spec.targets import TargetSpec

WEBHOOK_VARIABLE = "PLATEWISE_WEBHOOK_URL"
SHORTEST_LOOK = 0.05


class ScheduleSpec(Section):
    """`every` or `cron` says when a plate may start, and `look` how often results are sought.

    `overdue` and `deadline` count from a plate's submission. The `goal` is met by a condition
    whose mean over at least `confirmations` wells reaches it in every target named.
    """

    every: Duration | None = None
    cron: Name | None = None
    timezone: Name | None = None
    look: Duration = 5
    overdue: Duration = 3 * 86400
    deadline: Duration | None = None
    goal: dict[Name, Number] = {}
    confirmations: Count = Field(default=2, ge=2)
    webhook_variable: str = WEBHOOK_VARIABLE

    _webhook = field_validator("webhook_variable")(variable_under(WEBHOOK_VARIABLE))

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.look < SHORTEST_LOOK:
            raise ValueError(f"look is shorter than {SHORTEST_LOOK} s; lengthen it")
        if self.cron is not None and self.every is not None:
            raise ValueError("every and cron both say when a plate starts; remove one")
        if (self.cron is None) != (self.timezone is None):
            raise ValueError('cron and timezone go together, such as timezone = "Europe/Zurich"')
        if self.cron is not None and self.timezone is not None:
            cron_trigger(self.cron, self.timezone)
        return self

    def faults(self, targets: Mapping[str, TargetSpec]) -> Iterator[str]:
        """What the goal names that the campaign lacks, or could never reach."""
        for name, value in self.goal.items():
            if name not in targets:
                yield f"schedule.goal: {name!r} is not a target; {nearest(name, targets)}"
            elif not targets[name].directed:
                yield f"schedule.goal.{name}: this target has no direction to reach; remove it"
            elif (bounds := targets[name].bounds) and not bounds[0] <= value <= bounds[1]:
                yield f"schedule.goal.{name}: write a number from {bounds[0]:g} to {bounds[1]:g}"

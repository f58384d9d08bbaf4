"""The whole campaign file."""

from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from platewise_agent.core.conditions import Condition
from platewise_agent.core.errors import InputError, PlatewiseError
from platewise_agent.spec.cost import COST, CostSpec
from platewise_agent.spec.database import DatabaseUrl
from platewise_agent.spec.dosing import DosingSpec, StepSpec
from platewise_agent.spec.edits import ChangeSpec
from platewise_agent.spec.factors import FactorSpec, Per
from platewise_agent.spec.forbid import MAX_RULES, Rule, breaks, implied_rules, spelt_out
from platewise_agent.spec.memory import MemorySpec
from platewise_agent.spec.notebook import NotebookSpec
from platewise_agent.spec.plate import PlateSpec
from platewise_agent.spec.reaction import ReactionSpec, WellReaction, reaction_in, substrate_factors
from platewise_agent.spec.reactivity import ReactivitySpec
from platewise_agent.spec.require import MAX_REQUIREMENTS, Requirement
from platewise_agent.spec.results import ResultsSpec
from platewise_agent.spec.schedule import ScheduleSpec
from platewise_agent.spec.section import Count, Name, Section, faults_of
from platewise_agent.spec.substrates import SubstratesSpec
from platewise_agent.spec.targets import TargetSpec, with_usual_unit

FILE_NAME = "campaign.toml"
MAX_FACTORS = 50
MAX_TARGETS = 8

Options = TypeVar("Options", bound=Section)


class LabSpec(BaseModel):
    """`[lab]`: its kind, and keys that only that kind of lab understands."""

    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True)

    kind: str = "folder"

    def options(self, model: type[Options]) -> Options:
        """The other keys, checked against the lab's own section."""
        try:
            return model.model_validate(self.model_extra)
        except ValidationError as error:
            raise InputError(FILE_NAME, faults_of(error, "lab")) from None


class MethodSpec(Section):
    """`[method]`: the surrogate, the prior, the acquisition rule, and the annealer or sampler."""

    surrogate: str = "blend"
    surrogate_options: dict[str, Any] = {}
    prior: str = "public"
    acquisition: str = "ucb"
    annealer: str = "slots"
    sampler_options: dict[str, Any] = {}


class Spec(Section):
    """A campaign file with its reagent lists read in, so that it stands alone."""

    name: Name = "campaign"
    seed: Count = Field(default=0, lt=2**63)
    plates: Count | None = Field(default=None, ge=1)
    database: DatabaseUrl | None = None
    dropped: tuple[Name, ...] = ()
    changed: tuple[ChangeSpec, ...] = Field(default=(), max_length=MAX_RULES)
    reaction: ReactionSpec = Field(default_factory=ReactionSpec)
    plate: PlateSpec = Field(default_factory=PlateSpec)
    factors: dict[Name, FactorSpec] = Field(min_length=1, max_length=MAX_FACTORS)
    targets: dict[Name, TargetSpec] = Field(min_length=1, max_length=MAX_TARGETS)
    cost: CostSpec | None = None
    forbid: tuple[Rule, ...] = Field(default=(), max_length=MAX_RULES)
    require: tuple[Requirement, ...] = Field(default=(), max_length=MAX_REQUIREMENTS)
    results: ResultsSpec = Field(default_factory=ResultsSpec)
    dosing: DosingSpec | None = None
    reactivity: ReactivitySpec | None = None
    memory: MemorySpec | None = None
    substrates: SubstratesSpec | None = None
    lab: LabSpec = Field(default_factory=LabSpec)
    schedule: ScheduleSpec = Field(default_factory=ScheduleSpec)
    notebook: NotebookSpec = Field(default_factory=NotebookSpec)
    method: MethodSpec = Field(default_factory=MethodSpec)

    @property
    def rules(self) -> list[Rule]:
        """The limits on levels: `forbid`, and what `only_with` implies."""
        implied = (rule for name in self.factors for rule in implied_rules(name, self.factors))
        return [*(spelt_out(rule, self.factors) for rule in self.forbid), *implied]

    def forbids(self, condition: Condition) -> bool:
        """Whether a condition breaks one of the `rules`, or of `require`."""
        met = all(one.met_by(condition) for one in self.require)
        return not met or bool(self.rules_against(condition))

    def rules_against(self, levels: Condition) -> list[Rule]:
        """The `rules` that these levels break, whatever the other factors are."""
        return [rule for rule in self.rules if breaks(rule, levels)]

    @property
    def goals(self) -> dict[str, TargetSpec]:
        """The targets that steer the search, and then the cost if the file has prices."""
        return {**self.steering, COST: self.cost.goal} if self.cost else self.steering

    @property
    def steering(self) -> dict[str, TargetSpec]:
        """The targets, less those that are only recorded."""
        return {name: target for name, target in self.targets.items() if target.goal != "none"}

    @property
    def leading(self) -> str:
        """The target that ranks conditions: the first that is more than a threshold."""
        targets = self.steering
        return min(targets, key=lambda name: (not targets[name].optimize, targets[name].window))

    @property
    def substrate_factors(self) -> tuple[str, ...]:
        """The factors whose levels are substrates: those of a scope, or that decide the product."""
        return substrate_factors(self)

    def reaction_in(self, condition: Condition) -> WellReaction:
        """A well's substrates and product. An empty condition gives what all wells share."""
        return reaction_in(self, condition)

    def smiles_of(self, step: StepSpec) -> str | None:
        """What a dosing step adds, if it or `[reaction]` gives the structure."""
        return self.reaction.substrates.get(step.add or "") if step.smiles is None else step.smiles

    def within_actions(self, most: int) -> "Spec":
        """The same with another `max_actions`."""
        if self.dosing is None:
            raise InputError(FILE_NAME, ["has no [dosing] to count actions by; add it"])
        if most < 1:
            raise PlatewiseError(f"no plate takes {most} actions; ask for 1 or more")
        dosing = self.dosing.model_copy(update={"max_actions": most})
        return self.model_copy(update={"dosing": dosing})

    def scope(self, name: str) -> Per:
        """The part of a plate that has one level of a factor.

        A plate is heated and stopped as a whole, unless the file says how else.
        """
        factor, plate = self.factors[name], self.plate
        if any(kit.at and name in kit.factors for kit in plate.kit):
            return "well"
        whole = name in plate.same or (factor.heats_or_times and name not in plate.max_levels)
        return factor.per or ("plate" if whole else "well")

    @model_validator(mode="before")
    @classmethod
    def _format_for_channels(cls, data: Any) -> Any:
        """A multichannel's tips do not line up with the wells of a smaller plate."""
        with suppress(KeyError, TypeError, ValidationError):
            if data["dosing"]["channels"] > 1 and PlateSpec(**data["plate"]).format < 96:
                return {**data, "plate": {"format": 96, **data["plate"]}}
        return data

    @field_validator("targets", mode="before")
    @classmethod
    def _usual_units(cls, targets: Any) -> Any:
        if not isinstance(targets, dict):
            return targets
        return {name: with_usual_unit(name, target) for name, target in targets.items()}

    @field_validator("targets")
    @classmethod
    def _one_steers(cls, targets: dict[str, TargetSpec]) -> dict[str, TargetSpec]:
        if all(target.goal == "none" for target in targets.values()):
            raise ValueError('every goal is "none", so nothing is sought; give one target a goal')
        return targets

"""Whether a campaign could propose a plate now, without proposing one."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from platewise_agent.core.errors import InputError
from platewise_agent.dosing import limits
from platewise_agent.loop.boiling import boiling_warnings
from platewise_agent.loop.edits import likely_renames
from platewise_agent.loop.forms import form_warnings
from platewise_agent.loop.inspecting import check_robot
from platewise_agent.loop.workspace import Workspace
from platewise_agent.priors.public.shortlist import notes_on
from platewise_agent.proposer.constraints.feasibility import feasibility_faults
from platewise_agent.reactivity import with_clashes
from platewise_agent.space import Space
from platewise_agent.spec.forbid import unclassified

if TYPE_CHECKING:
    from platewise_agent.loop.memory.recall import Found
    from platewise_agent.reactivity.screening import Screened


@dataclass(frozen=True)
class Checked:
    """`size` counts the allowed conditions, and is an estimate unless it is `exact`.

    `per` gives the part of a plate that has one level of each factor.
    `memory` accounts for each source of earlier experiments, and `scope` states the substrates.
    `suggestions` are those of public knowledge, such as a usually good reagent that is lacking.
    """

    name: str
    size: int
    exact: bool
    levels: dict[str, int]
    per: dict[str, str]
    plate_size: int
    lab: str
    simulated: bool
    dosing: list[str]
    warnings: list[str]
    reactivity: "Screened | None" = None
    memory: "list[Found]" = field(default_factory=list)
    scope: str = ""
    suggestions: list[str] = field(default_factory=list)


def check(work: Workspace, reactivity: bool = False) -> Checked:
    """Raises what is wrong with the file's edits, its lab or its space. Nothing is stored."""
    spec, state = work.spec, work.read()
    work.check_lab(state)
    space = with_clashes(Space.of(spec), spec)
    if not space.size:
        if space.clashes and space.clashes.layout.census.size:
            remedy = 'list the reaction that is meant under `intended`, or use action = "warn"'
            fault = f"reactivity: every condition holds a pair that may react; {remedy}"
            raise InputError(work.file, [fault])
        place = " and ".join(["forbid"] * bool(spec.rules) + ["require"] * bool(spec.require))
        raise InputError(work.file, [f"{place}: the rules leave no condition; remove one"])
    warnings = [*boiling_warnings(spec), *likely_renames(state), *form_warnings(spec)]
    warnings += unclassified(spec)
    if (offered := work.lab.offered()) is not None and len(offered) < space.size:
        warnings.append(f"the {spec.lab.kind} lab can run only {len(offered):,} of the conditions")
    faults, short = feasibility_faults(spec, offered)
    if faults:
        raise InputError(work.file, faults)
    warnings += short
    dosing, ruled_out = limits.report(spec) if spec.dosing else ([], [])
    warnings += check_robot(work)
    screened = None
    if reactivity or spec.reactivity:
        from platewise_agent.reactivity.screening import Compatibility

        screened = Compatibility.of(spec).summary()
    memory = []
    if spec.memory:
        from platewise_agent.loop.memory.sources import accounted

        memory = accounted(state)
        if not any(source.wells for source in memory):
            warnings.append("no source in [memory] can be used, so the campaign starts cold")
    return Checked(
        memory=memory,
        suggestions=notes_on(spec),
        scope=spec.substrates.text if spec.substrates else "",
        name=spec.name,
        size=space.size,
        exact=space.exact,
        levels={name: len(factor.levels) for name, factor in spec.factors.items()},
        per={name: spec.scope(name) for name in spec.factors},
        plate_size=spec.plate.size,
        lab=spec.lab.kind,
        simulated=work.lab.simulated,
        dosing=dosing,
        reactivity=screened,
        warnings=[*warnings, *ruled_out],
    )

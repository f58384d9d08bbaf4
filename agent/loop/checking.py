"""Whether a campaign could propose a plate now, without proposing one."""

from dataclasses import dataclass

from agent.chemistry.boiling import boiling_warnings
from agent.dosing import limits
from agent.errors import InputError
from agent.loop.edits import likely_renames
from agent.loop.workspace import Workspace
from agent.proposer.rules.rehearsal import rehearse
from agent.space import Space


@dataclass(frozen=True)
class Checked:
    """`size` counts the allowed conditions, and is an estimate unless it is `exact`.

    `per` gives the part of a plate that has one level of each factor.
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


def check(work: Workspace) -> Checked:
    """Raises what is wrong with the file's edits, its lab or its space. Nothing is stored."""
    spec, state = work.spec, work.read()
    work.check_lab(state)
    space = Space.of(spec)
    if not space.size:
        raise InputError(work.file, ["forbid: the rules leave no condition; remove one"])
    warnings = [*boiling_warnings(spec), *likely_renames(state)]
    if (offered := work.lab.offered()) is not None and len(offered) < space.size:
        warnings.append(f"the {spec.lab.kind} lab can run only {len(offered):,} of the conditions")
    faults, short = rehearse(spec, offered)
    if faults:
        raise InputError(work.file, faults)
    warnings += short
    dosing, ruled_out = limits.report(spec) if spec.dosing else ([], [])
    return Checked(
        name=spec.name,
        size=space.size,
        exact=space.exact,
        levels={name: len(factor.levels) for name, factor in spec.factors.items()},
        per={name: spec.scope(name) for name in spec.factors},
        plate_size=spec.plate.size,
        lab=spec.lab.kind,
        simulated=work.lab.simulated,
        dosing=dosing,
        warnings=[*warnings, *ruled_out],
    )

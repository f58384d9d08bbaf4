"""What is left of a plan whose run was cut short."""

from dataclasses import replace

from platewise_agent.dosing.plan import Plan

_FROM = "+"


def untouched(plan: Plan, done: int) -> set[str]:
    """The wells that are still empty of the robot's doses after so many transfers."""
    wells = [transfer.well for transfer in plan.transfers]
    return set(wells[done:]) - set(wells[:done])


def remainder(plan: Plan, done: int) -> Plan:
    """The plan without its first transfers. Its id tells how many those are.

    It begins with a tip from where the last one was taken, if the plan would have kept that.
    """
    if not done:
        return plan
    steps, start = [], 0
    for step in plan.steps:
        if start >= done:
            steps.append(step)
        elif left := step.transfers[done - start :]:
            tips = [one.tip for one in step.transfers[: done - start + 1] if one.tip]
            first = replace(left[0], fresh=True, tip=tips[-1] if tips else None)
            steps.append(replace(step, transfers=(first, *left[1:])))
        start += len(step.transfers)
    return replace(plan, id=f"{plan.id}{_FROM}{done}", steps=tuple(steps), loaded=plan.slots)


def first_transfer(plan: Plan, other: object) -> int | None:
    """Where in a plan the remainder with the `other` id begins. None if it is another plate's."""
    plate, _, done = str(other).partition(_FROM)
    return int(done or 0) if plate == plan.id else None

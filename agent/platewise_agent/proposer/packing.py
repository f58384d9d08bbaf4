"""Given wells on as few plates as the rules allow."""

from collections.abc import Sequence
from dataclasses import replace

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.wording import listed
from platewise_agent.domain.history import History
from platewise_agent.domain.plates import Well
from platewise_agent.proposer.constraints.arrangement import arranged
from platewise_agent.proposer.constraints.draft import ChosenWell, PartialPlate
from platewise_agent.proposer.constraints.refusals import Refusals
from platewise_agent.proposer.situation import situation
from platewise_agent.spec import Spec


def packed(spec: Spec, history: History, wells: Sequence[Well]) -> list[list[Well]]:
    """Each well goes on the first plate that has a place at its temperature, and gets its name."""
    conditions, refusals = [well.condition for well in wells], Refusals(spec)
    with situation(spec, history, asked=conditions) as now:
        rows, drafts = now.space.encode(conditions), list[PartialPlate]()
        for well, row, needs in zip(wells, rows, now.rules.needs(rows), strict=True):
            if (why := refusals.of(well.condition)) or needs is None:
                raise PlatewiseError(why or "cannot be set up")
            entry = ChosenWell(row, needs, well.role, well.reason)
            if not any(draft.add(entry) for draft in drafts):
                drafts.append(PartialPlate(now.rules, wide=True))
                if broken := drafts[-1].add_all([entry]):
                    raise PlatewiseError(f"cannot keep to {listed(broken)}")
        given = {(row.tobytes(), w.role): w for row, w in zip(rows, wells, strict=True)}
        return [
            [
                replace(given[entry.row.tobytes(), entry.role], name=name)
                for name, entry in arranged(now.rules, draft.entries).items()
            ]
            for draft in drafts
        ]

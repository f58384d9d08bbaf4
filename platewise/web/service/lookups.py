"""What routes take as arguments to reach the campaigns, and what they ask of a person."""

from typing import Annotated, Any

from fastapi import Depends, HTTPException, Path, Request

from platewise.web.service.people import Right, signed_in
from platewise.web.service.roster import Roster
from platewise.web.service.served import Served
from platewise_agent.core.errors import nearest


async def _all(request: Request) -> Roster:
    return request.app.state.campaigns


AllCampaigns = Annotated[Roster, Depends(_all)]


async def _named(
    campaigns: AllCampaigns, name: Annotated[str, Path(description="Its folder's name.")]
) -> Served:
    if name not in campaigns:
        raise HTTPException(404, f"there is no campaign {name!r}; {nearest(name, campaigns)}")
    return campaigns[name]


NamedCampaign = Annotated[Served, Depends(_named)]
"""The campaign of a path with `{name}` in it."""


def _requiring(right: Right, deed: str) -> Any:
    async def check() -> None:
        if (person := signed_in.get()) is None or person.right < right:
            raise HTTPException(403, f"you may not {deed}; ask the administrator")

    return Depends(check)


# The guard has seen to it that a viewer changes nothing. These are for `dependencies`.
APPROVER = _requiring(Right.APPROVE, "approve plates or answer for a robot")
ADMINISTRATOR_ONLY = _requiring(Right.ADMINISTER, "manage people")

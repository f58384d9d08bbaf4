"""What routes take as arguments to reach the campaigns."""

from collections.abc import Mapping
from typing import Annotated

from fastapi import Depends, HTTPException, Path, Request

from platewise.web.service.served import Served
from platewise_agent.core.errors import nearest


async def _all(request: Request) -> Mapping[str, Served]:
    return request.app.state.campaigns


AllCampaigns = Annotated[Mapping[str, Served], Depends(_all)]


async def _named(
    campaigns: AllCampaigns, name: Annotated[str, Path(description="Its folder's name.")]
) -> Served:
    if name not in campaigns:
        raise HTTPException(404, f"there is no campaign {name!r}; {nearest(name, campaigns)}")
    return campaigns[name]


NamedCampaign = Annotated[Served, Depends(_named)]
"""The campaign of a path with `{name}` in it."""

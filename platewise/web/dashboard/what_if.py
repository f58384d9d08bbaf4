"""What the model expects of any condition."""

from collections.abc import Sequence

from fastapi import Request, Response
from starlette.datastructures import QueryParams

from platewise.web.dashboard.jobs import transient
from platewise.web.dashboard.replies import campaign_page, go, page_router, unfinished
from platewise.web.service.lookups import NamedCampaign
from platewise_agent.analysis.findings import estimates
from platewise_agent.analysis.support import support
from platewise_agent.core import progress
from platewise_agent.core.conditions import SET_JOINER, Condition, Level, condition_key, level_text
from platewise_agent.intake import LevelReader
from platewise_agent.loop.ranking import ranked
from platewise_agent.loop.state import Snapshot
from platewise_agent.proposer.fitting import Fit, fit
from platewise_agent.proposer.situation import Situation, situation
from platewise_agent.spec import Spec
from platewise_agent.spec.prices import Prices

FIELD = "x."  # before a factor's name, which might otherwise be that of another parameter

router = page_router()


@router.get("/what-if")
def what_if(request: Request, served: NamedCampaign) -> Response:
    """The form starts from the best condition so far."""
    campaign = served.campaign
    state = campaign.state()
    spec, typed = state.spec, _typed(state, request.query_params)
    condition, faults = _read(spec, typed)
    answer = None
    if state.trusted and not faults:
        # One fit serves every condition, but for one with a level that its space does not have.
        asked = [] if _listed(spec, condition) else [condition]
        kind = "wider model" if asked else "model"
        job = transient(served).job(kind, (state, asked), lambda: _fit(state, asked))
        if waiting := unfinished(request, served, job, "Asking the model"):
            return waiting
        if job.basis != (state, asked):
            return go(served, f"/what-if?{request.url.query}")
        now, fitted = job.future.result()
        key = condition_key(condition)
        answer = {
            "estimates": estimates(now, fitted, [condition])[0],
            "allowed": bool(now.space.layout.allows(now.space.encode([condition]))[0]),
            "failing": float(fitted.chance_of_failure(now.space.encode([condition]))[0]),
            "cost": Prices(spec).of(condition) if spec.cost else None,
            "run": [e for e in state.experiments if condition_key(e.nominal) == key],
            "support": support(state, condition),
        }
    values = {"typed": typed, "faults": faults, "levels": condition, "answer": answer}
    return campaign_page("what-if", request, served, campaign, state=state, field=FIELD, **values)


def _typed(state: Snapshot, query: QueryParams) -> dict[str, list[str]]:
    """For each factor, the text of its field, or that of each ticked member of a set."""
    factors = state.spec.factors
    if any(name.startswith(FIELD) for name in query):
        return {name: list(filter(None, query.getlist(FIELD + name))) for name in factors}
    best = [one.condition for one in ranked(state, 1) if one.offered]
    start = best[0] if best else {name: factor.levels[0] for name, factor in factors.items()}
    return {
        name: list(level) if isinstance(level, tuple) else [level_text(level)]
        for name, level in start.items()
    }


def _read(spec: Spec, typed: dict[str, list[str]]) -> tuple[Condition, dict[str, str]]:
    condition: dict[str, Level] = {}
    faults = {}
    for name, factor in spec.factors.items():
        text = SET_JOINER.join(typed[name]).strip()
        try:
            condition[name] = LevelReader(name, factor, "" if "," in text else ".").read(text)
        except ValueError as error:
            faults[name] = str(error)
    return condition, faults


def _listed(spec: Spec, condition: Condition) -> bool:
    return all(
        len(level) <= (spec.factors[name].choose or (1, 1))[1]
        if isinstance(level, tuple)
        else level in spec.factors[name].levels
        for name, level in condition.items()
    )


def _fit(state: Snapshot, asked: Sequence[Condition]) -> tuple[Situation, Fit]:
    with (
        progress.task("Fitting the model"),
        situation(state.spec, state.history, None, asked) as now,
    ):
        return now, fit(now)

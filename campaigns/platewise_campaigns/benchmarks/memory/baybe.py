"""BayBE's transfer learning: the campaign and its history are two tasks of one process."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from platewise_agent.core.conditions import Condition
from platewise_agent.domain.history import History
from platewise_agent.domain.screen import Screen
from platewise_agent.proposer import Proposal
from platewise_agent.spec import Spec
from platewise_campaigns.benchmarks.methods import as_proposal, baybe_parameters


@dataclass(frozen=True)
class Transferring:
    """Its default recommender and encodings, with a `TaskParameter` in the substrate's place."""

    earlier: Screen
    substrates: Sequence[str]

    def __call__(self, spec: Spec, history: History, offered: Sequence[Condition]) -> Proposal:
        from baybe import Campaign, Settings
        from baybe.parameters import TaskParameter
        from baybe.searchspace import SearchSpace
        from baybe.targets import NumericalTarget

        target, names = self.earlier.target, [n for n in spec.factors if n not in self.substrates]
        task = TaskParameter("task", ("earlier", "now"), active_values=("now",))
        described = [*baybe_parameters({name: spec.factors[name] for name in names}), task]
        space = SearchSpace.from_dataframe(
            pd.DataFrame(offered)[names].assign(task="now"), described
        )
        campaign = Campaign(space, NumericalTarget(target).to_objective())
        wells = pd.DataFrame(self.earlier.conditions).assign(task="earlier")
        wells[target] = self.earlier.yields
        own = [{**x.condition, "task": "now", target: x.value} for x in history.observations]
        campaign.add_measurements(pd.concat([wells, pd.DataFrame(own)], ignore_index=True))
        if history.taken:
            campaign.toggle_discrete_candidates(pd.DataFrame(history.taken)[names], exclude=True)
        with Settings(random_seed=spec.seed + history.next_plate):
            chosen = campaign.recommend(spec.plate.size)[names].to_dict("records")
        return as_proposal(spec, [{**offered[0], **levels} for levels in chosen])

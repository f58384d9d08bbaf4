"""The ways of choosing plates that are compared, each in the form of the loop's proposer."""

from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np

from platewise_agent.core import plugins
from platewise_agent.core.conditions import Condition, condition_key
from platewise_agent.core.errors import PlatewiseError, SpaceExhaustedError, nearest
from platewise_agent.core.extras import missing_extra
from platewise_agent.core.formats import well_names
from platewise_agent.domain.history import History
from platewise_agent.domain.plates import Well
from platewise_agent.proposer import Proposal
from platewise_agent.spec import FactorSpec, Spec

OURS, RANDOM, BAYBE, QUBO_PAPER = "platewise", "random", "baybe", "qubo-paper"


def check_method(name: str) -> None:
    """Refuse a method that is unknown or not installed, before any campaign runs."""
    known = [OURS, RANDOM, BAYBE, QUBO_PAPER, *plugins.names("surrogate")]
    if name not in known:
        raise PlatewiseError(f"there is no method called {name!r}; {nearest(name, known)}")
    if name == BAYBE and find_spec("baybe") is None:
        raise missing_extra("a comparison with BayBE", "baybe")


def replay_options(name: str) -> dict[str, Any]:
    """The arguments that make `replay` use a method."""
    if name == QUBO_PAPER:
        return {"proposer": propose_as_annealer_paper}
    if name == BAYBE:
        return {"proposer": BaybeProposer()}
    return {OURS: {}, RANDOM: {"proposer": propose_at_random}}.get(name, {"surrogate": name})


def propose_at_random(spec: Spec, history: History, offered: Sequence[Condition]) -> Proposal:
    """Any conditions that have not been run, all equally likely."""
    random = np.random.default_rng([spec.seed, history.next_plate])
    rows = random.permutation(_free_rows(history, offered))[: spec.plate.size]
    return as_proposal(spec, [offered[row] for row in rows])


def propose_as_annealer_paper(
    spec: Spec, history: History, offered: Sequence[Condition]
) -> Proposal:
    """A random start, then whatever the ML-based QUBO of Li et al. predicts to be best."""
    from platewise_agent.models.protocol import Cases, Examples
    from platewise_agent.models.qubo.model import Qubo
    from platewise_agent.models.qubo.options import QuboOptions
    from platewise_agent.space import Space

    name, target = next(iter(spec.targets.items()))
    if not (results := [seen for seen in history.observations if seen.target == name]):
        return propose_at_random(spec, history, offered)
    space, free = Space.of(spec), [offered[row] for row in _free_rows(history, offered)]
    known = Cases(space, space.encode([seen.condition for seen in results]))
    examples = Examples(known, target, np.array([seen.value for seen in results]))
    random = np.random.default_rng([spec.seed, history.next_plate])
    qubo = Qubo.fit(examples, QuboOptions(encoding="one-hot", recipe="paper"), random)
    merit = target.sign * qubo.values(Cases(space, space.encode(free))).mean(axis=0)
    return as_proposal(spec, [free[row] for row in np.argsort(-merit)[: spec.plate.size]])


def baybe_parameters(factors: Mapping[str, FactorSpec]) -> list[Any]:
    """The factors in BayBE's default encodings."""
    from baybe import parameters

    described = []
    for name, factor in factors.items():
        smiles = {level: s.smiles for level, s in (factor.substances or {}).items()}
        if factor.numeric:
            described.append(parameters.NumericalDiscreteParameter(name, factor.levels))
        elif smiles and all(smiles.values()) and len(set(smiles.values())) == len(smiles):
            described.append(parameters.SubstanceParameter(name, smiles))
        else:  # BayBE refuses an empty SMILES, and one structure under two names
            described.append(parameters.CategoricalParameter(name, factor.levels))
    return described


class BaybeProposer:
    """BayBE with its default recommender and encodings, on the table's rows."""

    def __init__(self) -> None:
        self._space: Any = None

    def prepare(self, spec: Spec, offered: Sequence[Condition]) -> None:
        """Encode the table, which BayBE does once in a campaign."""
        import botorch  # noqa: F401 (BayBE imports it late, and that is not to be timed)
        import pandas as pd
        from baybe.searchspace import SearchSpace

        described = baybe_parameters(spec.factors)
        self._space = SearchSpace.from_dataframe(pd.DataFrame(offered), described)

    def __call__(self, spec: Spec, history: History, offered: Sequence[Condition]) -> Proposal:
        import pandas as pd
        from baybe import Campaign, Settings
        from baybe.objectives import ParetoObjective
        from baybe.targets import NumericalTarget

        free = len(_free_rows(history, offered))
        if self._space is None:
            self.prepare(spec, offered)
        targets = [NumericalTarget(n, minimize=t.goal == "min") for n, t in spec.targets.items()]
        objective = ParetoObjective(targets) if len(targets) > 1 else targets[0].to_objective()
        campaign = Campaign(self._space, objective)
        if history.observations:
            measured: dict[Any, dict[str, Any]] = {}
            for seen in history.observations:
                row = measured.setdefault(condition_key(seen.condition), dict(seen.condition))
                row[seen.target] = seen.value
            campaign.add_measurements(pd.DataFrame(measured.values()))
        if history.taken:
            campaign.toggle_discrete_candidates(pd.DataFrame(history.taken), exclude=True)
        seed = int(np.random.SeedSequence([spec.seed, history.next_plate]).generate_state(1)[0])
        with Settings(random_seed=seed):
            chosen = campaign.recommend(min(spec.plate.size, free))
        return as_proposal(spec, chosen[list(spec.factors)].to_dict("records"))


def _free_rows(history: History, offered: Sequence[Condition]) -> list[int]:
    taken = set(map(condition_key, history.taken))
    rows = [row for row, condition in enumerate(offered) if condition_key(condition) not in taken]
    if not rows:
        raise SpaceExhaustedError("every condition of the table has been run")
    return rows


def as_proposal(spec: Spec, conditions: Sequence[Condition]) -> Proposal:
    return Proposal(tuple(map(Well, well_names(spec.plate.format), conditions)), spec.seed)

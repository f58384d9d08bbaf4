"""A campaign's QUBO, for annealing hardware."""

import dimod

from platewise_agent.annealer.export import labelled_bqm
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.domain.history import History
from platewise_agent.proposer.acquisition.compose import unscoped
from platewise_agent.proposer.fitting import fit
from platewise_agent.proposer.situation import situation
from platewise_agent.spec import Spec


def campaign_bqm(spec: Spec, history: History, penalty: float | None) -> dimod.BinaryQuadraticModel:
    """The QUBO of the posterior mean, which is the last of the surrogates' draws."""
    with situation(spec, history) as now:
        if not (fitted := fit(now)).models:
            raise PlatewiseError("there are no results to make a QUBO of; ingest some first")
        qubos = unscoped(now, fitted).draws(2, now.rng)
        return labelled_bqm(now.space.factors, now.space.layout, qubos, penalty)

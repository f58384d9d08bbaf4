"""A campaign's memory, read from wherever it lies, for the proposer and for `check`."""

from pathlib import Path

from platewise_agent.domain.precedent import Summary
from platewise_agent.loop.memory.cache import summaries
from platewise_agent.loop.memory.reading import Asker
from platewise_agent.loop.memory.recall import Found, recall
from platewise_agent.loop.state import Snapshot
from platewise_agent.priors.memory.substrates import with_substrates


def remembered(state: Snapshot) -> list[Summary]:
    """A summary of every source as it is now. Only those that have changed are fitted."""
    sources, _ = recall(asker := _asker(state))
    return summaries(sources, asker.spec, state.cache and state.cache / "memory")


def accounted(state: Snapshot) -> list[Found]:
    """What each source holds, and what of it can be used."""
    return recall(_asker(state))[1]


def _asker(state: Snapshot) -> Asker:
    folder = state.folder or Path()
    return Asker(
        with_substrates(state.spec),
        folder,
        state.ledger.key,
        state.lab_simulated,
        state.observations,
    )

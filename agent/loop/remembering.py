"""A campaign's memory, read from wherever it lies, for the proposer and for `check`."""

from pathlib import Path

from agent.loop.state import State
from agent.memory.keeping import summaries
from agent.memory.reading import Asker
from agent.memory.recall import Found, recall
from agent.memory.summary import Summary


def remembered(state: State) -> list[Summary]:
    """A summary of every source as it is now. Only those that have changed are fitted."""
    sources, _ = recall(_asker(state))
    return summaries(sources, state.spec, state.cache and state.cache / "memory")


def accounted(state: State) -> list[Found]:
    """What each source holds, and what of it can be used."""
    return recall(_asker(state))[1]


def _asker(state: State) -> Asker:
    folder = state.folder or Path()
    return Asker(state.spec, folder, state.ledger.key, state.lab_simulated, state.observations)

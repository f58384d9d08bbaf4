"""Memory and substrate scope in the terminal."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from platewise.cli.terminal.output import explain, say

if TYPE_CHECKING:
    from platewise_agent.domain.answer import BestCondition
    from platewise_agent.domain.precedent import Standing
    from platewise_agent.loop.memory.recall import Found

SHOWN = 30


def show_found(memory: Sequence["Found"], levels: Mapping[str, int]) -> None:
    """What each source holds, for a campaign with so many `levels` of each factor."""
    if memory:
        used = [source.wells for source in memory if source.wells]
        say(f"Memory: {sum(used):,} wells, from {len(used)} of {len(memory)} sources", "bold")
    for source in memory[:SHOWN]:
        held = f"{source.wells:,} wells of {source.measure}" if source.wells else "not used"
        say(f"  {source.name}: {held}")
        for ours, theirs in source.factors.items():
            called = f" (its {theirs})" * (theirs != ours)
            tried = f"has tried {source.levels[ours]:,} of our {levels.get(ours, 1):,}"
            explain(f"{ours}{called}: {tried}")
        if source.wells and (lacking := [name for name in levels if name not in source.factors]):
            explain(f"says nothing of {', '.join(lacking)}")
        if source.others:
            explain(f"averaged over its own {', '.join(source.others)}")
        for note in source.notes:
            explain(note)
    _show_more(len(memory))


def show_standings(standings: Sequence["Standing"]) -> None:
    for kind, some in groupby(standings, lambda standing: standing.kind):
        say(kind.capitalize(), "bold")
        for standing in some:
            say(f"   - {standing.text}")
        say()


def show_scope(answers: Sequence["BestCondition"]) -> None:
    if answers:
        each = bool(answers[0].substrate)
        say(
            "Best conditions for each substrate" if each else "General conditions, estimated",
            "bold",
        )
        for rank, answer in enumerate(answers[:SHOWN], start=1):
            say(f"   - {answer.text}" if each else f"{rank:>3}. {answer.text}")
        _show_more(len(answers))
        say()


def _show_more(count: int) -> None:
    if count > SHOWN:
        say(f"   and {count - SHOWN:,} more, which --json lists")

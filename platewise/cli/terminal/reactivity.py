"""What `check` says about substances that may consume each other."""

from typing import TYPE_CHECKING

from platewise.cli.terminal.output import say

if TYPE_CHECKING:
    from platewise_agent.reactivity.screening import Screened

SHOWN = 30

_ACTIONS = {
    "warn": "Nothing is excluded on a prediction.",
    "penalize": "Wells with such a pair are penalized.",
    "forbid": "Wells with such a pair are forbidden.",
}


def show_screened(found: "Screened") -> None:
    say(
        f"  reactivity: of {found.pairs:,} pairs that can share a well, {found.may_react:,} may "
        f"react, {found.compatible:,} are compatible at {found.temperature:g} °C, "
        f"{found.intended:,} are intended, and {found.not_judged:,} could not be judged"
    )
    for clash in found.clashes[:SHOWN]:
        measured = clash.nucleophile_source == clash.electrophile_source == "measured"
        say(
            f"Warning: {clash.nucleophile} may react with {clash.electrophile}: log k = "
            f"{clash.log_k:.1f} ({clash.log_k_low:.1f} to {clash.log_k_high:.1f}), from "
            f"{'measured' if measured else 'predicted'} parameters",
            "yellow",
        )
    if found.may_react > SHOWN:
        say(f"  and {found.may_react - SHOWN:,} more; see them with --matrix CSV or --json")
    if found.may_react:
        say(f"  {_ACTIONS[found.action]} Pairs meant to react go under `intended` in [reactivity].")

"""`platewise check`."""

from platewise.commands import Folder, Json
from platewise.terminal.output import print_json, say


def check(folder: Folder, json: Json = False) -> None:
    """Report every problem in a campaign at once, and the size of its space."""
    from agent.loop import Campaign
    from agent.loop.checking import check

    found = check(Campaign.open(folder).workspace())
    if json:
        return print_json(found)
    about = "" if found.exact else "about "
    say(f"{found.name}: {about}{found.size:,} allowed conditions", "bold")
    for name, count in found.levels.items():
        per = f", one per {found.per[name]}" * (found.per[name] != "well" and count > 1)
        say(f"  {name}: {count:,} level{'s' * (count != 1)}{per}")
    lab = f"the {found.lab} lab" + " (simulated)" * found.simulated
    say(f"  {found.plate_size} wells a plate, in {lab}")
    for limit in found.dosing:
        say(f"  dosing: {limit}")
    for warning in found.warnings:
        say(f"Warning: {warning}", "yellow")
    say("No problems found.")

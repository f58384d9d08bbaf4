"""The engine's messages for a reader who types no commands.

A message gives its remedy as a command or an option. Here that becomes the name of the control
that does the same, and a clause whose remedy has no control is left out.
"""

import re

ACTIONS = {
    "accept": "Accept the results",
    "reject": "Reject the results",
    "approve": "Approve",
    "approve --plates": "Go on with the deck",
    "effort": "Compare the work by hand",
    "cancel": "Cancel the plate",
    "close": "Stop waiting",
    "correct": "Correct the result",
    "retract": "Withdraw",
    "undo": "Undo",
    "ingest": "Add results",
    "propose": "Propose",
    "propose --replace": "Choose it again",
    "propose --from": "Use my plate",
    "rerun": "Run again",
    "recommend": "Recommendation",
    "robustness": "Test its robustness",
    "swap": "Swap this well",
    "worklist": "Bench sheet",
    "answer ready": "Ready: go on",
    "answer dispensed": "It is fully dispensed",
    "answer spoiled": "It is spoiled",
}
"""By command, what its control is called."""

OPTIONS = {
    "plate": "Plate",
    "unit": "0.85 means",
    "nd": "n.d. means",
    "sheet": "Sheet",
    "detector": "Detector",
    "target": "A grid holds",
    "column": "Columns",
    "ignore": "Leave out",
    "as-run": "Dosed as the file says",
    "earlier": "Earlier experiments",
    "replicates": "Repeats",
    "correct": "Replace stored results",
    "overrule": "Overrule",
    "without": "Leave some reagents out",
    "map": "Setup",
    "to-come": "Still to come",
}
"""By option, what its field is called."""

_COMMAND = re.compile(r"`platewise ([^`]*)`")
# A word in quotes is a user's own text, and no option.
_OPTION = re.compile(
    r"(?:(?:give|add) )?(?<![^\s(`])--([a-z][a-z-]*)"
    r"""(?: (?:'[^']*'|"[^"]*"|\S+=\S*\w|\w+(?= or --|$)"""
    r"|(?:[A-Z]+\d*|percent|fraction|zero|failed)\b))?"
)
_CLAUSES = re.compile(r"(; |, or |(?<=[.?]) (?=[A-Z`]))")
_UNKNOWN = "\0"


def for_page(message: str) -> str:
    return "\n".join(map(_line, message.split("\n")))


def _line(text: str) -> str:
    text = _OPTION.sub(_option, _COMMAND.sub(_command, text))
    text = re.sub(r"(“[^”]*”)(,? or (use )?\1)+", r"\1", text)
    text = re.sub(r"(?<= in )\S*[/\\]campaign\.toml", "“Setup”", text)
    if _UNKNOWN not in text:
        return text
    kept, (first, *rest) = "", _CLAUSES.split(text)
    for joint, clause in zip([" ", *rest[::2]], [first, *rest[1::2]], strict=True):
        if _UNKNOWN not in clause:
            ended = not kept or kept.endswith((".", "?"))
            kept += (
                f" {clause[:1].upper()}{clause[1:]}" if ended and joint != " " else joint + clause
            )
        elif clause.endswith(".") and kept and not kept.endswith((".", "?")):
            kept += "."
    return kept.strip()


def _command(found: re.Match[str]) -> str:
    name, *words = found[1].split()
    keys = [f"{name} {word}" for word in words]
    # An option other than the plate's number asks for more than the control does.
    plain = all(word == "--plate" for word in words if word.startswith("--"))
    return next((f"“{ACTIONS[k]}”" for k in (*keys, *[name] * plain) if k in ACTIONS), _UNKNOWN)


def _option(found: re.Match[str]) -> str:
    if found[1] not in OPTIONS:
        return _UNKNOWN
    return "use " * (not found[0].startswith("--")) + f"“{OPTIONS[found[1]]}”"

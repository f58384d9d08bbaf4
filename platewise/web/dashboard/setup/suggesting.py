"""Filling a form with the reagents that public knowledge favours for its reaction."""

from collections.abc import Mapping

from platewise.web.dashboard.setup.filling import rows_sent
from platewise.web.dashboard.setup.notation import PAIRS
from platewise_agent.chemistry.reagents import find_reagent
from platewise_agent.core.errors import PlatewiseError


def with_shortlist(fields: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    """The form with a factor for each role that it lacks, and the evidence for every reagent."""
    from platewise_agent.priors.public.shortlist import shortlist

    rows, filled = rows_sent(fields), dict(fields)
    try:
        typed = {key: text for row in rows["reaction"] for key, text in row.texts.items() if text}
        found = shortlist(typed | {"substrates": PAIRS.read(typed.get("substrates", ""))})
    except (ValueError, PlatewiseError):  # the form's own check shows it, beside its field
        return filled, []
    if found is None:
        return filled, ["There is a shortlist only for Pd C-N and Suzuki couplings."]
    named = {row.texts.get("name") for row in rows["factors"] if not row.gone}
    spare = (row for row in rows["factors"] if row.blank)
    for role, row in zip(
        [role for role in found.reagents if role not in named], spare, strict=False
    ):
        lines = (
            one.name if find_reagent(one.name) else f"{one.name} = {one.smiles}"
            for one in found.reagents[role]
        )
        filled |= {f"{row.id}name": role, f"{row.id}levels": "\n".join(lines)}
        filled[f"{row.id}levels.key"] = "substances"
    each = (f"{one.name} {one.evidence}." for ones in found.reagents.values() for one in ones)
    return filled, [f"From public screens of {found.reaction}:", *each]

"""How far the results support a prediction for a condition that somebody asks about."""

from dataclasses import dataclass

from platewise_agent.core.conditions import Condition, is_close_to_plan
from platewise_agent.core.wording import listed
from platewise_agent.domain.answer import condition_text
from platewise_agent.loop.state import Snapshot

BEYOND = 0.75  # of the measured range: further outside it, the model only repeats its mean
FOLD = 4.0  # times less or more of an amount than was measured, which no range makes near


@dataclass(frozen=True)
class Support:
    """`cautions` are sentences. If the condition is too `far` from the results, give no number."""

    cautions: list[str]
    far: bool


def support(state: Snapshot, condition: Condition) -> Support:
    """For a campaign with at least one result."""
    spec, far, cautions, untried = state.spec, False, [], []
    for rule in spec.rules_against(condition):
        levels = listed([condition_text({name: condition[name]}, spec) for name in rule])
        cautions.append(f"The campaign file forbids {levels}. Do not run this condition.")
    for text in (one.rule for one in spec.require if not one.met_by(condition)):
        cautions.append(f"The campaign file requires {text}. Do not run this condition.")
    for name, factor in spec.factors.items():
        level, run = condition[name], {e.nominal[name] for e in state.trusted}
        asked = condition_text({name: level}, spec)
        if not isinstance(level, int | float):
            tried = {part for one in run for part in factor.parts(one)}
            untried += [part for part in factor.parts(level) if part not in tried]
            continue
        numbers = [one for one in run if isinstance(one, int | float)]
        low, high = min(numbers), max(numbers)
        if low <= level <= high:
            continue
        nearest = min(max(level, low), high)
        amount = low > 0 and not factor.heats_or_times
        folds = amount and not low / FOLD < level < high * FOLD
        wide = abs(level - nearest) > BEYOND * (high - low) and not is_close_to_plan(nearest, level)
        far |= folds or wide
        if low == high:
            only = condition_text({name: low}, spec)
            cautions.append(
                f"Not varied yet: every result is at {only}, so none speaks for {asked}."
            )
        else:
            where = f"{'far' if folds or wide else 'just'} outside what has been measured"
            cautions.append(
                f"The {asked} is {where}, {low:g} to {high:g} {factor.unit}".strip() + "."
            )
    if untried:
        cautions.append(
            f"There is no result with {listed(untried)} yet,"
            " so this rests on likeness to other levels."
        )
    return Support(cautions, far)

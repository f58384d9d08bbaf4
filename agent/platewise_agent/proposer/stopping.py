"""The stopping rule: whether more plates are likely to pay, and what they are expected to gain."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from platewise_agent.core.conditions import condition_key
from platewise_agent.core.wording import counted, listed
from platewise_agent.domain.gauge import WORKED, Shape
from platewise_agent.domain.history import LoneBest
from platewise_agent.domain.outlook import Outlook
from platewise_agent.proposer.fitting import Fit, condition_means
from platewise_agent.proposer.prospects import Prospect
from platewise_agent.proposer.situation import Situation
from platewise_agent.space import distinct, row_keys
from platewise_agent.spec import TargetSpec
from platewise_agent.surrogates import Prediction

WORTH_IT = 0.5  # steps, of which one is 10 points: a smaller gain is not worth two plates
AHEAD = 2  # plates, and no fewer wells than so many plates of 24
MOST_OF_THE_ROOM = 0.75  # a gain beyond this share of what is possible is a hope, and no figure
FEW_RESULTS = 20
SAMPLED = 500  # allowed conditions, to see which levels can still be run
MAY_BE_MET, HUMILITY = 0.02, 1.5  # a chance, with the model's deviations widened by so much
WITHIN_REACH = 1.5  # steps from a threshold, whatever the model says

_STOP = "More plates are unlikely to pay: {}. Stop here, or add new levels."
_GO_ON = "Another plate may pay: {}."


def for_best_well(now: Situation, fitted: Fit, untried: np.ndarray | None) -> Outlook:
    """Given the best `untried` rows, or None if none is left."""
    if untried is None:
        return Outlook(False, "Every allowed condition has been measured or is on a plate.")
    if not fitted.models:
        return Outlook(True, "There are no results yet to judge by.")
    if why := _unconfirmed(now):
        return Outlook(True, _GO_ON.format(why))
    # What is doubted, held or still in the lab may yet be the best.
    awaited = now.pending(now.feasible)
    untried = np.vstack([untried, awaited[now.space.layout.allows(awaited)]])
    measured, keys, prospects = _prospects(fitted)
    if any(_nothing_worked(one) for one in prospects.values()):
        return Outlook(True, "Nothing has worked yet, so the next plate explores widely.")
    limited = {n: one for n, one in prospects.items() if one.training.target.threshold is not None}
    wanted = listed([f"{n} {one.training.target.requirement}" for n, one in limited.items()])
    if not (traded := {n: one for n, one in prospects.items() if one.training.target.optimize}):
        wells = min(int(one.eligible.sum()) for one in prospects.values()) if keys else 0
        if wells > 1:
            return Outlook(False, _STOP.format(f"{counted(wells, 'well')} have {wanted}"))
        if wells:
            return Outlook(True, _GO_ON.format(f"only one well has {wanted}, unconfirmed"))
    if len(measured) < FEW_RESULTS:
        return Outlook(True, "There are too few results to judge by, so keep going.")
    usable, wells = 1 - fitted.chance_of_failure(untried), _wells_ahead(now)
    if not keys and _may_be_met(limited, untried, usable, wells):
        return Outlook(True, _GO_ON.format(f"no condition has {wanted} yet, and one may"))
    gains = {}
    for name, prospect in (traded or prospects).items():
        others = [one.chance_to_meet(untried) for n, one in limited.items() if keys and n != name]
        if prospect.training.target.directed:
            gains[name] = prospect.gain(untried, np.prod([usable, *others], axis=0), wells)
    gain = max(gains.values(), default=0.0)
    room = not keys or any(prospects[name].room >= WORTH_IT for name in gains)
    if gain < WORTH_IT and room and (levels := _never_tried(now)):
        return Outlook(True, _GO_ON.format(f"no well has had {listed(levels, 4)} yet"))
    if gain < WORTH_IT and (lone := _lone_bests(now)):
        advice = f"Little is left to gain, but {lone[0].text}. Repeat or accept it before you stop."
        return Outlook(True, advice, gain=round(gain, 3))
    parts = [] if keys else [f"no condition has {wanted}, and none is likely to"]
    parts += [_said(n, prospects[n], x) for n, x in gains.items() if gain < WORTH_IT or x == gain]
    advice = (_STOP if gain < WORTH_IT else _GO_ON).format("; ".join(parts))
    return Outlook(gain >= WORTH_IT, advice, gain=round(gain, 3))


def confirming(now: Situation, fitted: Fit) -> Situation:
    """The same with a repeat of each lone best, once the results alone do not rule out a stop.

    Whoever imports results and asks for a first plate is after new conditions.
    """
    asked = [repeat.condition for repeat in now.history.repeats]
    lone = [one for one in _lone_bests(now) if one.condition not in asked]
    if not lone or not now.history.plates_used:
        return now
    (measured, _, prospects), wells = _prospects(fitted.steering()), _wells_ahead(now)
    if len(measured) < FEW_RESULTS or any(map(_nothing_worked, prospects.values())):
        return now
    share = len(now.feasible.sample(wells, np.random.default_rng(now.seed))) / wells
    due = {
        condition_key(one.condition): one.repeat
        for one in lone
        if one.repeat and prospects[one.target].gain_given(0.0, wells, share) < WORTH_IT
    }
    repeats = [*now.history.repeats, *due.values()]
    return replace(now, history=replace(now.history, repeats=repeats))


def best_within(target: TargetSpec, prediction: Prediction) -> np.ndarray:
    """The best value in each 90% interval."""
    if target.window:
        return np.clip(sum(target.limits) / 2, prediction.low, prediction.high)
    return prediction.high if target.sign > 0 else prediction.low


def _wells_ahead(now: Situation) -> int:
    return AHEAD * max(now.spec.plate.size, 24)


def _lone_bests(now: Situation) -> list[LoneBest]:
    """Those that may be run again. A scope stops by its own rule."""
    lone = () if now.spec.substrates else now.history.lone_bests
    return [one for one in lone if len(now.runnable.keep(now.space.encode([one.condition])))]


def _prospects(fitted: Fit) -> tuple[np.ndarray, set[bytes], dict[str, Prospect]]:
    """The measured rows, the keys of those that meet every threshold, and the prospects."""
    measured = distinct(np.vstack([one.rows for one in fitted.trainings.values()]))
    keys = set(row_keys(measured[_meeting(fitted, measured)]))
    prospects = {}
    for name, training in fitted.trainings.items():
        eligible = np.array([key in keys for key in row_keys(training.rows)])
        prospects[name] = Prospect(training, fitted.models[name], eligible | ~eligible.any())
    return measured, keys, prospects


def _unconfirmed(now: Situation) -> str:
    """A surprising reading is no basis for stopping, as long as it can be repeated."""
    doubted = [seen for seen in now.history.observations if seen.unconfirmed]
    rows = now.space.as_planned(now.space.encode([seen.condition for seen in doubted]))
    leading = [seen for seen, ok in zip(doubted, now.space.layout.allows(rows), strict=True) if ok]
    if not leading:
        return ""
    seen = min(leading, key=lambda seen: seen.target != now.spec.leading)
    value = now.spec.targets[seen.target].text(seen.value)
    return f"the well with {seen.target} {value} is unconfirmed, so repeat or accept it first"


def _never_tried(now: Situation) -> list[str]:
    """Reagents that a prior or a rule has kept off the plates, though one had room for them all.

    Only their likeness to others speaks against them, which is no basis for stopping.
    """
    spec, history = now.spec, now.history
    run = [*history.dosed, *(seen.condition for seen in history.observations)]
    allowed = now.space.decode(now.feasible.sample(SAMPLED, np.random.default_rng(0)))
    found = []
    for name, factor in spec.factors.items():
        if not factor.numeric and len(factor.names) <= spec.plate.size:
            had, left = (
                {x for c in some for x in factor.parts(c[name])} for some in (run, allowed)
            )
            found += [f"{name} {level}" for level in factor.names if level in left - had]
    return found


def _meeting(fitted: Fit, rows: np.ndarray) -> np.ndarray:
    """Which of the measured rows meet every threshold, by their mean results."""
    met = np.ones(len(rows), dtype=bool)
    for training in fitted.trainings.values():
        if training.target.threshold is not None:
            means, (low, high) = condition_means(training, rows), training.target.limits
            met &= (low <= means) & (means <= high)
    return met


def _nothing_worked(prospect: Prospect) -> bool:
    gauge, values = prospect.gauge, prospect.training.values
    if gauge.product and gauge.target.bounds:
        return bool(values.max() < WORKED * gauge.span)
    worst = gauge.target.sign > 0 or values[0] != gauge.low
    return gauge.target.optimize and not gauge.target.bounds and worst and not np.ptp(values)


def _may_be_met(
    limited: Mapping[str, Prospect], untried: np.ndarray, usable: np.ndarray, wells: int
) -> bool:
    def near(one: Prospect) -> bool:
        target, steps = one.training.target, one.gauge.steps
        return target.window or steps(target.nearest_met(one.best)) - steps(one.best) < WITHIN_REACH

    each = [one.chance_to_meet(untried, HUMILITY) for one in limited.values()]
    chances = np.sort(np.prod([usable, *each], axis=0))[-wells:]
    return bool(chances.sum() > MAY_BE_MET) or all(map(near, limited.values()))


def _said(name: str, prospect: Prospect, gain: float) -> str:
    target, best = prospect.training.target, prospect.best
    # A better result that misses a threshold is listed beside this one.
    missing = prospect.training.values[~prospect.eligible]
    name += " within the thresholds" * bool((target.sign * (missing - best) > 0).any())
    if prospect.limit is not None:
        sign = "<" if target.sign < 0 else ">"
        return f"the best {name} so far is {sign}{target.text(best)}, and no better can be measured"
    change = float(f"{abs(prospect.after(gain) - best):.2g}")
    amount = f"{round(change, 1 if prospect.gauge.shape is Shape.SHARE else 4):g} points"
    amount = amount if target.percent else target.text(change)
    verb = "raise" if target.sign > 0 else "lower"
    expected = f"two more plates are expected to {verb} it by about {amount}"
    if gain >= WORTH_IT and gain > MOST_OF_THE_ROOM * prospect.room:
        expected = f"two more plates may {verb} it further"
    return f"the best {name} so far is {target.text(best)}, and {expected}"

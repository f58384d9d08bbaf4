"""Moving the usual slots out of the way of a deck's trash and modules."""

from collections.abc import Collection, Mapping, Sequence
from typing import TypeVar

Holder = TypeVar("Holder")


def rearranged(
    slots: Mapping[Holder, Sequence[str]],
    free: Sequence[str],
    movable: Collection[Holder],
    whole: Collection[Holder],
) -> dict[Holder, tuple[str, ...]]:
    """Each holder's slots, with those of the `movable` ones among the `free` if that can be done.

    A displaced slot goes to a spare one. Failing that, a holder that must stay `whole`, or that
    has no other, takes the last slot of the holder that has most. Any other does without.
    """
    spare = [slot for slot in free if all(slot not in own for own in slots.values())]
    kept = {
        holder: [slot for slot in own if slot in free or holder not in movable]
        for holder, own in slots.items()
    }
    donors = [holder for holder in slots if holder in movable and holder not in whole]
    for holder in sorted(slots, key=lambda holder: (holder not in whole, bool(kept[holder]))):
        for displaced in [slot for slot in slots[holder] if slot not in kept[holder]]:
            richest = max((kept[donor] for donor in reversed(donors)), key=len, default=[])
            if spare:
                kept[holder].append(spare.pop(0))
            elif holder in whole or not kept[holder]:
                kept[holder].append(richest.pop() if len(richest) > 1 else displaced)
    return {holder: tuple(own) for holder, own in kept.items()}

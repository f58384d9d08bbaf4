"""What a fitted model has learnt, in a form that is saved without pickle."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class State:
    """`arrays` go to a safetensors file, and `notes` to JSON.

    A surrogate whose models have a method `state()` takes its result back as the keyword `state`,
    with the same results, and skips the learning. Any other surrogate is fitted again.
    """

    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
    notes: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def joined(cls, parts: Mapping[str, "State"]) -> "State":
        """The state of a model made of several."""
        arrays = {f"{n}/{key}": a for n, part in parts.items() for key, a in part.arrays.items()}
        return cls(arrays, {name: dict(part.notes) for name, part in parts.items()})

    def part(self, name: str) -> "State":
        """One of the states that were joined."""
        start = f"{name}/"
        arrays = {key[len(start) :]: a for key, a in self.arrays.items() if key.startswith(start)}
        return State(arrays, self.notes[name])

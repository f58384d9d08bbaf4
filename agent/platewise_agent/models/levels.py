"""A factor's levels from text, where one never seen in training is kept and flagged."""

import numpy as np

from platewise_agent.chemistry.names import structure_of
from platewise_agent.chemistry.reagents import means_nothing
from platewise_agent.core.conditions import SET_JOINER, level_text
from platewise_agent.intake import LevelReader
from platewise_agent.intake.drafting.columns import NOTHING, is_absent
from platewise_agent.models.schema import UNKNOWN, Input, NewLevel
from platewise_agent.spec import FactorSpec

CONTINUOUS = 12
"""With more numbers than this, one between them is not flagged."""


def members_of(text: str) -> list[str]:
    """The names in `LiCl + water`."""
    return sorted({name.strip() for name in text.split(SET_JOINER) if not means_nothing(name)})


def structure_named(text: str) -> str | None:
    """The canonical SMILES of a built-in reagent, or of a text that can only be a SMILES."""
    return "" if is_absent(text) else structure_of(text)


class Levels:
    """Numbers one input's levels. Those it has not seen are added to `new`."""

    def __init__(self, known: Input) -> None:
        self.known = known
        self.new: list[NewLevel] = []
        self._by_level = {level: index for index, level in enumerate(known.levels)}
        self._by_smiles = {smiles: index for index, smiles in enumerate(known.smiles)}
        self._numbers = np.array([level for level in known.levels if not isinstance(level, str)])
        names = tuple(map(level_text, known.levels))
        self._reader = LevelReader(known.name, FactorSpec.model_construct(labels=names))

    def of_number(self, number: float | None) -> int:
        if number is not None and self.known.binned and self._within(number):
            return int(np.abs(self._numbers - number).argmin())
        return self._of_level(UNKNOWN if number is None else number)

    def of_smiles(self, smiles: str) -> int:
        """`smiles` is canonical."""
        if smiles not in self._by_smiles:
            self._by_smiles[smiles] = self._add(smiles or NOTHING, smiles)
        return self._by_smiles[smiles]

    def of_name(self, text: str) -> int:
        text = " ".join(text.split()) or NOTHING
        found = self._reader.matches(text)
        if len(found) > 1:
            raise ValueError(f"{text!r} could be {' or '.join(found)}; write the name exactly")
        if found:
            return self._by_level[found[0]]
        if self.known.kind == "substances" and (smiles := structure_named(text)) is not None:
            if smiles not in self._by_smiles:
                self._by_smiles[smiles] = self._add(text, smiles)
            return self._by_smiles[smiles]
        return self._of_level(text)

    def of_names(self, text: str) -> tuple[int, ...]:
        """The level in a cell, or the members of its set in falling order."""
        names = members_of(text) if self.known.choose else [text]
        return tuple(sorted({self.of_name(name) for name in names}, reverse=True))

    def flag(self, index: int) -> str:
        """What to say of a level that training did not have; for any other, nothing."""
        if index < len(self.known.levels):
            return ""
        level = self.new[index - len(self.known.levels)][0]
        if not isinstance(level, str) and len(self._numbers) > CONTINUOUS and self._within(level):
            return ""
        return f"{self.known.name}: {level_text(level)}"

    def _within(self, number: float) -> bool:
        return bool(self._numbers[0] <= number <= self._numbers[-1])

    def _of_level(self, level: str | float) -> int:
        if level not in self._by_level:
            self._by_level[level] = self._add(level, None)
        return self._by_level[level]

    def _add(self, level: str | float, smiles: str | None) -> int:
        self.new.append((level, smiles))
        return len(self.known.levels) + len(self.new) - 1

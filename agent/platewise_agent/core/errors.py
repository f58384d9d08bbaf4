"""The errors that a user can mend, all under one root."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from platewise_agent.core.questions import Question
from platewise_agent.core.wording import first_few

FAULTS_SHOWN = 100


class PlatewiseError(Exception):
    """A problem outside the program. The message names the file, the place and the remedy."""


class InputError(PlatewiseError):
    """Everything that is wrong with one input, reported together."""

    def __init__(self, source: str, faults: Sequence[str]) -> None:
        super().__init__(source, faults)
        self.source = source
        self.faults = tuple(faults)

    @property
    def questions(self) -> list[Question]:
        """The faults that an option settles, one for each set of answers."""
        asked = [fault for fault in self.faults if isinstance(fault, Question)]
        return list({question.answers: question for question in reversed(asked)}.values())[::-1]

    def __str__(self) -> str:
        if len(self.faults) == 1:
            return f"{self.source}: {self.faults[0]}"
        lines = [f"  - {fault}" for fault in self.faults[:FAULTS_SHOWN]]
        if len(self.faults) > FAULTS_SHOWN:
            lines.append(f"  and {len(self.faults) - FAULTS_SHOWN} more")
        return "\n".join([f"{self.source} has {len(self.faults)} problems:", *lines])


class SpaceExhaustedError(PlatewiseError):
    """Every allowed condition has been measured or is on a plate."""


def nearest(word: str, known: Iterable[str]) -> str:
    """The remedy for a misspelt name: the closest known one, or else the choices."""
    names = {name.casefold(): name for name in known}
    if close := get_close_matches(word.casefold()[:200], names, n=1, cutoff=0.5):
        return f"did you mean {names[close[0]]!r}?"
    return f"choose from {first_few([*names.values()], 20)}"

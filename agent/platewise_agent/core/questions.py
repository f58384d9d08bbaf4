"""Faults that a user settles by choosing, as data for a page and as text for a terminal."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self


class Answer(NamedTuple):
    """`label` is for a person. `option` and `value` are the command's: `--unit percent`."""

    label: str
    option: str
    value: str = ""


def as_options(answers: Sequence[Answer]) -> str:
    words = (f"--{option} {_quoted(value)}".strip() for _, option, value in answers)
    return f"give {' or '.join(words)}"


def _quoted(value: str) -> str:
    if not value.isprintable():  # a terminal would obey it
        return repr(value[:200])
    return value if not value or value.replace("_", "").isalnum() else f'"{value[:200]}"'


class Question(str):
    """Reads as any other fault does: the `doubt`, and then the `answers` as a command's options."""

    doubt: str
    answers: tuple[Answer, ...]

    def __new__(cls, doubt: str, answers: Sequence[Answer]) -> Self:
        question = super().__new__(cls, f"{doubt}; {as_options(answers)}")
        question.doubt, question.answers = doubt, tuple(answers)
        return question

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.doubt, self.answers

    def worded(self, remedy: Callable[[Sequence[Answer]], str]) -> str:
        """The same for a reader that has no command line."""
        return f"{self.doubt}; {remedy(self.answers)}"


def placed(place: str, fault: str) -> str:
    """A fault with its place before it. A question stays one."""
    if isinstance(fault, Question):
        return Question(f"{place}: {fault.doubt}", fault.answers)
    return f"{place}: {fault}"

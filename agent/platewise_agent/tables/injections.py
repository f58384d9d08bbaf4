"""A peak table: what a chromatograph's software reports of each injection."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple, Protocol

MAX_INJECTIONS = 5_000
MAX_PEAKS = 300


class Spectrum(NamedTuple):
    """`ions` are pairs of m/z and a share of the spectrum's whole intensity, strongest first.

    `polarity` is 1, -1, or 0 if it is not stated. `intensity` is that of the strongest ion.
    """

    polarity: int
    intensity: float
    ions: tuple[tuple[float, float], ...]


class Peak(NamedTuple):
    """`time` and `width`, which is at the base, are in minutes. `label` is the report's name.

    `text` is the area as a table's cell has it.
    """

    time: float | None
    area: float
    label: str = ""
    width: float | None = None
    spectra: tuple[Spectrum, ...] = ()
    text: str = ""


@dataclass(frozen=True)
class Injection:
    """`signals` holds the peaks of each detector, and `place` is where the file has them.

    `number` counts the injections of one sample, where the file does.
    A `targeted` report lists only the compounds that it looked for, and so has no area %.
    """

    place: str
    signals: Mapping[str, Sequence[Peak]] = field(repr=False)
    sample: str = ""
    position: str = ""
    data_file: str = ""
    number: str = ""
    acquired: datetime | None = None
    kind: Literal["sample", "blank", "standard"] = "sample"
    targeted: bool = False


class InstrumentReport(NamedTuple):
    """The injections in the order in which they were run. `format` names it in messages."""

    format: str
    injections: tuple[Injection, ...]

    @property
    def detectors(self) -> list[str]:
        """The detectors that have a peak."""
        signals = (signal for one in self.injections for signal in one.signals.items())
        return list(dict.fromkeys(name for name, peaks in signals if peaks))


class Instrument(Protocol):
    """A reader of one format, in the entry point group `platewise.instruments`."""

    FORMAT: str
    RAW: tuple[str, ...]
    """How the names of the same software's raw data end."""
    EXPORT: str
    """What to export from that software."""

    def recognises(self, start: str) -> bool:
        """Whether a text that starts so is of this format."""

    def read(self, text: str) -> Iterable[Injection]:
        """Lines end in `\\n`. Raises `Unreadable`, with the line, if it is cut off or garbled."""

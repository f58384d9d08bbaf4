"""Which substances of a campaign may consume each other."""

from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from platewise_agent.reactivity.contents import Content, contents_of, intended, sharing
from platewise_agent.reactivity.domain import lacks_group
from platewise_agent.reactivity.estimates import Estimates, estimate
from platewise_agent.reactivity.rates import MEASURED_AT, THRESHOLD, all_pairs, rates, threshold_for
from platewise_agent.reactivity.shipped import shipped_model
from platewise_agent.reactivity.sites import ROLES
from platewise_agent.reactivity.species import species
from platewise_agent.spec import Spec
from platewise_agent.spec.temperatures import stated_temperatures

if TYPE_CHECKING:
    import pandas as pd

MOST_LISTED = 10_000
_ROWS_AT_ONCE = 128


class Compatible(IntEnum):
    NEVER_MEET = 0
    INTENDED = 1
    NOT_JUDGED = 2
    COMPATIBLE = 3
    MAY_REACT = 4

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


@dataclass(frozen=True)
class Clash:
    """A pair that may react. Each source says whether parameters were measured or predicted."""

    nucleophile: str
    electrophile: str
    log_k: float
    log_k_low: float
    log_k_high: float
    nucleophile_source: str
    electrophile_source: str


@dataclass(frozen=True)
class Screened:
    """Counts of the pairs that can share a well, and the fastest of those that may react.

    Pairs are `compatible` up to the campaign's highest `temperature`, in °C.
    """

    action: str
    threshold: float
    pairs: int
    intended: int
    not_judged: int
    compatible: int
    may_react: int
    clashes: list[Clash]
    temperature: float


@dataclass(frozen=True, eq=False)
class Compatibility:
    """Matrices of shape (contents, contents). `outcomes` is symmetric.

    `high` is the top of the interval with the row as the nucleophile, and -inf out of domain.
    """

    contents: list[Content]
    outcomes: np.ndarray
    high: np.ndarray
    roles: tuple[Estimates, Estimates]
    action: str
    threshold: float
    temperature: float

    @classmethod
    def of(cls, spec: Spec) -> "Compatibility":
        contents, options = contents_of(spec), spec.reactivity
        threshold = options.threshold if options else THRESHOLD
        n, e, high = _both_ways(tuple(one.smiles or "" for one in contents))
        judged = np.outer(n.in_domain, e.in_domain)
        # To clear a pair, the other way round must be judged too, or be out of the question.
        settled = judged | (n.doubts == lacks_group(ROLES[0]))[:, None]
        settled |= e.doubts == lacks_group(ROLES[1])
        outcomes = np.full(judged.shape, Compatible.NOT_JUDGED, dtype=np.int8)
        # A pair that only heat may bring over the threshold is neither cleared nor accused.
        fastest, hottest = np.maximum(high, high.T), max([MEASURED_AT, *stated_temperatures(spec)])
        slow = fastest < threshold_for(threshold, hottest)
        outcomes[(judged | judged.T) & settled & settled.T & slow] = Compatible.COMPATIBLE
        outcomes[fastest >= threshold] = Compatible.MAY_REACT
        outcomes[intended(spec, contents)] = Compatible.INTENDED
        outcomes[~sharing(spec, contents)] = Compatible.NEVER_MEET
        action = options.action if options else "warn"
        return cls(contents, outcomes, high, (n, e), action, threshold, hottest)

    def summary(self) -> Screened:
        counts = [int((self.outcomes == outcome).sum()) // 2 for outcome in [*Compatible][1:]]
        rows, columns = np.nonzero(np.triu(self.outcomes == Compatible.MAY_REACT))
        faster = self.high[rows, columns] >= self.high[columns, rows]
        rows, columns = np.where(faster, rows, columns), np.where(faster, columns, rows)
        order = np.argsort(-self.high[rows, columns], kind="stable")[:MOST_LISTED]
        (n, e), rows, columns = self.roles, rows[order], columns[order]
        found = rates(n.parameters[rows], e.parameters[columns])
        numbers = np.column_stack([found.log_k, found.low, found.high]).round(2).tolist()
        names = [*map(str, self.contents)]
        clashes = [
            Clash(names[i], names[j], log_k, low, high, n.sources[i], e.sources[j])
            for i, j, (log_k, low, high) in zip(rows, columns, numbers, strict=True)
        ]
        meant, unjudged, compatible, reacting = counts
        pairs = sum(counts), meant, unjudged, compatible, reacting
        return Screened(self.action, self.threshold, *pairs, clashes, self.temperature)

    def to_frame(self) -> "pd.DataFrame":
        """A row and a column for each substance. Two that never meet have an empty cell."""
        import pandas as pd

        words = np.array([str(outcome) if outcome else "" for outcome in Compatible], dtype=object)
        names = [*map(str, self.contents)]
        frame = pd.DataFrame(words[self.outcomes], columns=names)
        frame.insert(0, "substance", names, allow_duplicates=True)
        return frame


@lru_cache(maxsize=1)  # proposing builds the space more than once
def _both_ways(smiles: tuple[str, ...]) -> tuple[Estimates, Estimates, np.ndarray]:
    n, e = (estimate(shipped_model(), [*map(species, smiles)], role) for role in ROLES)
    high = np.full((len(smiles), len(smiles)), -np.inf, dtype=np.float32)
    rows, columns = np.flatnonzero(n.in_domain), np.flatnonzero(e.in_domain)
    for start in range(0, len(rows) * bool(len(columns)), _ROWS_AT_ONCE):
        part = rows[start : start + _ROWS_AT_ONCE]
        high[np.ix_(part, columns)] = all_pairs(n.parameters[part], e.parameters[columns]).high
    return n, e, high

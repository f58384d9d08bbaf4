"""From runs to hits, regret and coverage, with 95% intervals over seeds."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from platewise_campaigns.benchmarks.report import Figures, Mean, mean_of_groups
from platewise_campaigns.benchmarks.runs import ReplayRun
from platewise_campaigns.scores import Yardstick

ALL = "Mean"
SETTLED_PLATE = 3
_PLATE_COLUMNS = 6


def checkpoints(wells: int, plate_size: int) -> list[int]:
    """The whole plates nearest to a half, three quarters and all of the wells."""
    return [max(1, math.floor(share * wells / plate_size + 0.5)) for share in (0.5, 0.75, 1)]


@dataclass(frozen=True)
class SweepSummary:
    """The runs of one plate size, scored after each of `plates`."""

    runs: Sequence[ReplayRun]
    yardsticks: Mapping[str, Yardstick]
    plates: Sequence[int]

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(run.job.method for run in self.runs))

    @property
    def rows(self) -> list[str]:
        return [*self.yardsticks, *[ALL] * (len(self.yardsticks) > 1)]

    def score(self, run: ReplayRun, measure: str, plates: Sequence[int] = ()) -> float:
        """A run's `hits` or `regret`, averaged over the checkpoints."""
        scores = (
            self.yardsticks[run.job.table].score(run.through(n)) for n in plates or self.plates
        )
        return fmean(getattr(score, measure) for score in scores)

    def mean(self, table: str, method: str, value: Callable[[ReplayRun], float]) -> Mean:
        """Over seeds and, for `ALL`, then over tables; a method that lacks a table has none."""
        tables = list(self.yardsticks) if table == ALL else [table]
        groups = [
            [value(run) for run in self.runs if (run.job.table, run.job.method) == (name, method)]
            for name in tables
        ]
        return mean_of_groups(groups if all(groups) else [])

    def mean_score(self, table: str, method: str, measure: str, plates: Sequence[int] = ()) -> Mean:
        return self.mean(table, method, lambda run: self.score(run, measure, plates))

    def coverage(self, table: str, method: str, plates: slice) -> Mean:
        """The percentage of results inside their 90% interval, on some plates (counted from 0)."""

        def share(run: ReplayRun) -> float:
            scored = sum(run.scored[plates])
            return 100 * sum(run.inside[plates]) / scored if scored else math.nan

        return self.mean(table, method, share)

    def figures(self) -> Iterator[Figures]:
        size = self.runs[0].job.plate_size
        wells = ", ".join(str(n * size) for n in self.plates)
        for measure, digits in (("hits", 3), ("regret", 1)):
            rows = [
                [table, *(self.mean_score(table, m, measure).text(digits) for m in self.methods)]
                for table in self.rows
            ]
            if measure == "hits" and len(self.methods) > 1:
                rows.append(
                    [f"{self.methods[0]}'s, as a multiple", *map(self._ratio, self.methods)]
                )
            title = f"{measure.title()} with plates of {size}, averaged over {wells} wells"
            yield Figures(title, ["Table", *self.methods], rows)
        last = self.plates[-1:]
        rows = [
            [table, *(self.mean_score(table, m, "hits", last).text(3) for m in self.methods)]
            for table in self.rows
        ]
        yield Figures(f"Hits after {last[0] * size} wells", ["Table", *self.methods], rows)
        yield from self._coverage_figures(size)

    def _ratio(self, method: str) -> str:
        """With an interval by the delta method, which takes the methods' runs as independent."""
        ours, theirs = (
            self.mean_score(self.rows[-1], m, "hits") for m in (self.methods[0], method)
        )
        if method == self.methods[0] or not (theirs.value > 0 and ours.value > 0):
            return "-"
        ratio = ours.value / theirs.value
        relative = math.hypot(ours.margin / ours.value, theirs.margin / theirs.value)
        return Mean(ratio, ratio * relative, ours.count).text(2)

    def _coverage_figures(self, size: int) -> Iterator[Figures]:
        last = self.plates[-1]
        spans = {f"Plate {n}": slice(n - 1, n) for n in range(2, min(last, _PLATE_COLUMNS) + 1)}
        spans[f"From plate {SETTLED_PLATE} on"] = slice(SETTLED_PLATE - 1, last)
        for method in self.methods:
            own = [run for run in self.runs if run.job.method == method]
            if any(any(run.scored) for run in own):
                rows = [
                    [table, *(self.coverage(table, method, s).text(1) for s in spans.values())]
                    for table in self.rows
                ]
                seconds = median(taken for run in own for taken in run.seconds[1:])
                title = (
                    f"Results inside {method}'s 90% intervals, in percent, with plates of {size} "
                    f"(median CPU time to refit and propose: {seconds:.2f} s)"
                )
                yield Figures(title, ["Table", *spans], rows)

    def data(self) -> dict[str, dict[str, dict[str, object]]]:
        """The unrounded figures, by method and table."""
        return {
            method: {
                table: {
                    "hits": self.mean_score(table, method, "hits"),
                    "regret": self.mean_score(table, method, "regret"),
                    "hits_by_checkpoint": [
                        self.mean_score(table, method, "hits", [n]) for n in self.plates
                    ],
                    "coverage": self.coverage(table, method, slice(SETTLED_PLATE - 1, None)),
                }
                for table in self.rows
            }
            for method in self.methods
        }

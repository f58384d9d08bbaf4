"""The report: one HTML file that needs nothing else, and its figures."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from platewise.views import charts, effect_charts, peaks, render
from platewise.views.contours import contour_plots
from platewise.views.methods import methods
from platewise.views.plate_map import plate_map
from platewise.views.screen_grid import screen_grid
from platewise.views.svg import Figure
from platewise.views.trust import Trust, trust
from platewise.views.wells import shades_of
from platewise.views.words import Measure, measures_of
from platewise_agent.analysis import checks
from platewise_agent.analysis.effects import FactorEffect, Pair
from platewise_agent.analysis.findings import Findings, TargetFindings, find
from platewise_agent.analysis.unknowns import recurring_unknowns
from platewise_agent.core import progress
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.loop import Campaign
from platewise_agent.loop.development.study import fitted_studies
from platewise_agent.loop.ranking import front, ranked
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.status import summary
from platewise_agent.spec.cost import COST
from platewise_agent.tables import check_output, write_output

FILE_NAME = "report.html"
MOST_WELLS_DRAWN = 20_000


@dataclass(frozen=True)
class TargetView:
    """The report's figures for one target. Each is missing while it would have nothing to show."""

    measure: Measure
    found: TargetFindings
    progress: Figure | None
    plates: Sequence[Figure]
    factors: Figure | None
    levels: Sequence[tuple[FactorEffect, Figure]]
    pairs: Sequence[tuple[Pair, Figure]]
    trust: Trust


class Report:
    """A campaign as it is now. Making one changes nothing, and takes no lock."""

    def __init__(self, campaign: Campaign) -> None:
        self.state = state = campaign.state()
        self.findings: Findings = find(state, campaign.lab.offered())
        self.outlook = campaign.stored_outlook() or self.findings.outlook
        self.measures = measures_of(state, campaign.lab.simulated)
        self.drawn = _drawn(state)
        self.targets = [self._target(m) for m in progress.track(self.measures.values(), "Drawing")]
        analysed, leading = peaks.drawn(state), self.measures[state.spec.leading]
        self.pies = [peaks.pies(state, number, leading) for number in analysed]
        self.unknowns = recurring_unknowns(state)
        found = self.findings.recommendation
        self.grid = screen_grid(state, leading, found.recommended.condition) if found else None
        self.studies = [
            (
                one.study,
                [x for m in self.measures.values() for x in contour_plots(state.spec, m, one)],
            )
            for one in fitted_studies(state)
        ]
        self.log = campaign.log()
        self.front = front(state)
        self.front_charts = self._front_charts() if self.front else []

    def html(self, home: str = "") -> str:
        """On the dashboard, the page leads back to its campaign's `home`."""
        state = self.state
        return render.page(
            "report.html",
            state,
            self.measures,
            report=self,
            home=home,
            plates=[summary(state, plate) for plate in state.ledger.plates.values()],
            controls=checks.controls(state),
            methods=methods(state, self.findings, self.log),
            made=datetime.now(),
        )

    def figures(self) -> dict[str, Figure]:
        """By names that are safe for files, also where case does not count."""
        found: dict[str, Figure] = {}
        for figure in filter(None, self._figures()):
            name = re.sub(r"[^a-z0-9]+", "-", figure.name.lower()).strip("-")[:100]
            found[f"{name}-{len(found)}" if name in found else name] = figure
        return found

    def write(self, out: Path, force: bool = False) -> None:
        write_output(out, self.html().encode(errors="replace"), force)

    def write_figures(self, folder: Path, force: bool = False) -> list[Path]:
        files = {folder / f"{name}.svg": figure for name, figure in self.figures().items()}
        for file, figure in files.items():
            write_output(file, figure.svg.encode(), force)
        return list(files)

    def _figures(self) -> Iterator[Figure | None]:
        for view in self.targets:
            yield from (view.progress, *view.plates, view.factors, view.trust.chart)
            yield from (figure for _, figure in (*view.levels, *view.pairs))
        yield from (*self.front_charts, *self.pies, self.grid)
        yield from (figure for _, plots in self.studies for figure in plots)

    def _target(self, measure: Measure) -> TargetView:
        state, spec = self.state, self.state.spec
        found = self.findings.targets.get(measure.name) or TargetFindings((), (), (), ())
        suspects = {odd.experiment.well.row for odd in found.odd_wells}
        effects, shades = found.effects, shades_of(state, measure)
        return TargetView(
            measure=measure,
            found=found,
            progress=charts.progress_chart(state, measure),
            plates=[plate_map(state, number, measure, suspects) for number in self.drawn],
            factors=effect_charts.factors_chart(spec, measure, effects) if effects else None,
            levels=[(e, effect_charts.levels_chart(spec, measure, e, effects)) for e in effects],
            pairs=[(p, effect_charts.pair_chart(spec, measure, p, shades)) for p in found.pairs],
            trust=trust(state, measure),
        )

    def _front_charts(self) -> list[Figure]:
        """The leading target against each other goal. Cost is computed, so never simulated."""
        spec, every = self.state.spec, ranked(self.state)
        cost = [Measure(COST, spec.cost.goal, False)] if spec.cost else []
        first, *others = [*(m for m in self.measures.values() if m.name in spec.goals), *cost]
        return [charts.front_chart(self.state, other, first, every, self.front) for other in others]


def _drawn(state: Snapshot) -> list[int]:
    """The plates that get a heat map: the latest, if all would choke a browser."""
    numbers, room = [], MOST_WELLS_DRAWN // len(state.spec.targets)
    for number, wells in reversed(state.on_plate.items()):
        if (room := room - len(wells)) < 0:
            break
        numbers.append(number)
    return numbers[::-1]


def destination(campaign: Campaign, out: Path | str | None, force: bool = False) -> Path:
    """Checked before the work, and so that a slip of the keys cannot replace a campaign's data."""
    file = (campaign.folder or Path()) / FILE_NAME if out is None else Path(out).expanduser()
    file = file / FILE_NAME if file.is_dir() else file
    if file.suffix.lower() not in (".html", ".htm"):
        remedy = "end its name in .html, and for a PDF print it from a browser"
        raise PlatewiseError(f"{file}: the report is a web page; {remedy}")
    check_output(file, force)
    return file


def write_report(campaign: Campaign, out: Path | str | None = None, force: bool = False) -> Path:
    file = destination(campaign, out, force)
    Report(campaign).write(file, force)
    return file

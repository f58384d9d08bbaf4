"""What a set of hard-lab campaigns adds up to."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

from platewise_campaigns.benchmarks.hard_labs.playing import POINTS
from platewise_campaigns.benchmarks.report import Figures, Mean, mean_of, mean_of_groups

Run = Sequence[Mapping[str, Any]]
"""What `play` found after each plate."""

AHEAD, PROMPT, EIGHT = 2, 3, 8  # plates

TABLES = {
    "What is found, averaged over the plates after the first": (
        "hits",
        "regret",
        "regret of the condition named best",
        "last regret",
    ),
    "Advice to stop": (
        "first stops that were wrong",
        "stopped within 3 plates of no gain",
        "stopped within 8 plates",
        "gain stated at a stop",
        "gain made after it",
    ),
    "Doubts and intervals": (
        "healthy plates held",
        "healthy wells doubted",
        "dead wells named",
        "inside 90% intervals",
        "wells in the failing region from plate 3",
    ),
}


def scores(labs: Sequence[Sequence[Run]]) -> dict[str, Any]:
    """By column of the `TABLES`: a mean over the labs, or a count out of a total."""
    runs = [run for lab in labs for run in lab]
    plates = [plate for run in runs for plate in run]

    def averaged(key: str, first: int = 1) -> Mean:
        return mean_of_groups(
            [fmean(p[key] for p in run[first:] or run) for run in lab] for lab in labs
        )

    def share(
        part: str, whole: str, among: Iterable[Mapping[str, Any]] = plates
    ) -> tuple[int, int]:
        pairs = [(plate[part], plate[whole]) for plate in among]
        return sum(x for x, _ in pairs), sum(x for _, x in pairs)

    stops = [(run, n) for run in runs if (n := _first(run, "stop")) + AHEAD < len(run)]
    gains = [run[n]["regret"] - run[n + AHEAD]["regret"] for run, n in stops]
    done = [
        (run, next((n for n, p in enumerate(run) if p["regret"] < POINTS), len(run)))
        for run in runs
    ]
    found = [
        *map(averaged, ("hits", "regret", "named_regret")),
        averaged("regret", -1),
        _count(gain >= POINTS for gain in gains),
        _count(_first(run, "stop") <= n + PROMPT for run, n in done if n + PROMPT < len(run)),
        _count(_first(run, "stop") < EIGHT for run in runs if len(run) >= EIGHT),
        mean_of(POINTS * run[n]["gain"] for run, n in stops if run[n].get("gain") is not None),
        mean_of(gains),
        _count(plate["held"] for plate in plates if plate["healthy"] > plate["wells"] / 2),
        share("healthy_doubted", "healthy"),
        share("lost_named", "lost"),
        share("inside", "scored"),
        share("failing", "wells", (p for run in runs if run[0]["failing"] for p in run[2:])),
    ]
    return dict(zip((name for names in TABLES.values() for name in names), found, strict=True))


def figures(data: Mapping[str, Mapping[str, Mapping[str, Any]]]) -> list[Figures]:
    """`data` holds `scores` by lab and method."""
    return [
        Figures(
            title,
            ["lab", "method", *columns],
            [
                [lab, method, *(_cell(found[name], 2 if name == "hits" else 1) for name in columns)]
                for lab, methods in data.items()
                for method, found in methods.items()
            ],
        )
        for title, columns in TABLES.items()
    ]


def _first(run: Run, key: str) -> int:
    return next((n for n, plate in enumerate(run) if plate[key]), len(run))


def _count(flags: Iterable[bool]) -> tuple[int, int]:
    every = list(flags)
    return sum(every), len(every)


def _cell(value: Mean | tuple[int, int], digits: int) -> str:
    if isinstance(value, Mean):
        return value.text(digits)
    part, whole = value
    return f"{100 * part / whole:.1f}% of {whole:,}" if whole else "-"

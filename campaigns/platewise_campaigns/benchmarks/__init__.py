"""The measurements behind the manual's figures, each run by `platewise benchmark NAME`.

To add one, write a function that returns a `Report`, and give it a line in `BENCHMARKS`. Its
parameters become options, as in any typer command, and `--out` and `--json` are added for it.
A module is imported only when its benchmark is asked for.
"""

BENCHMARKS: dict[str, tuple[str, str]] = {
    # name: (".module:function" in this package, its line on the help page)
    "campaigns": (".campaigns:campaigns", "Hits, regret and intervals on measured tables."),
    "chemists": (".chemists:chemists", "Best yield against 50 chemists and EDBO."),
    "continuous": (".continuous.command:continuous", "Regret over ranges, against BayBE."),
    "robustness": (".robustness:robustness", "Stated chances against the virtual lab."),
    "baybe-speed": (".baybe_speed:baybe_speed", "The time for a plate, against BayBE."),
    "annealer": (".annealer:annealer", "Slot annealing against neal."),
    "annealer-paper": (
        ".annealer_paper.command:annealer_paper",
        "The digital annealer paper's tests.",
    ),
    "hard-labs": (".hard_labs.command:hard_labs", "Hits, regret and wrong stops in faulty labs."),
    "large-space": (".large_space:large_space", "Campaigns on 10^12 conditions."),
    "memory": (".memory.command:memory", "What earlier wells are worth, and general conditions."),
    "priors": (".priors.command:priors", "What public knowledge and an opinion are worth."),
    "pareto": (".pareto:pareto", "Yield against cost: hypervolume by wells."),
    "peaks": (".peaks.command:peaks", "Peaks assigned on made-up plates with drift and isomers."),
    "rules": (".rules:rules", "The time and memory of a plate under rules."),
    "effort": (".effort:effort", "What a budget of actions by hand costs in hits."),
    "rules-hits": (".rules_hits:rules_hits", "What a plate's rules cost in hits."),
    "speed": (
        "platewise.cli.benchmarks.speed.command:speed",
        "Each command, Python call and HTTP route, at two sizes.",
    ),
    "yield-models": (".yields.command:yield_models", "Yield models on the published splits."),
    "reactivity": (".reactivity:reactivity", "Errors and intervals of predicted rate constants."),
    "reactivity-speed": (
        "platewise.cli.benchmarks.reactivity_speed:reactivity_speed",
        "The time for a matrix of rates.",
    ),
    "report": ("platewise.cli.benchmarks.reporting:report_size", "The size of a report."),
    "report-truth": (
        "platewise.cli.benchmarks.reporting:report_truth",
        "A report's effects and alarms, against the truth.",
    ),
}

"""The limit that a word such as `<LOQ` or `trace` stands for."""

from collections.abc import Sequence
from dataclasses import replace

from platewise_agent.domain.history import Outcome
from platewise_agent.loop.experiments import Experiment
from platewise_agent.spec import Spec
from platewise_agent.store import Result


def unstated_limits(spec: Spec, experiments: Sequence[Experiment]) -> dict[str, float]:
    """For each target with such a word, the least value quantified, unless the file has a limit."""
    if "trace" in spec.results.model_fields_set:
        return {}
    limits = {}
    for name in {name for e in experiments for name, r in e.values.items() if _in_words(r)}:
        results = (e.values[name] for e in experiments if name in e.values)
        numbers = [r.value for r in results if r.outcome is Outcome.MEASURED and r.value]
        if above := [number for number in numbers if number > 0]:
            limits[name] = min(above)
    return limits


def within_limits(experiments: list[Experiment], limits: dict[str, float]) -> list[Experiment]:
    """The experiments, with each such word as a bound that is no higher than its limit."""

    def bounded(experiment: Experiment) -> Experiment:
        lower = {
            name: result._replace(value=limits[name])
            for name, result in experiment.values.items()
            if name in limits and _in_words(result) and limits[name] < (result.value or 0)
        }
        return replace(experiment, values=experiment.values | lower) if lower else experiment

    return [bounded(experiment) for experiment in experiments] if limits else experiments


def _in_words(result: Result) -> bool:
    return result.outcome is Outcome.BELOW and not any(c.isdigit() for c in result.raw)

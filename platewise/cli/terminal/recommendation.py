"""A recommendation and a robustness study, in the terminal."""

from platewise.cli.terminal.output import explain, say
from platewise.views.development import economy_words, window_words
from platewise.views.words import measures
from platewise_agent.core.wording import listed
from platewise_agent.loop.development.choices import Choice
from platewise_agent.loop.development.recommendation import Recommendation
from platewise_agent.loop.development.study import Study
from platewise_agent.spec import Spec


def show_recommendation(spec: Spec, found: Recommendation) -> None:
    without = f", without {listed(found.without)}" * bool(found.without)
    _show_choice(spec, f"Recommended{without}", found.recommended, found.simulated)
    for caution in found.cautions:
        explain(caution, "yellow")
    if found.robustness and found.robustness.window:
        explain(f"Operating window: {window_words(spec, found.robustness)}.")
    for number, other in enumerate(found.alternatives, start=1):
        say()
        _show_choice(spec, f"Alternative {number}", other, found.simulated)
    say()
    for step in found.next:
        say(f"Next: {step}")


def _show_choice(spec: Spec, title: str, choice: Choice, simulated: bool) -> None:
    say(f"{title}: {choice.text}", "bold")
    for name, measure in measures(spec, simulated).items():
        if name in choice.expected:
            results = listed(choice.readings.get(name, ()), 6)
            said = f"Expected {measure.label}: {measure.estimate(choice.expected[name])}"
            explain(said + f"; measured {results}" * bool(results) + ".")
    explain(choice.evidence)
    for lead, items in (("Gives up", choice.gives_up), ("Gains", choice.gains)):
        if items:
            explain(f"{lead}: {'; '.join(items)}.")
    for line in economy_words(spec, choice):
        explain(line)


def show_study(spec: Spec, study: Study) -> None:
    say(study.title, "bold")
    explain(study.advice)
    for name, measure in measures(spec).items():
        if name in study.expected:
            explain(f"Nine runs in ten give {name} {measure.interval(study.expected[name])}.")
    if study.chance:
        explain(f"Operating window: {window_words(spec, study)}.")
    for caution in study.cautions:
        explain(caution, "yellow")

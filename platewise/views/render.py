"""The templates, which escape whatever they are given, and what all of them may use."""

import re
from base64 import b64encode
from collections.abc import Mapping
from functools import cache, partial
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from platewise.views import development, structures, words
from platewise.views.remedies import ACTIONS, OPTIONS, for_page
from platewise.views.words import Measure
from platewise_agent.core.wording import counted, listed
from platewise_agent.loop.state import Snapshot
from platewise_agent.spec import Spec


@cache
def asset(name: str) -> Markup:
    """One of our own style sheets or scripts, to go inside a page."""
    return Markup((files(__package__) / "assets" / name).read_text(encoding="utf-8"))


def policy(*scripts: str) -> str:
    """A content security policy under which a page loads nothing, and runs only these scripts."""
    digests = (b64encode(sha256(asset(name).encode()).digest()).decode() for name in scripts)
    allowed = " ".join(f"'sha256-{digest}'" for digest in digests)
    return (
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data:;"
        " base-uri 'none'"
    )


def _as_code(message: str) -> Markup:
    """A message, with what it has between backticks set as code."""
    pieces = enumerate(re.split("`([^`]+)`", message))
    return Markup().join(Markup("<code>%s</code>") % x if i % 2 else x for i, x in pieces)


_templates = Environment(
    loader=PackageLoader("platewise.views"),
    autoescape=True,
    undefined=StrictUndefined,
)
_templates.globals |= {"asset": asset, "policy": policy, "ACTIONS": ACTIONS, "OPTIONS": OPTIONS}
_templates.filters |= {
    "counted": counted,
    "listed": listed,
    "thousands": "{:,}".format,
    "as_code": _as_code,
    "with_code": lambda message: _as_code(for_page(message)),
    "paired": lambda names: [(name, name) for name in names],
    "percent": "{:.0%}".format,
    "formatted": lambda value, function, *first: function(*first, value),
    "unmodelled": lambda ranking: [(one, {}) for one in ranking],
}


def template(name: str, /, **values: Any) -> str:
    return _templates.get_template(name).render(values)


def about(spec: Spec, measures: Mapping[str, Measure], retired: structures.Retired) -> dict:
    """What the shared parts need to know of a campaign."""
    return {
        "spec": spec,
        "measures": list(measures.values()),
        "simulated": any(measure.simulated for measure in measures.values()),
        "level": partial(words.level_words, spec),
        "level_alone": partial(words.level_alone, spec),
        "drawing": structures.drawing,
        "economy_words": development.economy_words,
        "window_words": development.window_words,
        "card": partial(structures.card, spec, retired=retired),
        "cards": partial(structures.cards, spec, retired=retired),
    }


def page(name: str, state: Snapshot, measures: Mapping[str, Measure], /, **values: Any) -> str:
    """A template about one campaign."""
    return template(name, state=state, **about(state.spec, measures, state.retired), **values)

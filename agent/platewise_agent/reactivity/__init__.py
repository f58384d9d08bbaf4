"""Whether two molecules consume each other, on Mayr's scales of reactivity."""

from dataclasses import replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from platewise_agent.space import Space
    from platewise_agent.spec import Spec


def with_clashes(space: "Space", spec: "Spec") -> "Space":
    """The space with the levels that may react, if the campaign acts on those."""
    if spec.reactivity is None or spec.reactivity.action == "warn":
        return space
    from platewise_agent.reactivity.clashes import find_clashes

    clashes, layout = find_clashes(spec, space), space.layout
    if spec.reactivity.action == "forbid":
        layout = layout.without(*clashes.rules())
    return replace(space, layout=layout, clashes=clashes)

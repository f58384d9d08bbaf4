"""All allowed conditions: counted and sampled, never listed."""

from platewise_agent.space.census import EMPTY
from platewise_agent.space.factor import Factor
from platewise_agent.space.layout import Layout, distinct, row_keys
from platewise_agent.space.space import Space

__all__ = ["EMPTY", "Factor", "Layout", "Space", "distinct", "row_keys"]

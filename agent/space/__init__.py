"""All allowed conditions: counted and sampled, never listed."""

from agent.space.census import EMPTY
from agent.space.factor import Factor
from agent.space.layout import Layout, distinct, row_keys
from agent.space.space import Space

__all__ = ["EMPTY", "Factor", "Layout", "Space", "distinct", "row_keys"]

"""Several goals at once: what a condition costs, and which conditions no other beats."""

from agent.goals.front import undominated
from agent.goals.prices import Prices, price_faults

__all__ = ["Prices", "price_faults", "undominated"]

"""Every plate, well and result, in SQL. It keeps what it is told, and decides nothing."""

from agent.store.ledger import (
    Action,
    Event,
    Ledger,
    Result,
    Source,
    StoredPlate,
    StoredWell,
    Verdict,
)
from agent.store.store import Store
from agent.store.writer import NewResult, Writer

__all__ = [
    "Action",
    "Event",
    "Ledger",
    "NewResult",
    "Result",
    "Source",
    "Store",
    "StoredPlate",
    "StoredWell",
    "Verdict",
    "Writer",
]

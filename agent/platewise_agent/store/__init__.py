"""Every plate, well and result, in SQL. It keeps what it is told, and decides nothing."""

from platewise_agent.store.ledger import (
    Action,
    Event,
    Ledger,
    Result,
    StoredPlate,
    StoredSource,
    StoredWell,
    Verdict,
)
from platewise_agent.store.store import Store
from platewise_agent.store.writer import NewResult, Writer

__all__ = [
    "Action",
    "Event",
    "Ledger",
    "NewResult",
    "Result",
    "Store",
    "StoredPlate",
    "StoredSource",
    "StoredWell",
    "Verdict",
    "Writer",
]

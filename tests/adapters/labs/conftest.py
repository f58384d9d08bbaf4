import pytest

from platewise_adapters.labs import opentrons


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch):
    monkeypatch.setattr(opentrons, "RETRY_SECONDS", (0, 0))
    monkeypatch.setattr(opentrons, "POLL_SECONDS", 0)

from contextlib import contextmanager
from unittest.mock import patch

import pytest

from tests.adapters.rigs import Rig
from tests.adapters.rigs.folder import rig as folder_rig
from tests.adapters.rigs.opentrons import DOSING


@contextmanager
def rig(folder):
    simulator = pytest.importorskip(
        "pylabrobot.liquid_handling.backends"
    ).LiquidHandlerChatterboxBackend
    counted = patch.object(simulator, "setup", autospec=True, side_effect=simulator.setup)
    with counted as setup, folder_rig(folder) as files:
        lab = {**files.lab, "kind": "pylabrobot", "backend": "simulator"}
        tables = {"dosing": {**DOSING, "robot": "hamilton"}}
        yield Rig(lab, tables, files.finish, lambda: setup.call_count)

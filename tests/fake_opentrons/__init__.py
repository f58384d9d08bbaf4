"""A fake Opentrons robot on loopback.

It answers as the recorded one did, and otherwise as the files of Opentrons/opentrons that it cites.
"""

from tests.fake_opentrons.robot import FakeRobot
from tests.fake_opentrons.server import serving

__all__ = ["FakeRobot", "serving"]

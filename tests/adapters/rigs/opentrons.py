from contextlib import contextmanager

from tests.adapters.rigs import Rig
from tests.adapters.rigs.folder import rig as folder_rig
from tests.dosed import SMALL
from tests.fake_opentrons import FakeRobot, serving

DOSING = SMALL["dosing"]


@contextmanager
def rig(folder):
    with serving(FakeRobot()) as robot, folder_rig(folder) as files:

        def finish(plate):
            robot.work()
            files.finish(plate)

        lab = {**files.lab, "kind": "opentrons", "url": robot.url}
        yield Rig(lab, {"dosing": DOSING}, finish, lambda: robot.plays)

from contextlib import contextmanager

from tests.adapters.rigs import Rig
from tests.adapters.rigs.folder import rig as folder_rig
from tests.fake_opentrons import FakeRobot, serving

DOSING = {
    "scale": 10,
    "volume": 100,
    "solvent": "DMSO",
    "steps": [
        {"add": "ligand", "mol_percent": 5, "stock": 0.05},
        {"add": "base", "equivalents": 2, "stock": 1},
    ],
}


@contextmanager
def rig(folder):
    with serving(FakeRobot()) as robot, folder_rig(folder) as files:

        def finish(plate):
            robot.work()
            files.finish(plate)

        lab = {**files.lab, "kind": "opentrons", "url": robot.url}
        yield Rig(lab, {"dosing": {**DOSING, "robot": "flex"}}, finish, lambda: robot.plays)

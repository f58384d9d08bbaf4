from contextlib import nullcontext

from tests.adapters.rigs import Rig


def rig(folder):
    return nullcontext(Rig({"kind": "virtual"}))

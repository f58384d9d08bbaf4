import os
from contextlib import nullcontext

from tests.adapters.rigs import Rig


def rig(folder):
    def finish(plate):
        path = folder / "results" / f"plate-{plate.number:03}.csv"
        rows = [f"{well.name},{10 * n + plate.number}" for n, well in enumerate(plate.wells)]
        path.write_text("\n".join(["well,yield", *rows]), encoding="utf-8")
        os.utime(path, (1e9, 1e9))  # saved long ago, so the lab need not wait for it to settle

    return nullcontext(Rig({"kind": "folder"}, finish=finish))

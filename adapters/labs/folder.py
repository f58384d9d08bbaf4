"""The lab that is a person: plates out and results in as files."""

import re
import time
from collections.abc import Sequence
from pathlib import Path

from agent.plates import Plate
from agent.spec import Section, Spec
from agent.tables import SUFFIXES, Table, read_table

SETTLE_SECONDS = 1.0

_PLATE_NUMBER = re.compile(r"plate[-_ ]?(\d+)", re.I)


class FolderOptions(Section):
    """`results` is the folder in which results are looked for."""

    results: str = "results"


class FolderLab:
    """Answers with the files named after a plate, such as `results/plate-001.xlsx`."""

    simulated = False
    needs_approval = False

    def __init__(self, spec: Spec, folder: Path) -> None:
        self.results = folder / spec.lab.options(FolderOptions).results

    def offered(self) -> None:
        return None

    def submit(self, plate: Plate) -> None:
        """The plate's file is already under `plates/`, so this only makes room for the answer."""
        self.results.mkdir(parents=True, exist_ok=True)

    def collect(self, plate: Plate) -> Sequence[Table]:
        files = [
            file
            for file in sorted(self.results.glob("*"))
            if file.suffix.lower() in SUFFIXES
            and (named := _PLATE_NUMBER.match(file.name))
            and int(named[1]) == plate.number
        ]
        return [read_table(file) for file in files if _settled(file)]


def _settled(file: Path) -> bool:
    """Whether nobody is still writing it: half of `75` would be read as 7."""
    before = file.stat()
    if abs(time.time() - before.st_mtime) > SETTLE_SECONDS:
        return True
    time.sleep(SETTLE_SECONDS)
    after = file.stat()
    return (before.st_size, before.st_mtime_ns) == (after.st_size, after.st_mtime_ns)

"""What the lab contract needs of each lab.

A lab joins with a module here, named after its kind, whose `rig(folder)` is a context manager
that sets up whatever stands behind the lab and yields a `Rig`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

FACTORS = {
    "ligand": {"substances": {"XPhos": "CP(C)C", "0012": "CCP(CC)CC", "None": ""}},
    "base": {"labels": ["K3PO4", "NA", "DBU"]},
    "temperature": {"values": [60, 80.5], "unit": "°C"},
}


@dataclass
class Rig:
    """`lab` is the `[lab]` table, and `tables` replaces other tables of the campaign file.

    `finish(plate)` plays the outside world until a submitted plate has a result in every well.
    `started()` counts the plates that the outside world was asked to run, if that can be seen.
    """

    lab: dict
    tables: dict = field(default_factory=dict)
    finish: Callable = lambda plate: None
    started: Callable | None = None

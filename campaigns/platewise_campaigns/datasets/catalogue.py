"""The tables that can be replayed by name, and who measured them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from platewise_agent.core.errors import PlatewiseError, nearest
from platewise_campaigns.datasets import dense, hitea
from platewise_campaigns.datasets.columns import read

if TYPE_CHECKING:
    import pandas as pd

    from platewise_agent.domain.screen import Screen


@dataclass(frozen=True)
class Dataset:
    """A pinned file, the authors who measured it, its licence, and how its columns are read."""

    file: str
    credit: str
    licence: str
    build: Callable[[str, pd.DataFrame], Screen]


_AHNEMAN = "Ahneman et al., Science 2018"
_PERERA = "Perera et al., Science 2018"
_KING_SMITH = "King-Smith et al., Nat. Chem. 2024"
_WANG = "Wang et al., Nature 2024"

DATASETS = {
    "buchwald-hartwig": Dataset(
        "buchwald_hartwig/Dreher_and_Doyle_input_data.xlsx", _AHNEMAN, "MIT", dense.buchwald_hartwig
    ),
    "suzuki-3696": Dataset(
        "suzuki_edbo_3696/experiment_index.csv",
        f"{_PERERA}; subset by Shields et al.",
        "MIT",
        dense.suzuki_3696,
    ),
    "direct-arylation": Dataset(
        "direct_arylation/experiment_index.csv",
        "Shields et al., Nature 2021",
        "MIT",
        dense.direct_arylation,
    ),
    "ch-arylation": Dataset(
        "ch_arylation/aryl-scope-ligand.csv", _WANG, "CC BY 4.0", dense.ch_arylation
    ),
    "amide-coupling": Dataset(
        "amide_coupling/amidation.csv", _WANG, "CC BY 4.0", dense.amide_coupling
    ),
    "deoxyfluorination": Dataset(
        "deoxyfluorination/deoxyf.csv",
        "Nielsen et al., JACS 2018",
        "CC BY 4.0",
        dense.deoxyfluorination,
    ),
    "suzuki-miyaura": Dataset(
        "suzuki_miyaura/aap9112_Data_File_S1.xlsx", _PERERA, "MIT", dense.suzuki_miyaura
    ),
    "cn-coupling": Dataset(
        "cn_coupling/cn-processed.csv", _AHNEMAN, "CC BY 4.0", dense.cn_coupling
    ),
    "arylation-cost": Dataset(
        "bms_yield_cost/experiments_yield_and_cost.csv",
        "Torres et al., JACS 2022",
        "MIT",
        dense.arylation_cost,
    ),
}

DENSE_TABLES = tuple(DATASETS)
BENCHMARK_TABLES = DENSE_TABLES[:6]

DATASETS |= {
    f"hitea-{file}-{number}": Dataset(f"hitea/{file}.csv", _KING_SMITH, "MIT", hitea.large_screen)
    for file, numbers in hitea.SCREENS.items()
    for number in numbers
}
HELD_OUT_TABLES = tuple(DATASETS)[len(DENSE_TABLES) :]

_RESERVED = {
    f"hitea-hydrogenation-{number}": Dataset(
        "reserved/hydrogenation.csv", _KING_SMITH, "MIT", hitea.hydrogenation
    )
    for number in hitea.HYDROGENATIONS
}
_RESERVED["iridium-borylation"] = Dataset(
    "reserved/iridium_ch.csv", "Nippa et al., Nat. Chem. 2024", "MIT", dense.iridium_borylation
)
DATASETS |= _RESERVED
RESERVED_TABLES = (*(name for name in HELD_OUT_TABLES if "ullmann" in name), *_RESERVED)
"""For final figures only: nothing is tuned on them, and no prior has seen them."""


@cache
def load(name: str) -> Screen:
    """A dataset's campaign, conditions and results, read once in a process."""
    if name not in DATASETS:
        raise PlatewiseError(f"there is no dataset called {name!r}; {nearest(name, DATASETS)}")
    return DATASETS[name].build(name, read(DATASETS[name].file))

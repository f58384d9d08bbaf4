"""The published training and test rows that yield models are compared on."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from platewise_agent.chemistry.structures import canonical
from platewise_agent.models.reactions import parse_reaction
from platewise_campaigns.datasets.catalogue import DATASETS
from platewise_campaigns.datasets.columns import read
from platewise_campaigns.datasets.files import fetch

if TYPE_CHECKING:
    import pandas as pd

_TOLUIDINE = "Cc1ccc(N)cc1"
_BEFORE_TEST = (3057, 3055, 3058, 3055)


@dataclass(frozen=True, eq=False)
class Split:
    """Both frames have the column `yield`, in percent."""

    train: pd.DataFrame
    test: pd.DataFrame


def buchwald_hartwig(number: int, share: float = 0.7) -> Split:
    """Shuffle 1 to 10, with a share of its rows for training."""
    rows = _amination(f"FullCV_{number:02}")
    return _cut(rows, 2767 if share == 0.7 else int(share * len(rows)))


def unseen_additives(number: int) -> Split:
    """Test 1 to 4: no additive of the test rows is in the training rows."""
    return _cut(_amination(f"Test{number}"), _BEFORE_TEST[number - 1])


def suzuki_miyaura(number: int) -> Split:
    """Shuffle 1 to 10, as reaction SMILES."""
    import pandas as pd

    rows = pd.read_csv(
        fetch(f"suzuki_miyaura/random_splits/random_split_{number - 1}.tsv"), sep="\t"
    )
    return _cut(pd.DataFrame({"reaction": rows["rxn"], "yield": 100 * rows["y"]}), 4032)


def patents(part: str) -> pd.DataFrame:
    """USPTO500MT's "valid" or "test" part, as unmapped reaction SMILES."""
    reactions, yields = (
        fetch(f"logrrim/uspto500mt/{part}.{end}").read_text("utf-8").split()
        for end in ("source", "target")
    )
    return _readable(reactions, yields)


def journals() -> pd.DataFrame:
    """CJHIF's mapped reactions."""
    rows = read("logrrim/sample_test_CJ_processed_final_5w_wo0.csv")
    reactions = rows["reactants_mapped"] + ">" + rows["reagents"] + ">" + rows["products_mapped"]
    return _readable(reactions, rows["yield"])


def _readable(reactions: Iterable[str], yields: Iterable[str]) -> pd.DataFrame:
    """Without the few reactions in which a SMILES is no structure."""
    import pandas as pd

    kept = []
    for reaction, value in zip(reactions, yields, strict=True):
        with suppress(ValueError):
            parse_reaction(reaction)
            kept.append((reaction, float(value)))
    return pd.DataFrame(kept, columns=["reaction", "yield"])


def _cut(rows: pd.DataFrame, count: int) -> Split:
    return Split(rows.iloc[:count], rows.iloc[count:])


@cache
def _amination(sheet: str) -> pd.DataFrame:
    """A sheet, with the amine and the product that both papers' networks were given."""
    import pandas as pd

    rows = pd.read_excel(fetch(DATASETS["buchwald-hartwig"].file), sheet_name=sheet)
    known = read("logrrim/BH_processed.csv").drop_duplicates("reactants")
    products = {
        canonical(reactant): product
        for reactants, product in zip(known["reactants"], known["products"], strict=True)
        for reactant in reactants.split(".")
    }
    made = [products[canonical(halide)] for halide in rows["Aryl halide"]]
    return rows.rename(columns={"Output": "yield"}).assign(Amine=_TOLUIDINE, Product=made)

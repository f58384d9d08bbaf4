"""HiTEA's aminations as a memory for Buchwald-Hartwig campaigns from another lab."""

from functools import cache

from platewise_agent.priors.memory.source import Source, Varied
from platewise_agent.spec import TargetSpec
from platewise_campaigns.datasets.columns import read


@cache
def public_source() -> Source:
    """Every well whose ligand has a structure. Its yields are UV area percents."""
    from platewise_agent.chemistry.structures import canonical

    rows = read("hitea/buchwald.csv")

    def structure(text: str) -> str | None:
        try:
            return canonical(text) or None
        except ValueError:
            return None

    columns = {"ligand": "catalyst", "aryl_halide": "halide", "amine": "nuc"}
    smiles = rows[[*columns.values()]].map(structure).dropna()
    rows = rows.loc[smiles.index]
    factors = {
        name: Varied(smiles[column].tolist(), {x: x for x in smiles[column]})
        for name, column in columns.items()
    }
    for name, column in (("base", "Reagent_1_Short_Hand"), ("solvent", "Solvent_1_Name")):
        factors[name] = Varied(rows[column].replace("", "None").tolist())
    values = rows["Product_Yield_PCT_Area_UV"].to_numpy(dtype=float)
    stated = {name: name for name in ("ligand", "aryl_halide", "base")}
    return Source("HiTEA", factors, values, TargetSpec(unit="%"), "area %", stated)

"""A small table of made-up couplings, whose true yields are known."""

from itertools import product

import numpy as np
import pandas as pd

HALIDES = {"Clc1ccc(C)cc1": -18, "Brc1ccc(C)cc1": 0, "Ic1ccc(C)cc1": 8, "Brc1cccnc1": 3}
PRODUCTS = {h: "c1ccc(Nc2cccnc2)cc1" if "n" in h else "Cc1ccc(Nc2ccccc2)cc1" for h in HALIDES}
LIGANDS = {"L1": -10, "L2": 0, "L3": 14}
BASES = {"CCN(CC)CC": -8, "C1CCC2=NCCCN2CC1": 6}
TEMPERATURES = {60: -7, 80: 0, 100: 5}


def couplings(noise=1.0):
    """The full factorial. L1 is the best ligand for the chloride, and L3 for the rest."""
    rows = []
    for halide, ligand, base, heat in product(HALIDES, LIGANDS, BASES, TEMPERATURES):
        value = 50 + HALIDES[halide] + LIGANDS[ligand] + BASES[base] + TEMPERATURES[heat]
        value += 40 * (halide.startswith("Cl") and ligand == "L1")
        rows.append((halide, ligand, base, heat, PRODUCTS[halide], value))
    columns = ["halide", "ligand", "base", "temperature", "product", "yield"]
    frame = pd.DataFrame(rows, columns=columns)
    frame["yield"] += np.random.default_rng(0).normal(0, noise, len(frame)).round(1)
    return frame


def as_reactions(frame):
    """The same, with every molecule in one column of reaction SMILES."""
    texts = frame["halide"] + ".Nc1ccccc1>" + frame["base"] + ">" + frame["product"]
    return frame.drop(columns=["halide", "base", "product"]).assign(rxn=texts)

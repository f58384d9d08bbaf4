"""The coupling screens, and the benchmarks that must not have seen their own answers."""

import pandas as pd

from platewise_campaigns.datasets.couplings import coupling_screen, coupling_screens, coupling_table
from platewise_campaigns.replay import replay


def test_the_compact_table_has_every_well_of_the_whole_one(shared_file):
    whole = pd.read_csv(shared_file("more-data/couplings/couplings.csv"), keep_default_na=False)
    wells = coupling_table("wells.csv.gz").join(coupling_screens(), on="screen")
    for column in ("lab", "electrophile", "nucleophile", "ligand", "base", "solvent", "other"):
        assert wells[column].tolist() == whole[column].tolist()
    assert wells["yield"].astype(float).tolist() == whole["yield"].tolist()


def test_a_sparse_screen_replays_as_a_lab():
    assert len(coupling_screens()) == 70
    screen = coupling_screen("roche-cn-20")
    assert len(screen.conditions) == 293
    assert [len(plate.true) for plate in replay(screen, 2, 12, seed=0).plates] == [12, 12]

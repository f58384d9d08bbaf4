import shutil

import pytest

from platewise import Campaign
from platewise_agent.models.networks.fitting import Scaled
from tests.couplings import BASES, HALIDES, LIGANDS

FILE = """
[plate]
size = 6
[factors.halide]
substances = {{ {halides} }}
[factors.base]
substances = {{ {bases} }}
[factors.ligand]
labels = ["L1", "L2", "L3"]
[factors.equivalents]
values = [1, 2, 3]
[targets.yield]
[method]
surrogate = "{name}"
surrogate_options = {{ epochs = 10 }}
"""


def listed(smiles):
    return ", ".join(f'"{one}" = "{one}"' for one in smiles)


@pytest.mark.parametrize("name", ["gnn", "log-rrim"])
def test_each_plate_goes_on_from_the_last_and_the_cache_changes_nothing(
    name, tmp_path, monkeypatch
):
    text = FILE.format(halides=listed(HALIDES), bases=listed(BASES), name=name)
    (tmp_path / "campaign.toml").write_text(text, "utf-8")
    learn, lessons = Scaled.learn, []

    def watched(self, reactions, values, among, schedule, seed):
        lessons.append((len(among), schedule.epochs))
        learn(self, reactions, values, among, schedule, seed)

    monkeypatch.setattr(Scaled, "learn", watched)
    for _ in range(2):
        campaign = Campaign.open(tmp_path)
        plate = campaign.propose()
        wells = plate.to_frame()
        yields = 50.0 + wells["halide"].map(HALIDES) + wells["ligand"].map(LIGANDS)
        campaign.ingest(wells[["well"]].assign(**{"yield": yields}), plate=plate.number)
    warm = campaign.propose(preview=True).to_frame()
    assert lessons == [(6, 4), (12, 2)]
    shutil.rmtree(tmp_path / ".cache")
    assert Campaign.open(tmp_path).propose(preview=True).to_frame().equals(warm)
    assert lessons == [(6, 4), (12, 2)] * 2

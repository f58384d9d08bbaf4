"""Memory is believed as far as it has earned, and never when it could point the wrong way."""

import numpy as np
import pandas as pd
import pytest

from platewise import PlatewiseError, Space
from platewise_agent.priors.protocol import expectations
from tests.bench import cli, edit, start
from tests.earlier import HALIDES, LIGANDS, campaign_file, new_campaign, old_wells, truth

TABLE = 'tables = "../old.csv"'


def sources(campaign):
    found = expectations(campaign.spec, campaign.history(), Space.of(campaign.spec))
    return {source.name: source for source in found}


def agreement(campaign, wells):
    """The correlation of some wells' yields with what the campaign first expects of them."""
    rows = Space.of(campaign.spec).encode(wells.to_dict("records"))
    expected = sum(one.weight * one.mean(rows) for one in sources(campaign).values())
    return np.corrcoef(expected, wells["yield"])[0, 1]


def first_plate(campaign):
    return campaign.propose(preview=True).to_frame()


def one_substrate(smiles, more=""):
    """The campaign with its halide in `[reaction]`, and not as a factor."""
    text = campaign_file("pyridyl", more=more).replace("[factors.halide]\nsubstances", "# ")
    return f'[reaction]\nsubstrates.halide = "{smiles}"\n{text}'


def test_one_ligand_never_takes_most_of_the_first_plate(tmp_path):
    wells = old_wells(count=144)
    wells.assign(**{"yield": np.where(wells["ligand"] == "TFP", 90, 2)}).to_csv(
        tmp_path / "old.csv"
    )
    campaign = new_campaign(tmp_path / "new", TABLE)
    counts = first_plate(campaign)["ligand"].value_counts()
    assert counts.index[0] == "TFP" and 3 <= counts.iloc[0] <= 4 and len(counts) >= 4


def test_a_source_that_cannot_predict_its_own_substrates_starts_with_less_weight(tmp_path):
    wells = old_wells(count=120)
    wells.to_csv(tmp_path / "steady.csv", index=False)
    other = dict(zip(LIGANDS, np.roll([*LIGANDS], 2), strict=True))
    moved = wells["halide"] == "anisyl"
    wells.loc[moved, "ligand"] = wells["ligand"][moved].map(other)
    wells.loc[moved, "base"] = wells["base"][moved].map(
        {"B1": "B2", "B2": "B1", "B3": "B4", "B4": "B3"}
    )
    wells.assign(**{"yield": wells["yield"] + 0.7}).to_csv(tmp_path / "fickle.csv", index=False)
    steady, fickle = (
        sources(new_campaign(tmp_path / name, f'tables = "../{name}.csv"'))[f"{name}.csv"]
        for name in ("steady", "fickle")
    )
    assert steady.weight > 0.8 > 0.4 > fickle.weight and steady.skill > 0.8 > 0.3 > fickle.skill


def test_the_reaction_says_which_campaigns_and_rows_are_most_like_this_one(tmp_path):
    near, far, ours = "Brc1ccc(C)nc1", "Ic1ccc2ccccc2c1C(F)(F)F", HALIDES["pyridyl"][0]
    wells = old_wells(["tolyl"], 60).drop(columns="halide")
    opposite = wells.assign(**{"yield": 90 - wells["yield"]})
    start(
        tmp_path / "near", one_substrate(near).replace("substrates.halide", "substrates.ArX")
    ).ingest(wells)
    start(tmp_path / "far", one_substrate(far)).ingest(opposite)
    table = [one.assign(**{"Aryl halide": x}) for one, x in ((wells, near), (opposite, far))]
    pd.concat(table).to_csv(tmp_path / "old.csv", index=False)
    for memory in ('campaigns = ["../near", "../far"]', TABLE):
        campaign = start(tmp_path / "new", one_substrate(ours, f"[memory]\n{memory}"))
        assert agreement(campaign, wells) > 0.5
        assert "halide" in cli("check", campaign.folder)
        edit(campaign.folder, ours, "Ic1ccc2ccccc2c1C")
        assert agreement(campaign, wells) < -0.5


@pytest.mark.parametrize(
    ("ours", "theirs", "goal"),
    [
        ('impurity]\ngoal = "min"', "yield", "max"),
        ("yield]", "Impurity (area %)", "min"),
        ("yield]", "SM LCAP", "min"),
        ("ee]", "yield", "max"),
    ],
)
def test_a_table_of_another_quantity_needs_its_direction(tmp_path, ours, theirs, goal):
    wells = old_wells()
    values = wells.pop("yield")
    wells.assign(**{theirs: values if goal == "max" else 90 - values}).to_csv(tmp_path / "old.csv")
    text = campaign_file("pyridyl", more="[[memory.tables]]\nfile = '../old.csv'")
    campaign = start(tmp_path / "new", text.replace("yield]", ours))
    with pytest.raises(PlatewiseError, match="give its `target`"):
        campaign.propose()
    edit(campaign.folder, "file =", f"target = '{theirs}'\nfile =")
    with pytest.raises(PlatewiseError, match=r"wrong way; give `goal = "):
        campaign.propose()
    assert not campaign.plates()
    edit(campaign.folder, "file =", f"goal = '{goal}'\nfile =")
    assert truth(first_plate(campaign)).mean() > 30

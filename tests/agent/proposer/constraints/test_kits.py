from collections import Counter

import pytest

from platewise_agent.core.errors import InputError, SpaceExhaustedError
from platewise_agent.core.formats import well_names
from tests.bench import cli, run_plate, start

CATALYSTS = [f"cat{n}" for n in range(12)]


def campaign_with(folder, kit, /, plate="", more="", **files):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / f"{name}.csv").write_text(text, "utf-8")
    text = f"""
[plate]
kit = {kit}
{plate}
[factors.catalyst]
labels = {CATALYSTS}
[factors.base]
labels = {list("abcdefghijkl")}
[factors.solvent]
labels = ["s", "t", "u", "v"]
{more}
[targets.yield]
"""
    return start(folder, text)


def mapped(catalysts):
    return {well: catalysts[n % len(catalysts)] for n, well in enumerate(well_names(24))}


def table(wells):
    return "Well,Catalyst\n" + "".join(f"{well},{name}\n" for well, name in wells.items())


def held(plate):
    return {well.name: well.condition["catalyst"] for well in plate.wells}


@pytest.mark.parametrize("more", ["", 'per = "row"', "[factors.load]\nrange = [1, 40]\nstep = 1"])
def test_every_plate_keeps_to_the_map(tmp_path, more):
    wells = mapped(CATALYSTS[:8])
    plate = 'reference = 1\ncontrols = [{ condition = { base = "a" }, wells = "D6" }]'
    campaign = campaign_with(tmp_path, '"kit.csv"', plate, more, kit=table(wells))
    assert "no kit has a vial of catalyst cat8" in " ".join(campaign.check().warnings)
    for _ in range(3):
        assert held(run_plate(campaign)) == wells
    assert held(campaign.swap(campaign.propose().number, "B2")) == wells
    fault = cli("swap", tmp_path, "A1", "--plate", 5, "--to", "catalyst=cat1", fails=True)
    assert "the kit kit has cat0 there" in fault


def test_loose_vials_are_used_up_over_the_campaign(tmp_path):
    vials = "catalyst,count\n" + "".join(f"{name},4\n" for name in CATALYSTS[:10])
    campaign = campaign_with(tmp_path, '"vials.csv"', "size = 24", vials=vials)
    first, second = run_plate(campaign), run_plate(campaign)
    assert Counter([*held(first).values(), *held(second).values()]) == dict.fromkeys(
        CATALYSTS[:10], 4
    )
    assert "the kit's vials of" in second.note
    cli("worklist", tmp_path, "--plate", 2, "--out", tmp_path / "sheet.html")
    sheet = (tmp_path / "sheet.html").read_text("utf-8")
    assert "Take the vials from" in sheet and all(x in sheet for x in held(second).values())
    with pytest.raises(SpaceExhaustedError):
        campaign.propose()


def test_the_better_kit_is_taken_until_it_is_used_up(tmp_path):
    poor, good = mapped(CATALYSTS[:6]), mapped(CATALYSTS[6:])
    kits = '[{ file = "poor.csv", copies = 2 }, { file = "good.csv", copies = 2 }]'
    campaign = campaign_with(tmp_path, kits, poor=table(poor), good=table(good))
    used = []
    for _ in range(4):
        plate = campaign.propose()
        used.append(plate.note)
        assert held(plate) == (good if "good" in plate.note else poor)
        frame = plate.to_frame()[["well"]].assign(**{"yield": range(24)})
        frame["yield"] += 60 * ("good" in plate.note)
        campaign.ingest(frame, plate.number)
    assert used == [f"Uses the kit {name}." for name in ("poor", "good", "good", "poor")]
    with pytest.raises(SpaceExhaustedError, match="every kit is used up"):
        campaign.propose()


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("well,catalyst\nA1,cat0\nA1:A2,cat1\n", "A1 is also in row 2"),
        ("well,catalyst\nA1,cat0\nA2,dog\n", "row 3, column 'catalyst'"),
        ("well,metal\nA1,cat0\n", "no column for a factor"),
        ("well,catalyst,solvnt\nA1,cat0,s\n", "may be the factor 'solvent'"),
        ("catalyst,count\ncat0,1.5\n", "whole number of vials"),
        ("catalyst,note\ncat0,x\n", "no column 'well' for a map"),
        ("well,catalyst,amount\nA1,cat0,1\n", "in µmol or mg"),
        ("well,catalyst,µmol\nA1,cat0,1\nA2,cat0,2\n", "another amount of the same"),
    ],
)
def test_a_faulty_kit_is_refused(tmp_path, text, fault):
    with pytest.raises(InputError, match=fault):
        campaign_with(tmp_path, '"kit.csv"', kit=text)

"""What every installed lab must do. See `rigs` for how a lab joins."""

from importlib import import_module

import pytest
import tomlkit

from platewise import Campaign
from platewise_agent.core import plugins
from platewise_agent.core.conditions import condition_key
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.domain.labs import open_lab
from platewise_agent.domain.plates import PlateState
from platewise_agent.intake import read_results
from platewise_agent.loop.loading import load_spec
from tests.adapters.rigs import FACTORS


@pytest.fixture(params=plugins.names("lab"))
def rig(request, tmp_path):
    with import_module(f"tests.adapters.rigs.{request.param}").rig(tmp_path) as rig:
        write_campaign(tmp_path, rig, rig.lab)
        yield rig


def write_campaign(folder, rig, lab):
    tables = {"plate": {"size": 4}, "factors": FACTORS, "targets": {"yield": {}}, **rig.tables}
    (folder / "campaign.toml").write_text(tomlkit.dumps({**tables, "lab": lab}), encoding="utf-8")


def new_lab(folder):
    """The lab as a new process would build it."""
    return open_lab(load_spec(folder), folder)


def readings(folder, plate):
    tables = new_lab(folder).collect(plate)
    found = (read_results(table, plate.spec, [plate], plate.number) for table in tables)
    return sorted((one.well, one.target, one.value) for listed in found for one in listed)


def test_building_a_lab_touches_nothing(rig, tmp_path):
    before = set(tmp_path.rglob("*"))
    lab = new_lab(tmp_path)
    assert set(tmp_path.rglob("*")) == before
    assert isinstance(lab.simulated, bool) and isinstance(lab.needs_approval, bool)
    if rig.started:
        assert rig.started() == 0


def test_an_unknown_key_is_named(rig, tmp_path):
    write_campaign(tmp_path, rig, {**rig.lab, "colour": "blue"})
    with pytest.raises(PlatewiseError, match="colour"):
        new_lab(tmp_path)


def test_every_well_is_answered_and_calls_can_be_repeated(rig, tmp_path):
    plate = Campaign.open(tmp_path).propose()
    new_lab(tmp_path).submit(plate)
    new_lab(tmp_path).submit(plate)
    rig.finish(plate)
    first = readings(tmp_path, plate)
    assert [well for well, _, _ in first] == sorted(well.name for well in plate.wells)

    hashes = [table.sha256 for table in new_lab(tmp_path).collect(plate)]
    new_lab(tmp_path).submit(plate)
    assert readings(tmp_path, plate) == first
    assert [table.sha256 for table in new_lab(tmp_path).collect(plate)] == hashes
    if rig.started:
        assert rig.started() == 1


def test_the_loop_completes_plates_across_restarts(rig, tmp_path):
    for _ in range(12):
        plates = Campaign.open(tmp_path).plates()
        done = [plate for plate in plates if plate.state is PlateState.COMPLETE]
        if len(done) >= 2:
            break
        for plate in plates:
            if plate.state is PlateState.SUBMITTED:
                rig.finish(plate)
            elif plate.state is PlateState.PROPOSED and new_lab(tmp_path).needs_approval:
                Campaign.open(tmp_path).approve(plate.number)
        Campaign.open(tmp_path).step()
    assert len(done) == 2

    campaign, lab = Campaign.open(tmp_path), new_lab(tmp_path)
    run = [condition_key(well.condition) for plate in done for well in plate.wells]
    assert len(set(run)) == len(run) == campaign.results()["yield"].notna().sum()
    assert campaign.status().simulated == lab.simulated
    if (offered := lab.offered()) is not None:
        assert set(run) <= set(map(condition_key, offered))

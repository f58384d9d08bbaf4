import pytest

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.loop.wells import find_well, find_wells
from tests.bench import cli, run_plate, start


def test_a_range_names_its_filled_wells_in_every_command(tmp_path):
    campaign = start(tmp_path)
    run_plate(campaign)  # A1 to B2 of 24
    found = find_wells(campaign.state(), 1, ["a1:D01", "A3, A1", "P1-A4"])
    assert [experiment.well.name for experiment in found] == ["A1", "B1", "A3", "A4"]
    assert "2 wells is now failed" in cli("correct", tmp_path, "A1:D1", "failed")
    assert "Retracted 2 results" in cli("retract", tmp_path, "A2:D2")
    assert {entry.well for entry in campaign.log(1, "A1:B2")} == {"A1", "A2", "B1", "B2"}
    assert "not a filled well" in cli("retract", tmp_path, "C1:D6", fails=True)
    with pytest.raises(PlatewiseError, match="is 2 wells; name one"):
        find_well(campaign.state(), 1, "A1:A2")

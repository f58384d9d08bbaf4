import sys

import pytest

from platewise import Campaign, PlatewiseError
from platewise.cli.benchmarks.speed.command import speed
from platewise.cli.benchmarks.speed.meter import command_cost, cost_of
from platewise.cli.benchmarks.speed.routes import routes
from platewise_campaigns.benchmarks.filled import Bench, Size


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells the peak")
def test_a_peak_is_that_of_the_work_alone():
    large = cost_of(lambda: b"x" * 200_000_000).megabytes
    assert large - cost_of(lambda: None).megabytes > 150
    assert 5 < command_cost("--help").megabytes < 100


def test_a_command_that_fails_is_not_timed(tmp_path):
    with pytest.raises(PlatewiseError, match="failed"):
        command_cost("no-such-command")
    with pytest.raises(PlatewiseError, match="did you mean 'http'"):
        speed(part=["htp"])


def test_the_routes_do_their_work(tmp_path):
    bench = Bench(tmp_path, Size(results=250, wells=8, levels=5))
    bench.build()
    assert "`POST /api/campaigns/NAME/plates/N/results`" in dict(routes(bench))
    campaign = Campaign.open(tmp_path / "routes")
    assert [(file.count, bool(file.undone)) for file in campaign.files()][-1] == (7, True)
    plates = campaign.status().plates
    assert [plate.set_aside for plate in plates[:2]] == ["", "rejected"]
    assert [plate.state for plate in plates[2:5]] == ["cancelled", "cancelled", "proposed"]
    assert len(campaign.studies()) == 1

"""Files of results through the command line and a real campaign."""

import pandas as pd
import pytest
from typer.testing import CliRunner

from platewise import Campaign, PlatewiseError
from platewise.cli import app
from platewise_agent.tables import read_table

SPEC = """
plate = { size = 3, format = 24 }
factors.ligand.labels = ["XPhos", "None", "0012", "NA"]
factors.time = { values = [1, 2], unit = "h" }
"""


@pytest.fixture
def start(tmp_path):
    def make(more="[targets.yield]", name="campaign", plates=1):
        (tmp_path / name).mkdir(exist_ok=True)
        (tmp_path / name / "campaign.toml").write_text(SPEC + more, encoding="utf-8")
        campaign = Campaign.open(tmp_path / name)
        for _ in range(plates):
            campaign.propose()
        return campaign

    return make


def ingest(campaign, text, *options):
    """`{0}` in the text is the first well of the first plate."""
    wells = [well.name for plate in campaign.plates()[:1] for well in plate.wells]
    file = campaign.folder / "in.csv"
    file.write_text(text.format(*wells), encoding="utf-8")
    return CliRunner().invoke(app, ["ingest", str(campaign.folder), str(file), *options])


def yields(campaign):
    return campaign.results()["yield"].dropna().tolist()


def test_options_say_how_to_read(start):
    campaign, text = start(), "Pos,AY\n{0},0.5\n{1},n.d.\nD6,0.9\n"
    assert "yield=AY" in ingest(campaign, text, "--column", "AY").stderr
    options = ["--column", "yield=AY", "--unit", "fraction", "--nd", "zero", "--ignore", "D6"]
    assert ingest(campaign, text, *options).exit_code == 0
    assert yields(campaign) == [50, 0]


def test_an_option_adds_to_the_campaigns_peak_settings(start):
    peaks = 'product = "P", standard = "IS", response_factor = 1, standard_equivalents = 1'
    campaign = start(f"results.peaks.yield = {{ {peaks} }}\n[targets.yield]")
    ingest(campaign, "well,P,IS\n{0},50,100\n")
    ingest(campaign, "well,P,IS\n{1},50,100\n", "--response-factor", "2")
    assert yields(campaign) == [50, 25]


def test_a_map_in_the_campaign_file(start, tmp_path):
    first = start(plates=0).propose(preview=True).wells[0].name
    (tmp_path / "campaign" / "map.csv").write_text(f"vial,well\n17,{first}\n", encoding="utf-8")
    campaign = start('results.map = "map.csv"\n[targets.yield]')
    assert read_table(campaign.folder / "samples" / "samples-001.csv").rows[0][1] == "17"
    ingest(campaign, "vial,yield\n17,40\n")
    assert yields(campaign) == [40]


def test_faults_in_the_results_section(start):
    with pytest.raises(PlatewiseError, match=r"(?s)map\.csv: does not exist.*'yeild' is no"):
        start('[results]\nmap = "map.csv"\ncolumns.yeild = "AY"\n[targets.yield]')


def test_the_sample_list_leads_back_to_its_own_plate_only(start):
    campaign, other = start(plates=2), start(name="other", plates=2)
    names = read_table(campaign.folder / "samples" / "samples-002.csv").column(0)
    text = "Sample Name,yield\n" + "".join(f"{name}.raw,{i + 5}\n" for i, name in enumerate(names))
    assert "another campaign" in ingest(other, text, "--plate", "2").stderr
    assert ingest(campaign, text).exit_code == 0
    assert campaign.results().dropna()["plate"].tolist() == [2, 2, 2]


@pytest.mark.parametrize("values", [(40, 50, 60), (0, 0, 0)])
def test_a_file_saved_again_never_fills_the_next_plate(start, values):
    campaign = start()
    text = "well,yield\n{{0}},{}\n{{1}},{}\n{{2}},{}\n".format(*values)
    ingest(campaign, text)
    campaign.propose()
    ingest(campaign, text.replace(",", ";"))
    assert yields(campaign) == list(values)


def test_an_export_reads_back_with_its_bounds_logged_values_and_measure(start):
    target = '[targets.yield]\nmeasure = "area %"'
    campaign = start(target)
    ingest(campaign, "well,time,yield\n{0},1.5,40\n{1},,<5\n{2},,\n")
    ingest(campaign, "ligand,time,yield\nNA,2,70\n")
    out = campaign.folder / "all.xlsx"
    CliRunner().invoke(app, ["export", str(campaign.folder), str(out)])
    assert not campaign.ingest(out).changed
    fresh = start(target, "fresh", plates=0)
    fresh.ingest(out)
    seen = [
        sorted(
            (str(sorted(o.condition.items())), o.outcome, o.value) for o in c.history().observations
        )
        for c in (campaign, fresh)
    ]
    assert seen[0] == seen[1]
    with pytest.raises(PlatewiseError, match="never pooled"):
        start('[targets.yield]\nmeasure = "assay yield"', "assay", plates=0).ingest(out)


def test_the_plate_file_through_pandas_with_its_levels_mangled(start):
    campaign = start(plates=2)
    frame = pd.read_csv(campaign.folder / "plates" / "plate-002.csv")
    campaign.ingest(frame.assign(**{"yield": [0.1, 0.2, 0.3]}), plate=2)
    assert yields(campaign) == [0.1, 0.2, 0.3]

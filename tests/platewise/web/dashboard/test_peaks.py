"""An instrument's report, through the upload and the HTTP API."""

import pytest

from platewise.web.service.guards import MAX_BODY_BYTES
from platewise_campaigns.benchmarks.peaks.reports import labsolutions, openlynx
from tests.chromatograms import run
from tests.platewise.test_instrument_reports import AREAS, LOST, SETTINGS, YIELDS, zipped
from tests.platewise.web.dashboard.forms import HOME, NAME, press, said, save, soup, upload
from tests.unattended import start, yields


@pytest.fixture
def campaign(tmp_path):
    campaign = start(tmp_path / NAME, SETTINGS)
    campaign.propose()
    return campaign


def test_an_upload_shows_its_doubts_and_the_pages_its_peaks(client, campaign):
    text = openlynx(run(*AREAS, A2=LOST), points=400_000).replace("run-1", "<b>run</b>")
    assert len(text) > MAX_BODY_BYTES
    preview = upload(client, text.encode(), "run.rpt", plate=1)
    assert "A2 no peak / 1000 0% in doubt No product was found" in said(preview)
    save(client, preview)
    assert yields(campaign) == YIELDS
    pies = soup(client.get(f"{HOME}/plates/1?colour=peaks"))
    tips = [title.text for title in pies.select("[data-well=A1] path title")]
    assert tips == ["A1: product 40.0 area %", "A1: starting material 60.0 area %"]
    well = said(client.get(f"{HOME}/plates/1/well?well=A1"))
    assert "Sample <b>run</b>, from run.rpt, line 1" in well
    assert "1.000 400 40.0 215.1 product [M+H]+ and time" in well


def test_a_zip_can_be_read_on_another_detector(client, campaign):
    preview = upload(client, zipped(run(*AREAS)), "run.zip", plate=1)
    other = "DAD1 B, Sig=210,4 Ref=360,100"
    save(client, press(client, preview, "Read it again", detector=other))
    assert (yields(campaign), set(campaign.peaks()["detector"])) == (YIELDS, {other})


def test_the_api_takes_reports_and_zips(client, campaign):
    url = f"/api{HOME}/plates/1/results"
    text = labsolutions(run(*AREAS)[:2], lambda peak: "")
    assert "line " in client.post(url, content=text[:-9]).json()["detail"]
    assert client.post(url, content=text).json()["recorded"] == 2
    assert client.post(url, content=zipped(run(*AREAS))).json()["completed"] == [1]
    assert yields(campaign) == YIELDS

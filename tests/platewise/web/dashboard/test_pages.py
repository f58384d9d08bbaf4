"""The dashboard's pages, asked for as a browser does."""

import io
import threading

import openpyxl
import pandas as pd
import pytest

from platewise.web.dashboard import campaigns, replies
from platewise_agent.core import progress
from tests.bench import edit, run_plate
from tests.platewise.web.dashboard.forms import HOME, NAME, press, said, save, soup, upload
from tests.unattended import csv_for, yields


def test_the_list_says_what_each_campaign_waits_for(client, campaign, approval):
    assert f"{NAME} 0 plates · 0 results No plate is under way" in said(client.get("/"))
    for _ in range(2):
        assert "Approve plate 1" in said(client.post(f"{HOME}/next-plate", data={"number": 1}))
    assert len(campaign.plates()) == 1
    assert "Plate 1 waits for your approval" in said(client.get("/"))
    mark = client.get("/pulse").json()["mark"]
    assert "Plate 1 is approved" in said(client.post(f"{HOME}/plates/1/approve", data={"sure": 1}))
    assert client.get("/pulse").json()["mark"] != mark
    save(client, upload(client, csv_for(campaign.plate(1), [5])))
    assert "waits for results for 3 of its 4 wells" in said(client.get("/"))
    edit(campaign.folder, "size = 4", "sise = 4")
    assert "did you mean 'size'" in said(client.get("/"))
    assert "did you mean 'size'" in said(client.get(HOME), 422)


def test_a_file_is_shown_as_read_and_saved_only_when_asked(client, campaign):
    plate = campaign.propose()
    preview = upload(client, csv_for(plate, ["72 %", "", "trace", 0]), "<b>.csv", plate=1)
    rows = [[cell.text.strip() for cell in row("td")][1:] for row in soup(preview).tbody("tr")]
    assert rows == [["blank", "failed"], ["trace", "<5%"], ["72 %", "72%"], ["0", "0%"]]
    assert not campaign.state().ledger.sources
    assert "Saved 4 results from <b>.csv" in said(save(client, preview))
    assert yields(campaign) == [72, 5, 0]
    assert "saved already. Saved 4 results" in said(save(client, preview), 409)


def test_a_doubtful_file_names_its_cause_and_can_be_read_another_way(client, campaign):
    preview = upload(client, csv_for(campaign.propose(), [0.1, 0.25, 0.5, 0.85]), plate=1)
    assert "use “0.85 means”" in soup(preview).select_one("[role=alert]").text
    assert not soup(preview).select("[name=seen]")
    save(client, press(client, preview, "Read it again", unit="fraction", plate=""))
    assert yields(campaign) == [10, 25, 50, 85]
    assert "is empty" in said(upload(client, b""))


def test_stored_results_are_replaced_only_as_shown_and_confirmed(client, campaign):
    plate = run_plate(campaign, [10, 20, 30, 40])
    preview = upload(client, csv_for(plate, [10, 20, 30, 45]), plate=1)
    assert "Replace 1 stored result" in said(preview) and "45 45% 40%" in said(preview)
    assert "Look again" in said(save(client, preview), 409)
    other = upload(client, csv_for(plate, [11]), "other.csv", plate=1)
    save(client, other, correct=True)  # by someone else, meanwhile
    assert "Look again" in said(save(client, preview, correct=True), 409)
    assert yields(campaign) == [11, 20, 30, 40]
    campaign.undo("other.csv")
    save(client, preview, correct=True)
    assert yields(campaign) == [10, 20, 30, 45]


def test_earlier_experiments_are_imported_by_condition(client, campaign):
    preview = upload(client, b"ligand;base;temperature;yield\npme3;DBU;80;12,5\n")
    assert "PMe3 DBU 80 °C yield 12.5% 12,5" in said(preview)
    save(client, preview)
    assert yields(campaign) == [12.5]


def test_a_well_is_corrected_or_withdrawn_and_its_history_kept(client, campaign):
    run_plate(campaign, [10, 20, 30, 40])
    well = f"{HOME}/plates/1/well?well=a02"

    def enter(value):
        return press(client, client.get(well), "Save", {"value.yield": value}, note="<i>smear")

    for wrong in ("", "700", "lots"):
        assert soup(enter(wrong), 422).select("[role=alert]")
    assert "now 22.5, and was 20" in said(enter("22,5"))
    assert "Withdrew 1 result" in said(press(client, client.get(well), "Withdraw"))
    assert yields(campaign) == [10, 30, 40]
    entry = "administrator corrected yield 20 -> 22.5 by hand, written “22,5” <i>smear"
    assert entry in said(client.get(well))
    assert "is now failed" in said(enter("failed"))
    assert "not a filled well" in said(client.get(f"{HOME}/plates/1/well?well=H12"), 422)


def test_plates_are_rejected_accepted_closed_and_cancelled(client, campaign):
    run_plate(campaign, [10, 20])
    for decision, learnt in (("close", 2), ("reject", 0), ("accept", 2)):
        assert soup(client.get(f"{HOME}/plates/1")).select(f"form[action$={decision}]")
        client.post(f"{HOME}/plates/1/{decision}", data={"sure": 1})
        assert len(campaign.state().trusted) == learnt
    campaign.propose()
    assert "Do not run it" in said(client.post(f"{HOME}/plates/2/cancel", data={"sure": 1}))
    assert "was cancelled" in said(client.get(f"{HOME}/plates/2/files/table"), 422)


def test_a_held_plate_asks_for_a_verdict(client, campaign):
    edit(campaign.folder, "confirm = 0", "confirm = 0\nreference = 1")
    run_plate(campaign, [10, 20, 30, 90])
    run_plate(campaign, [0, 0, 0, 0])
    for path in ("/", f"{HOME}/plates/2", f"{HOME}/report"):
        assert "because its reference" in said(client.get(path))
    reject = soup(client.get(f"{HOME}/plates/2")).select_one("[formaction$=reject]")
    client.post(reject["formaction"], data={"note": "air leak"})
    assert campaign.state().rejected == {2}


def test_downloads_are_the_files_that_the_commands_write(client, campaign):
    run_plate(campaign)
    table = client.get(f"{HOME}/plates/1/files/table")
    assert table.content == (campaign.folder / "plates" / "plate-001.csv").read_bytes()
    assert "plate-001.csv" in table.headers["Content-Disposition"]
    book = openpyxl.load_workbook(io.BytesIO(client.get(f"{HOME}/workbook").content))
    assert book.sheetnames == ["results", "plates", "reagents"]
    report = soup(client.get(f"{HOME}/report?save=true"))
    assert report.select("#methods") and not report.select("a[href^='/']")
    assert "[dosing]" in said(client.get(f"{HOME}/plates/1/files/sheet"), 422)


@pytest.mark.parametrize("temperature", [80, 93.5])
def test_what_if_answers_as_predict_does(client, campaign, temperature):
    assert "nothing to go by" in said(client.get(f"{HOME}/what-if"))
    run_plate(campaign, [5, 30, 60, 90])
    assert "has this condition: yield 90%" in said(client.get(f"{HOME}/what-if"))
    condition = {"ligand": "P<b>Ph3", "base": "0012", "temperature": temperature}
    query = {f"x.{name}": level for name, level in condition.items()}
    answer = said(client.get(f"{HOME}/what-if", params=query))
    predicted, low, high = campaign.predict(pd.DataFrame([condition])).iloc[0, -3:]
    assert f"{predicted:.0f}% 90% interval {low:.0f} to {high:.0f}%" in answer
    assert ("outside the campaign" in answer) == (temperature == 93.5)
    far = said(client.get(f"{HOME}/what-if", params=query | {"x.temperature": 800}))
    assert "far from the levels" in far and "interval" not in far


def test_long_work_shows_progress_blocks_nobody_and_is_never_stale(client, campaign, monkeypatch):
    run_plate(campaign, [10, 20, 30, 40])
    began, may_end, real = threading.Semaphore(0), threading.Event(), campaigns.Report

    def slow(work):
        made = real(work)
        with progress.task("Thinking hard"):
            began.release()
            may_end.wait(120)
        return made

    monkeypatch.setattr(campaigns, "Report", slow)
    monkeypatch.setattr(replies, "PATIENCE", 0)
    assert "Refresh" in client.get(f"{HOME}/report").headers
    assert began.acquire(timeout=120)
    assert "Thinking hard" in said(client.get(f"{HOME}/report"), 202)
    press(client, client.get(f"{HOME}/plates/1/well?well=A4"), "Save", {"value.yield": "77"})
    assert "Measured yield 77%" in said(client.get(HOME))
    assert not began.acquire(blocking=False)
    monkeypatch.setattr(replies, "PATIENCE", 120)
    may_end.set()
    assert "Measured yield 77%" in said(client.get(f"{HOME}/report"))


def test_a_recommendation_leaves_reagents_out_and_leads_to_a_robustness_test(client, campaign):
    assert "no yield to go by" in said(client.get(f"{HOME}/recommendation"))
    run_plate(campaign, [10, 20, 30, 90])
    best = campaign.recommend().recommended.condition["ligand"]
    page = client.get(f"{HOME}/recommendation")
    assert soup(page).select_one(".settings .card b").text == best
    other = press(client, page, "Recommend without", without=best)
    assert soup(other).select_one(".settings .card b").text != best
    well = client.get(soup(page).select_one("a[href*='well=']")["href"])
    assert "Say how far" in said(press(client, well, "Test its"), 422)
    assert "The test is on plate" in said(press(client, well, "Test its", {"vary.temperature": 3}))
    heats = {well.condition["temperature"] for p in campaign.plates()[1:] for well in p.wells}
    assert max(heats) - min(heats) == 6

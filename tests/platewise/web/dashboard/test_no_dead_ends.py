"""Whatever a page asks for can be done on a page, and nothing typed or stored is lost there."""

import re
import time
from pathlib import Path

import pytest

import platewise_agent
from platewise.views.remedies import ACTIONS, OPTIONS, for_page
from tests.bench import edit, run_plate
from tests.dosed import write
from tests.platewise.web.dashboard.forms import HOME, press, said, save, soup, upload, values
from tests.unattended import csv_for, drop, yields

PLATE = f"{HOME}/plates/1"
WELL = f"{PLATE}/well?well=A1"


def two_targets(campaign):
    edit(campaign.folder, "[targets.yield]", "[targets.yield]\n[targets.ee]")


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("has 4; give --correct for 5", "has 4; use “Replace stored results” for 5"),
        ("is in doubt; give --unit percent or --unit fraction", "is in doubt; use “0.85 means”"),
        ("rename one, or give --column well=HEADING", "rename one, or use “Columns”"),
        ('Use `platewise accept "a b" --plate 2`.', "Use “Accept the results”."),
        ("Use `platewise answer a spoiled --plate 2`.", "Use “It is spoiled”."),
        ("It is approved. Send it with `platewise run a`.", "It is approved."),
        ("is no well; give --out for a copy", "is no well"),
        ("Late; give --wait 3. It goes on.", "Late. It goes on."),
        ("'--odd' is not a level; choose a--b", "'--odd' is not a level; choose a--b"),
    ],
)  # fmt: skip
def test_a_message_names_controls_in_place_of_commands(message, shown):
    assert for_page(message) == shown


def test_every_control_that_a_message_names_is_on_a_page():
    folder = Path(platewise_agent.__file__).parents[2] / "platewise" / "views" / "templates"
    pages = "".join(file.read_text("utf-8") for file in folder.rglob("*.html"))
    assert not re.search(r"<code>platewise|\(--[a-z]", re.sub(r"var\(--", "", pages))
    for name, labels in (("ACTIONS", ACTIONS), ("OPTIONS", OPTIONS)):
        for key, label in labels.items():
            ways = (f"{name}.{key}", f'{name}["{key.split()[0]}', label)
            assert any(way in pages for way in ways), key


def test_a_replaced_file_is_offered_back(client, campaign):
    plate = campaign.propose()
    right, wrong = csv_for(plate, [10, 20, 30, 40]), csv_for(plate, [1, 2, 3, 4])
    save(client, upload(client, right, plate=1))
    save(client, upload(client, wrong, "wrong.csv", plate=1), correct="true")
    again = upload(client, right, plate=1)
    assert "Replace 4 stored results" in said(again)
    save(client, again, correct="true")
    assert yields(campaign) == [10, 20, 30, 40]


def test_any_saved_file_is_undone_and_its_plate_waits_again(client, campaign):
    page = save(client, upload(client, csv_for(campaign.propose()), plate=1))
    assert "tick the box" in said(press(client, page, "Undo this file"), 422)
    assert "Took back 4 results" in said(press(client, page, "Undo this file", sure="true"))
    assert not yields(campaign) and campaign.state().open_plates
    save(client, upload(client, csv_for(campaign.plate(1), [5, 6, 7, 8]), plate=1))
    page = save(client, upload(client, b"ligand,base,temperature,yield\nPMe3,DBU,80,12\n"))
    assert len(campaign.state().trusted) == 5
    press(client, page, "Undo this file", sure="true")
    assert len(campaign.state().trusted) == 4


def test_an_unapproved_plate_takes_no_result(client, campaign, approval):
    campaign.propose()
    assert "Enter a result" not in said(client.get(WELL))
    assert "awaits approval" in said(client.post(WELL, data={"value.yield": 5, "seen": 0}), 422)
    assert "Approve plate 1" in said(client.get(PLATE))


def test_a_plate_that_predates_results_says_so_and_is_replaced(client, campaign):
    campaign.step()
    earlier = b"ligand,base,temperature,yield\nPMe3,DBU,80,12\nPEt3,DBU,60,70\n"
    assert "chosen before 2 newer results" in said(save(client, upload(client, earlier)))
    new = press(client, client.get(PLATE), "Choose it again", sure="true")
    assert "Plate 2 replaces plate 1" in said(new) and "newer result" not in said(new)
    assert campaign.plate(2).wells[0].estimates and campaign.plate(1).state == "cancelled"


@pytest.mark.parametrize(("button", "learnt"), [("Accept", 8), ("Reject", 4)])
def test_a_poor_plate_has_both_buttons_beside_its_warning(client, campaign, button, learnt):
    edit(campaign.folder, "confirm = 0", "confirm = 0\nreference = 1")
    run_plate(campaign, [60, 70, 80, 90])
    run_plate(campaign, [0, 0, 0, 0])
    assert soup(client.get("/")).select(".wait.caution a[href$='/plates/2']")
    page = client.get(f"{HOME}/plates/2")
    beside = [one.text for one in soup(page).select(".note.caution button")]
    assert {"Accept the results", "Reject the results"} <= {*beside}
    assert not soup(press(client, page, button)).select(".note.caution")
    assert len(campaign.state().trusted) == learnt


def test_columns_are_picked_from_lists(client, campaign):
    campaign.propose()
    page = upload(client, b"Reactor,Gave\nA1,5\nA2,6\nA3,7\nA4,8\n", plate=1)
    assert [o.text for o in soup(page).select("[name='column.well'] option")][1:] == [
        "Reactor",
        "Gave",
    ]
    save(
        client,
        press(client, page, "Read it again", {"column.well": "Reactor", "column.yield": "Gave"}),
    )
    page = upload(client, b"ligand,base,Heat,yield\nPMe3,DBU,80,12\n")
    assert "“Columns”" in said(page)
    save(client, press(client, page, "Read it again", {"column.temperature": "Heat"}))
    assert yields(campaign) == [12, 5, 6, 7, 8]


def test_the_list_is_orange_for_all_that_needs_a_person(client, campaign):
    def orange():
        notes = [note.span.text for note in soup(client.get("/")).select(".wait.caution")]
        assert notes == [for_page(need.text) for need in campaign.status().needs]
        return " ".join(notes)

    assert not orange()
    campaign.step()
    assert "ready to be run" in orange()
    edit(campaign.folder, "[plate]", '[schedule]\noverdue = "0.1s"\n[plate]')
    drop(campaign, "plate-001.csv", b"well,yield\nA1,0.1\nA2,0.5\nA3,0.2\nA4,0.3\n")
    campaign.step()
    time.sleep(0.1)  # until it is overdue
    assert "Set aside" in orange() and "still not complete" in orange()
    page = press(client, client.get("/"), "Read it here")
    save(client, press(client, page, "Read it again", unit="fraction"))
    assert yields(campaign) == [10, 50, 20, 30] and not orange()


def test_a_refused_file_can_be_dismissed_and_is_kept(client, campaign):
    campaign.step()
    drop(campaign, "plate-001.csv", b"well,yield\nA1,lots\n")
    campaign.step()
    assert "Set aside" not in said(press(client, client.get("/"), "Dismiss"))
    assert len(list((campaign.folder / "results").rglob("plate-001.csv"))) == 1


def test_what_cannot_be_undone_needs_its_box_ticked(client, campaign, approval):
    campaign.propose()
    before = campaign.state()
    for path in ("cancel", "close", "approve", "redo", "well/swap?well=A1"):
        refused = client.post(f"{PLATE}/{path}", data={"note": "a long story"})
        assert "tick the box" in said(refused, 422)
    assert campaign.state() is before
    assert "a long story" in client.post(f"{PLATE}/cancel", data={"note": "a long story"}).text


def test_a_notice_outlasts_a_reload(client, campaign):
    page = save(client, upload(client, csv_for(campaign.propose()), plate=1))
    assert "Saved 4 results" in said(client.get(page.url))


def test_two_targets_are_saved_together_or_kept_in_the_form(client, campaign):
    two_targets(campaign)
    campaign.propose()
    typed = {"value.yield": "50", "value.ee": "lots", "note": "by NMR"}
    refused = press(client, client.get(WELL), "Save", typed)
    assert typed.items() <= values(soup(refused, 422).main.form).items() and not yields(campaign)
    press(client, refused, "Save", {"value.ee": "90"})
    assert campaign.results().loc[0, ["yield", "ee"]].tolist() == [50, 90]


def test_an_option_that_is_changed_before_saving_is_not_ignored(client, campaign):
    page = upload(client, csv_for(campaign.propose(), [10, 20, 30, 40]), plate=1)
    again = save(client, page, ignore="A4")
    assert "3 results" in said(again, 409) and not yields(campaign)
    save(client, again)
    assert yields(campaign) == [10, 20, 30]


def test_the_blanks_of_a_grid_may_be_still_to_come(client, campaign):
    campaign.propose()
    grid = "yield,1,2,3,4,5,6\nA,10,20,,,,\nB,,,,,,\nC,,,,,,\nD,,,,,,\n"
    page = press(client, upload(client, grid.encode(), plate=1), "Read it again", to_come="true")
    assert "2 measured · 2 still to come" in said(save(client, page))
    assert campaign.state().open_plates


def test_a_stale_page_does_not_withdraw_a_newer_correction(client, campaign):
    run_plate(campaign, [10, 20, 30, 40])
    page = client.get(WELL)
    campaign.correct("A1", 11)
    assert "Someone changed this well" in said(press(client, page, "Withdraw"), 422)
    assert yields(campaign)[0] == 11


def test_a_renamed_reagent_has_one_name_on_the_screen_and_in_the_files(client, campaign):
    dosing = '[dosing]\nscale = 10\nvolume = 100\nsolvent = "toluene"\n[[dosing.steps]]\n'
    dosing += 'add = "ligand"\nmol_percent = 10\nstock = 0.1\n[[dosing.steps]]\ndo = "top up"\n'
    edit(campaign.folder, "[plate]", f"{dosing}[dosing.plate]\ncapacity = 500\n[plate]")
    campaign.propose()
    edit(campaign.folder, "substances = { PMe3", 'renamed = { PMe3 = "Trim" }\nsubstances = { Trim')
    for path in ("", "/files/table", "/files/sheet"):
        text = client.get(PLATE + path).text
        assert "Trim" in text and "PMe3" not in text, path


def test_a_well_is_swapped_and_a_plate_of_ones_own_is_taken(client, campaign):
    first = campaign.propose()
    refused = press(client, client.get(WELL), "Swap", {"level.temperature": "hot"}, sure="true")
    assert "temperature" in said(refused, 422) and 'value="hot"' in refused.text
    said(press(client, refused, "Swap", {"level.temperature": "70"}, sure="true"))
    assert campaign.plate(2).wells[0].condition == {**first.wells[0].condition, "temperature": 70}
    table = ("mine.csv", b"well,ligand,base,temperature\nB2,PEt3,DBU,60\n")
    said(client.post(f"{HOME}/plates/2/own", files={"file": table}, data={"sure": 1}))
    assert [well.name for well in campaign.plate(3).wells] == ["B2"]


def test_wells_are_run_again_or_set_aside(client, campaign):
    first = run_plate(campaign, [10, 20, 30, 40])
    page = press(client, client.get(PLATE), "Run again", wells="A1:A2")
    assert "2 wells will be run" in said(page)
    repeated = [well.condition for well in campaign.propose().wells]
    assert all(well.condition in repeated for well in first.wells[:2])
    press(client, page, "Reject the results", wells="A4")
    assert len(campaign.state().trusted) == 3


def test_the_counts_of_a_partly_measured_plate_add_up(client, campaign):
    two_targets(campaign)
    save(client, upload(client, csv_for(campaign.propose()), plate=1))
    words = said(client.get(PLATE))
    assert "4 measured, 4 of them only in part" in words and "still to come" not in words


def test_pages_lead_on(client, campaign):
    run_plate(campaign)
    campaign.propose()
    assert soup(client.get(PLATE)).select("nav a.primary[href$='/plates/2']")
    edit(campaign.folder, "size = 4", "size = 0")
    back, mend = soup(client.get(HOME), 422).select("main a")
    assert back["href"] == "/"
    press(client, client.get(mend["href"]), "Save the setup", {"plate/0/size": "6"})
    assert campaign.spec.plate.size == 6


def test_a_plate_is_asked_for_again_with_fewer_actions(client, campaign):
    dosing = {"robot": "none", "channels": 8, "plate": {"capacity": 500}}
    write(campaign.folder, dosing, plate={"size": 16, "format": 96})
    campaign.propose()
    most = campaign.plan(1).effort.actions
    said(press(client, client.get(PLATE), "Choose it again", max_actions=most - 4, sure="true"))
    assert campaign.plan(2).effort.actions <= most - 4
    compared = client.get(f"{HOME}/plates/2/effort")
    promised = int(re.search(r"as set up (\d+)", said(compared))[1])
    said(press(client, compared, "Choose it again", max_actions="", sure="true"))
    assert campaign.plan(3).effort.actions == promised

"""From an empty folder to a recommendation, in Chromium, with no command but `serve`."""

import csv
import os
import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.platewise.web.dashboard.chromium import sign_in, watched
from tests.unattended import TOKEN

PHONE = {"width": 360, "height": 740}


@pytest.fixture
def url(tmp_path):
    (folder := tmp_path / "campaigns").mkdir()
    environment = os.environ | dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "APPDATA"), str(tmp_path))
    environment |= {"PLATEWISE_TOKEN": TOKEN, "PYTHONUNBUFFERED": "1"}
    command = [sys.executable, "-m", "platewise", "serve", folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment, text=True) as server:
        try:
            yield re.search(r"http://[\d.:]+", server.stdout.readline())[0] + "/"
        finally:
            server.kill()


def add(page, kind, number, fields):
    page.get_by_text(f"Add a {kind}", exact=True).nth(number - 1).click()
    row = page.get_by_role("group", name=f"{kind} {number}", exact=True)
    for label, text in fields.items():
        field = row.get_by_label(label, exact=True)
        field.select_option(label=text) if label.endswith("kind") else field.fill(text)
    return row


def run_plate(page, number):
    """Take the plate's conditions to the bench, and bring back its results."""
    with page.expect_download() as download:
        page.get_by_role("link", name="Conditions").click()
    wells = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    gains = {"RuPhos": 50, "XPhos": 20, "DBU": 30}
    rows = [f"{w['well']},{5 + gains.get(w['ligand'], 0) + gains.get(w['base'], 0)}" for w in wells]
    data = "\n".join(["well,yield", *rows, ""]).encode()
    file = {"name": f"lcms {number}.csv", "mimeType": "text/csv", "buffer": data}
    page.locator(".drop input").set_input_files(file)
    page.get_by_role("button", name="Save these results").click()
    expect(page.locator(".done")).to_contain_text("Saved 8 results")


def test_the_whole_job_on_a_phone(browser, url):
    with watched(browser, url, viewport=PHONE) as page:
        forms, wide = [], []
        page.on("request", lambda sent: sent.method == "POST" and forms.append(sent.url))
        page.add_init_script("""addEventListener("load", () =>
            document.documentElement.scrollWidth > innerWidth && console.log(location.href))""")
        page.on("console", lambda line: line.type == "log" and wide.append(line.text))
        sign_in(page, url)
        page.get_by_role("link", name="New campaign").click()
        page.get_by_role("link", name="Fill in the form").click()
        page.get_by_label("Name of the campaign").fill("amination")
        page.get_by_label("Substrates").fill("halide = Brc1cccnc1\namine = C1COCCN1")
        ligands = add(page, "factor", 1, {"Name": "ligand", "Levels": "XPhos\ndppf\nPPh3"})
        ligands.get_by_label("Add a built-in reagent").fill("RuPhos")
        page.keyboard.press("Enter")
        expect(ligands.locator(".card img")).to_have_count(1)
        add(page, "factor", 2, {"Name": "base", "Levels": "DBU\nEt3N\nDIPEA"})
        loading = {"Name": "loading", "Levels: kind": "numbers", "Levels": "5, 10", "Unit": "mol%"}
        add(page, "factor", 3, loading)
        page.get_by_label("Scale, µmol").fill("10")
        page.get_by_label("Dilution", exact=True).fill("0.05")
        page.get_by_label("Solvent", exact=True).fill("toluene")
        page.get_by_label("A well holds").fill("500")
        steps = [("ligand", "loading", "mol%", "0.05"), ("halide", "1", "equiv", "0.5")]
        steps += [("amine", "1.2", "equiv", "0.5"), ("base", "2", "equiv", "1")]
        for number, step in enumerate(steps, start=1):
            labels = ("Step", "Amount", "Amount: kind", "Stock, mol/L")
            add(page, "step", number, dict(zip(labels, step, strict=True)))
        page.get_by_label("Wells to fill").fill("8")
        page.keyboard.press("Enter")  # it only checks
        expect(page.locator("main")).to_contain_text("24 conditions can be run")
        page.get_by_role("button", name="Start the campaign").click()

        page.get_by_role("link", name="Open plate 1").click()
        page.get_by_role("link", name="Bench sheet").click()
        expect(page.locator("body")).to_contain_text("RuPhos")
        assert len(forms) <= 6
        page.go_back()
        page.get_by_text("Something went wrong").click()
        page.get_by_label("Give it up for good").check()
        page.get_by_label("Why").last.press("Enter")  # it cancels nothing
        run_plate(page, 1)
        page.get_by_role("link", name="Plate 2 ›").click()  # the page follows the campaign
        expect(page.locator("h1")).to_contain_text("Plate 2")
        run_plate(page, 2)
        page.get_by_role("link", name="amination").click()
        page.get_by_role("link", name="Recommendation").click()
        expect(page.locator(".settings .card b").first).to_have_text("RuPhos")
        expect(page.locator(".settings .card b").nth(1)).to_have_text("DBU")
        assert not [address for address in wide if not address.endswith("/sheet")]

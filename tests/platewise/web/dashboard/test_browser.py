"""A chemist's day in a real Chromium, against the real server and its scheduler."""

import re

from playwright.sync_api import expect

from platewise_campaigns.examples import example_text
from tests.bench import run_plate, start
from tests.platewise.web.dashboard.chromium import signed_in, watched
from tests.unattended import csv_for

DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def test_approve_upload_correct_and_report(browser, tmp_path):
    text = example_text("opentrons").replace("size = 48", "size = 12")
    campaign = start(tmp_path / "suzuki", f"{text}\n[lab]\napproval = true\n")
    with signed_in(browser, campaign.folder) as page:
        page.get_by_role("link", name="Review it").click()  # it appears once the plate is chosen
        with page.expect_download() as worklist:
            page.get_by_role("link", name="Opentrons worklist").click()
        assert "def run(" in worklist.value.path().read_text(encoding="utf-8")
        page.get_by_role("link", name="Bench sheet").click()
        expect(page.locator("body")).to_contain_text("4-bromoanisole")
        page.go_back()
        assert campaign.plate(1).state == "proposed"
        page.get_by_label("The deck is set").check()
        page.get_by_role("button", name="Approve plate 1").click()
        expect(page.locator(".drop")).to_be_visible()
        assert campaign.plate(1).state in ("approved", "submitted")

        results = csv_for(campaign.plate(1), [98, "", 0, *range(10, 55, 5)])
        file = {"name": "first try.csv", "mimeType": "text/csv", "buffer": results}
        page.locator(".drop input").set_input_files(file)
        expect(page.locator("h1")).to_have_text("How first try.csv was read")
        page.get_by_role("link", name="Discard").click()
        page.wait_for_load_state()
        page.evaluate(DROP, ["lcms.csv", results.decode()])
        expect(page.locator("h1")).to_have_text("How lcms.csv was read")
        assert not campaign.state().trusted
        page.get_by_role("button", name="Save these results").click()

        page.locator("a[data-well=A1]").click()
        page.get_by_label("New assay yield").fill("9.8")
        page.get_by_label("Why").fill("<script>misintegrated")
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.locator("a[data-well=A1] text")).to_have_text("10")
        assert campaign.results()["yield"][0] == 9.8

        page.get_by_role("link", name="suzuki").click()
        page.get_by_role("link", name="What if").click()
        page.get_by_label("ligand").select_option("dppf")
        page.get_by_role("button", name="Predict").click()
        page.wait_for_url(re.compile("ligand=dppf"))
        expect(page.locator(".expected b")).to_have_text(re.compile(r"\d+%"))

        page.get_by_role("link", name="suzuki").click()
        expect(page.get_by_text("Plate 2 waits for your approval")).to_be_visible()
        page.get_by_role("link", name="Report").click()
        expect(page.locator("#answer ~ .scores b").first).to_have_text("50%")
        page.wait_for_load_state()
        well = page.locator("[data-well=A2]").first
        well.scroll_into_view_if_needed()
        well.hover()
        expect(page.get_by_role("tooltip")).to_contain_text("A2: assay yield failed")


def test_a_report_with_ten_factors_fits_the_width_of_a4(browser, tmp_path):
    settings = (
        f'[factors.equivalents_of_{n}]\nvalues = [1, 2]\nunit = "equiv"\n' for n in range(10)
    )
    campaign = start(tmp_path, "[plate]\nsize = 12\n[targets.yield]\n" + "".join(settings))
    run_plate(campaign, list(range(10, 70, 5)))
    address = campaign.report().as_uri()
    with watched(browser, address, viewport={"width": 688, "height": 1000}) as page:  # 182 mm
        page.goto(address)
        page.emulate_media(media="print")
        edges = "[...document.querySelectorAll('table')].map(t => t.getBoundingClientRect().right)"
        assert max(page.evaluate(edges)) <= 688


def test_the_saved_report_works_offline_by_touch_and_on_paper(browser, tmp_path):
    campaign = start(tmp_path)
    run_plate(campaign)
    reason = run_plate(campaign).wells[2].reason
    address, tablet = campaign.report().as_uri(), {"width": 768, "height": 1024}
    with watched(browser, address, offline=True, has_touch=True, viewport=tablet) as page:
        page.goto(address)
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        well = page.locator("[data-well=A3]").last
        well.scroll_into_view_if_needed()
        well.tap()
        expect(page.get_by_role("tooltip")).to_contain_text(reason)
        expect(page.get_by_role("tooltip")).to_be_visible()
        assert 2 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 6

"""Reports as two labs saved them."""

import csv

import pytest

from platewise import Campaign, PlatewiseError
from platewise_agent.tables import read_table

CAMPAIGN = """
[plate]
size = 24
format = 96
[factors.core]
labels = {wells}
[factors.base]
labels = ["DBU", "K3PO4"]
[reaction]
products = "products.csv"
[targets.yield]
measure = "area %"
"""


def test_a_plate_of_24_products_by_their_masses(shared_file, tmp_path):
    with shared_file("lab-files/pyparse/openlynx_by_pyparse.csv").open(encoding="utf-8") as file:
        theirs = list(csv.DictReader(file))
    wells = [row["well"] for row in theirs]
    files = {
        "campaign.toml": CAMPAIGN.format(wells=wells),
        "products.csv": "core,product\n" + "".join(f"{r['well']},{r['product']}\n" for r in theirs),
        "own.csv": "well,core,base\n" + "".join(f"{well},{well},DBU\n" for well in wells),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    campaign = Campaign.open(tmp_path)
    campaign.refits = False
    campaign.propose(table=tmp_path / "own.csv")
    assert campaign.ingest(shared_file("lab-files/pyparse/openlynx.rpt"), 1).completed == (1,)
    ours = {e.well.name: e.values["yield"] for e in campaign.state().experiments}
    # In B6, PyParse takes a small isomer, which shows only the product's loss of isobutene.
    expected = {row["well"]: float(row["area_percent"]) for row in theirs} | {"B6": 92.87}
    assert {well: x.value for well, x in ours.items()} == pytest.approx(expected, abs=0.01)
    assert [x.doubt for x in ours.values() if x.doubt] == []
    main, isomer = ours["B6"].chromatograms[0].peaks
    assert (main.basis, main.mz) == ("[M+H]+ and time", 299.12)
    assert (isomer.kind, isomer.basis) == ("unknown", "has the mass of product")


def test_a_targetlynx_summary(shared_file, tmp_path):
    file = shared_file("lab-files/targetlynx/compound_summary.txt")
    injections = read_table(file).sheet.report.injections
    assert [one.position for one in injections] == ["1:A,3", "1:A,4", "1:A,5", "1:A,6"]
    areas = {peak.label: peak.area for peak in injections[0].signals[""]}
    assert areas == {"CAT": 5.961, "CQA1": 3749.195, "CAT_MS": 0, "CQA1_MS": 178859.953}
    (cut := tmp_path / "cut.txt").write_bytes(file.read_bytes()[:-40])
    with pytest.raises(PlatewiseError, match="line 35: has no end"):
        read_table(cut)

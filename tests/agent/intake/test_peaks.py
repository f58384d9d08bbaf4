"""Yields from peak areas."""

import pytest

PEAKS = {
    "product": "Product",
    "standard": "IS",
    "response_factor": 0.8,
    "standard_equivalents": 0.5,
}
EXPECTED = {"A1": 75, "A2": 0, "A3": None, "A4": None, "A5": None}


@pytest.fixture
def bench(make_bench):
    return make_bench(results={"peaks": {"yield": PEAKS}})


def test_a_row_for_each_sample(bench):
    text = 'well,product,IS\nA1,"1,200.0",1000\nA2,,990\nA3,500,\nA4,0,30\nA5,#N/A,1000\n'
    assert bench.values(text) == EXPECTED
    assert bench.read(text)[0].raw == "1,200.0 / 1000"


def test_a_row_for_each_peak(bench):
    rows = "A1,IS,1000\nA1,SM,7\nA1,product,1200\nA2,IS,990\nA3,Product,500\nA4,IS,30\nA5,,\n"
    assert bench.values(f"Position,Compound,Area\n{rows}") == EXPECTED
    assert "second Product peak" in bench.refusal(f"well,name,area\n{rows}A1,Product,5\n")
    assert "never names 'Product'" in bench.refusal("well,name,area\nA1,IS,9\nA1,Prod,5\n")


def test_a_product_misspelt_in_one_row_is_no_zero(bench):
    rows = "well,name,area\nA1,IS,1000\nA1,Product,1200\nA2,IS,1000\n"
    assert "'Prodcut' may be a misspelt" in bench.refusal(f"{rows}A2,Prodcut,900\n")
    assert bench.values(f"{rows}A2,By-product,900\n") == {"A1": 75, "A2": 0}


def test_faults(bench):
    assert "response factor" in bench.refusal("well,product,IS\nA1,9000,1000\n")
    assert "no column 'IS'" in bench.refusal("well,product,ISTD\nA1,900,1000\n")
    assert "could be 1200 or 1.200" in bench.refusal('well,product,IS\nA1,"1,200",900\n')


def test_a_plain_yield_is_still_read(bench):
    assert bench.values("well,yield\nA1,40\n") == {"A1": 40}


def test_a_ratio_needs_no_calibration_and_a_yield_does(make_bench):
    peaks, text = {"product": "P", "standard": "IS"}, "well,P,IS\nA1,300,1000\n"
    ratio = make_bench(targets={"product": {"measure": "ratio to standard"}})
    assert ratio.values(text, peaks={"product": peaks}) == {"A1": 0.3}
    assert "needs response_factor" in make_bench().refusal(text, peaks={"yield": peaks})


def test_areas_without_settings_point_to_them(make_bench):
    assert "[results.peaks.yield]" in make_bench().refusal("well,P area,IS area\nA1,3,10\n")


def test_a_zero_beside_a_column_of_unknowns_may_be_doubted(bench):
    text = "well,Product,IS,SM area,Unknown\nA1,800,1000,700,\nA2,,1000,1500,20\nA3,,1000,,1400\n"
    first, dead, lost = bench.read(text)
    assert (first.doubt, dead.doubt) == ("", "")
    assert "starting material is consumed" in lost.doubt

"""Which peak is which, what is made of them, and when that is doubted."""

import pytest

from platewise import PlatewiseError
from platewise_agent.tables import read_bytes
from platewise_campaigns.benchmarks.peaks.command import CASES, judged
from platewise_campaigns.benchmarks.peaks.plates import MadeWell, made_plate
from platewise_campaigns.benchmarks.peaks.reports import labsolutions, openlynx
from tests.chromatograms import (
    ASSAY,
    REACTION,
    awaiting,
    chemstation,
    doubts,
    next_plate,
    peak,
    read,
    run,
    values,
)

AREAS = (400, 0, 800, 100, 550, 0, 900, 250)
YIELDS = [area / 10 for area in AREAS]


@pytest.fixture(scope="module")
def assay():
    results = {"peaks": {"yield": ASSAY}, "compounds": {"standard": {"mz": 155.1}}}
    return awaiting(8, reaction=REACTION, targets={"yield": {}}, results=results)


def as_csv(wells, times=True, known=("product", "halide", "standard")):
    rows = (
        f"{well.name},{p.compound if p.compound in known else 'Unknown'},{p.area}"
        + f",{p.time}" * times
        for well in wells
        for p in well.peaks
    )
    return "\n".join(["well,compound,area" + ",RT (min)" * times, *rows, ""])


@pytest.mark.parametrize("case", CASES)
def test_made_up_plates_are_right_or_doubted(case):
    verdicts = [verdict for seed in range(4) for verdict in judged(case, made_plate(seed))]
    assert verdicts.count("wrong") <= 0.01 * len(verdicts)
    assert verdicts.count("doubted") <= 0.05 * len(verdicts)


def test_a_clean_plate_has_no_doubt_and_leads_back_to_its_peaks(assay):
    found = read(assay, openlynx(run(*AREAS)))
    assert (values(found), doubts(found)) == (YIELDS, {})
    assert (found["A1"].raw, found["A2"].raw) == ("400 / 1000", "no peak / 1000")
    assigned = [(p.compound, p.basis) for p in found["A1"].chromatograms[0].peaks]
    assert assigned[:2] == [("halide", "[M+H]+ and time"), ("product", "[M+H]+ and time")]


@pytest.mark.parametrize(
    ("smiles", "mode", "ions", "basis"),
    [
        ("Brc1ccc2ncccc2c1", "+", [(210.0, 100)], "[M+H]+"),
        ("Clc1ccc(Cl)cc1C(=O)OC", "+", [(227.0, 100), (229.0, 64)], "[M+Na]+"),
        ("CCOC(=O)c1ccccc1", "+", [(168.1, 100)], "[M+NH4]+"),
        ("[Na+].[O-]C(=O)c1ccccc1", "-", [(121.0, 100)], "[M-H]-"),
        ("NC(=O)c1ccccc1", "-", [(166.1, 100)], "[M+HCOO]-"),
        ("C[n+]1ccccc1.[I-]", "+", [(94.1, 100)], "[M]+"),
        ("CC(C)(C)OC(=O)Nc1ccccc1", "+", [(138.1, 100)], "[M+H-C4H8]+"),
    ],
)
def test_adducts_polarities_and_isotopes(smiles, mode, ions, basis):
    wells = [MadeWell("A1", [peak("other", 700), peak("product", 300, ions=ions)])]
    text, campaign = (
        openlynx(wells).replace("ES+", f"ES{mode}"),
        awaiting(1, reaction={"product": smiles}),
    )
    result = read(campaign, text)["A1"]
    assert (result.value, result.chromatograms[0].peaks[0].basis) == (30, f"{basis} and time")
    with pytest.raises(PlatewiseError, match="product in no well"):
        read(campaign, text.replace(f"ES{mode}", "ES-" if mode == "+" else "ES+"))


def test_a_product_that_drifts_out_of_its_name_is_found_or_doubted(assay):
    late = {"product": peak("product", 900, 0.01)._replace(compound="other"), "halide": 100}
    found = read(assay, as_csv(run(*AREAS, A7=late)))
    assert (values(found), doubts(found)) == (YIELDS, {})
    far = run(*AREAS, A7=late | {"product": peak("other", 900)})
    for times in (True, False):
        [(name, doubt)] = doubts(read(assay, as_csv(far, times))).items()
        assert name == "A7" and "halide is consumed" in doubt and "90% of the area" in doubt


@pytest.mark.parametrize(
    ("special", "words"),
    [
        ({"product": 0, "halide": 0, "other": 950}, "halide is consumed and the peak at 1.25 min"),
        ({"product": 100, "halide": 100}, "mass balance is 20%"),
        ({"standard": 400, "product": 220, "halide": 180}, "standard has 40% of its usual area"),
        ({"other": peak("other", 150, -0.235)}, "overlaps the peak at 1.01 min"),
        ({"product": peak("product", 550, ions=[(130.1, 100), (215.1, 30)])}, "only partly"),
        ({"product": peak("product", 550, ions=[(130.1, 100)])}, "but another mass"),
        ({"product": peak("product", 550, 0.15)}, "may be an isomer"),
    ],
)
def test_a_doubtful_analysis_says_why(assay, special, words):
    found = doubts(read(assay, openlynx(run(*AREAS, A5=special))))
    assert list(found) == ["A5"] and words in found["A5"]


def test_a_missed_injection_has_failed_and_is_no_zero(assay):
    nothing, faint = dict.fromkeys(("product", "halide", "standard"), 0), {"standard": 50}
    found = read(assay, openlynx(run(*AREAS, A1=nothing, A3=faint)))
    assert values(found) == [None, 0, None, *YIELDS[3:]]


def test_carry_over_shows_in_a_blank_or_after_every_strong_well(assay):
    wells = run(900, 27, 800, 0, 500, 300, 600, 400)
    blank = MadeWell("blank", [peak("product", 24)])
    text = labsolutions([*wells[:3], blank, *wells[3:]], lambda one: one.compound)
    found = doubts(read(assay, text))
    assert list(found) == ["A2"] and "3.0% of the injection before it" in found["A2"]
    assert doubts(read(assay, openlynx(wells))) == {}
    assert [*doubts(read(assay, openlynx(run(900, 27, 800, 24, 500, 15, 0, 400))))] == [
        "A2",
        "A4",
        "A6",
    ]


def test_an_isomer_is_told_by_its_time_on_this_plate_and_the_next():
    campaign = awaiting(8, reaction=REACTION, results={"compounds": {"standard": {"mz": 155.1}}})
    some = {"A1": {"isomer": 500, "halide": 100}, "A2": {"isomer": 600, "halide": 400}}
    text = openlynx(run(*AREAS, A3={"isomer": 100, "halide": 100}, **some))
    assert (values(found := read(campaign, text)), doubts(found)) == (YIELDS, {})
    assert "has the mass of product" in campaign.ingest(read_bytes(text.encode(), "1"), 1).notes[0]
    mostly = {f"A{n}": {"isomer": 700, "halide": 300 - 10 * n} for n in range(1, 9)}
    text = openlynx(run(*range(10, 90, 10), **mostly))
    assert values(read(campaign, text, next_plate(campaign).number)) == [1, 2, 3, 4, 5, 6, 7, 8]


def test_two_isomers_alike_are_both_named_until_a_time_settles_it():
    text = openlynx(
        run(450, 500, A1={"isomer": 550, "halide": 0}, A2={"isomer": 500, "halide": 0}), True
    )
    campaign = awaiting(2, reaction=REACTION, results={"compounds": {"standard": {"mz": 155.1}}})
    campaign.ingest(table := read_bytes(text.encode(), "report"), 1)
    [doubt, _] = campaign.doubts()
    assert "1.00 min" in doubt.text and "1.10 min" in doubt.text
    campaign.ingest(table, 1, correct=True, compounds={"product": {"time": 1.0}})
    assert (campaign.results()["yield"].tolist(), campaign.doubts()) == ([45, 50], [])


def test_two_isomers_that_recur_are_not_settled_by_the_larger():
    """The wanted product is the lesser one, and two wells have only the other."""
    campaign = awaiting(8, reaction=REACTION, results={"compounds": {"standard": {"mz": 155.1}}})
    wanted = [100, 150, 200, 120, 180, 160, 0, 0]
    other = {f"A{n}": {"isomer": 600, "halide": 400 - x} for n, x in enumerate(wanted, start=1)}
    other["A8"] = {"isomer": 15, "halide": 985}
    campaign.ingest(read_bytes((text := openlynx(run(*wanted, **other))).encode(), "report"), 1)
    assert len(campaign.doubts()) == 8
    assert all("give its time" in doubt.text for doubt in campaign.doubts())
    again = openlynx(run(*[x + 1 for x in wanted], **other))
    assert len(doubts(read(campaign, again, next_plate(campaign).number))) == 8
    timed = {"product": {"time": 1.0}}
    campaign.ingest(read_bytes(text.encode(), "report"), 1, correct=True, compounds=timed)
    assert campaign.results()["yield"].tolist()[:8] == [x / 10 for x in wanted]
    assert campaign.doubts() == []


def test_one_table_gives_every_quantity():
    targets = {name: {"goal": "none"} for name in ("conversion", "halide", "selectivity", "ee")}
    targets = {"yield": {}, "purity": {"measure": "area %"}, **targets}
    targets["debromo"] = {"goal": "min", "measure": "area %"}
    compounds = {"R": {"time": 1.0}, "S": {"time": 1.1}, "halide": {"time": 0.7}}
    compounds |= {"debromo": {"structure": "c1ccc2ncccc2c1"}, "standard": {"time": 1.5}}
    peaks = {"yield": ASSAY | {"response_factor": 0.8}, "ee": {"product": "R", "against": "S"}}
    peaks["selectivity"] = {"against": "debromo"}
    results = {"peaks": peaks, "compounds": compounds}
    campaign = awaiting(2, reaction=REACTION, targets=targets, results=results)
    text = openlynx(run(540, 0, A1={"isomer": 60, "halide": 200, "other": 200}))
    found = {name: values(read(campaign, text, target=name)) for name in targets}
    assert found == {
        "yield": [75, 0],
        "purity": [60, 0],
        "conversion": [75, 0],
        "halide": [20, 100],
        "selectivity": [3, None],
        "ee": [80, None],
        "debromo": [20, 0],
    }


def test_a_chiral_run_may_come_in_a_file_of_its_own():
    results = {"peaks": {"ee": {"product": 5.2, "against": 6.1}}}
    campaign = awaiting(
        2, reaction=REACTION, targets={"yield": {"measure": "area %"}, "ee": {}}, results=results
    )
    first = openlynx(run(400, 800, A1={"standard": 0}, A2={"standard": 0}))
    assert not campaign.ingest(read_bytes(first.encode(), "first"), 1).completed
    chiral = "well,RT,area\nA1,5.22,95\nA1,6.13,5\nA2,5.23,30\nA2,6.15,70\n"
    assert campaign.ingest(read_bytes(chiral.encode(), "chiral"), 1).completed
    assert campaign.results()[["yield", "ee"]].to_numpy().tolist() == [[40, 90], [80, -40]]


def test_repeat_injections_are_averaged_where_they_are_said_to_be_such(assay):
    numbered = "well,injection,yield\nA1,1,41.2\nA1,2,41.8\nA2,1,10\nA2,2,30\nA3,1,\nA3,2,76\n"
    found = read(assay, numbered)
    assert (values(found), found["A1"].raw) == ([41.5, 20, 76], "mean of 41.2; 41.8")
    assert doubts(found) == {"A2": "Its injections disagree: 10% and 30%."}
    plain = numbered.replace("injection", "notes")
    with pytest.raises(PlatewiseError, match="give --replicates"):
        read(assay, plain)
    assert read(assay, plain, replicates=True) == found
    first, second = (run(area)[0] for area in (400, 420))
    text = "".join(
        chemstation(w, None, n, n, lambda p: p.compound) for n, w in ((1, first), (2, second))
    )
    [result] = read(assay, text).values()
    assert (result.value, len(result.chromatograms)) == (41, 2)


def test_a_starting_material_that_never_shows_its_mass_is_no_full_conversion():
    campaign = awaiting(2, reaction=REACTION, targets={"conversion": {}})
    dark = {"halide": peak("halide", 600, ions=[(102.9, 100)])}
    text = openlynx(run(400, 400, A1=dark, A2=dark))
    with pytest.raises(PlatewiseError, match="halide in no well, and it may not ionize"):
        read(campaign, text)
    found = read(campaign, text, target="conversion", compounds={"halide": {"time": 0.7}})
    assert values(found) == [40, 40]

"""Whole campaigns that use several features at once, read as a chemist would read them."""

import pandas as pd
import pytest

from tests.bench import cli, edit, learnt
from tests.imperfect import YIELD, begin, measure, reading, report_text, truth

IMPURITY = '[targets.dimer]\ngoal = "min"\nunit = "%"\n'


def ingest(campaign, tmp_path, text, fails=False):
    (file := tmp_path / "results.csv").write_text(text, encoding="utf-8")
    return cli("ingest", campaign.folder, file, "--plate", 1, fails=fails)


def test_a_small_impurity_that_is_declared_in_percent_is_not_taken_for_a_fraction(tmp_path):
    campaign = begin(tmp_path / "c", YIELD + IMPURITY, size=3)
    campaign.propose()
    fractions = "well,yield,dimer\nA1,0.8,0.39\nA2,0.6,0.12\nA3,0.7,0.9\n"
    assert "--unit fraction" in ingest(campaign, tmp_path, fractions, fails=True)
    ingest(campaign, tmp_path, "well,yield,dimer\nA1,80,0.39\nA2,60,0.12\nA3,70,0.9\n")
    assert learnt(campaign) == [0.12, 0.39, 0.9, 60, 70, 80]


@pytest.mark.parametrize(
    "cells", ["clogged,,", "not injected,,", "0,Spilled,", "0,leak,", "0,ok,tip blocked"]
)
def test_a_mishap_fails_the_well_wherever_it_is_written(tmp_path, cells):
    campaign = begin(tmp_path / "c", size=3)
    campaign.propose()
    rows = f"A1,80,,not clogged\nA2,{cells}\nA3,70,,failed\n"
    ingest(campaign, tmp_path, f"well,yield,status,comment\n{rows}")
    assert (learnt(campaign), campaign.status().plates[0].failed) == ([70, 80], 1)


@pytest.mark.parametrize("cell", [0, "<2"])
def test_a_screen_in_which_nothing_worked_has_nothing_to_confirm(tmp_path, cell):
    campaign = begin(tmp_path)
    measure(campaign, reading(cell))
    said = cli("recommend", tmp_path)
    assert "Nothing has worked yet, so this is only the least bad" in said
    assert "Alternative" not in said and "Repeat" not in said


def test_a_plate_that_reads_low_does_not_drag_down_the_repeat_of_its_best_well(tmp_path):
    campaign = begin(tmp_path)
    measure(campaign)
    measure(campaign, lambda wells, yields: (0.55 * yields).round(1))
    measure(campaign)
    assert set(campaign.state().account.offsets) == {2}
    for one in campaign.status(best=100).best:
        if one.confirmed:
            assert one.mean["yield"] == pytest.approx(
                truth(pd.DataFrame([one.condition]))[0], abs=6
            )
    assert any(one.wells[0].startswith("plate 2") for one in campaign.status(best=100).best)


def test_a_report_from_before_the_list_of_written_files_is_renewed(tmp_path):
    campaign = begin(tmp_path, size=4)
    cli("report", tmp_path)
    (tmp_path / ".platewise-written").unlink()
    measure(campaign)
    cli("report", tmp_path)
    assert "4 results" in (tmp_path / "report.html").read_text()
    (tmp_path / ".platewise-written").unlink()
    (tmp_path / "report.html").write_text("<!doctype html><title>My notes on platewise</title>")
    assert "--force" in cli("report", tmp_path, fails=True)


def test_status_gives_no_best_of_a_mere_record_and_counts_what_is_set_aside(tmp_path):
    campaign = begin(tmp_path, YIELD + '[targets.halide]\ngoal = "none"\n', size=4)
    measure(campaign, **{"yield": truth, "halide": lambda _: [1000, 1000, 1000, 1240]})
    campaign.reject(1, wells=["A1"])
    assert set(campaign.status().plates[0].best) == {"yield"}
    said = cli("status", tmp_path)
    assert "3 wells measured, and 1 more set aside" in said and "1060" in said


def test_the_map_of_a_small_impurity_is_not_all_zeros(tmp_path):
    campaign = begin(tmp_path / "c", IMPURITY, size=3)
    campaign.propose()
    assert "0.39 0.12  0.4" in ingest(campaign, tmp_path, "well,dimer\nA1,0.39\nA2,0.12\nA3,0.4\n")


def test_the_report_of_a_scope_answers_for_each_substrate_and_names_bare_numbers(tmp_path):
    rest = '[factors.eq]\nvalues = [1, 2]\n[substrates]\nfactors = ["solvent"]\n'
    campaign = begin(tmp_path, YIELD + rest)
    wells = measure(campaign)
    campaign.propose(table=wells.head(2)[["well", *campaign.spec.factors]])
    campaign.ingest(wells.head(2)[["well"]].assign(**{"yield": truth(wells.head(2))}), plate=2)
    text = report_text(campaign)
    answers = campaign.status().outlook.scope
    assert len(answers) == 5 and all(answer.text in text for answer in answers)
    assert f"{wells.solvent[0]} · eq {wells['eq'][0]:g}" in text


def test_a_forbid_rule_that_compares_two_factors_is_pointed_to_require(tmp_path):
    factors = "[factors.acid]\nvalues = [1, 2]\n[factors.base]\nvalues = [1, 2]\n"
    (tmp_path / "campaign.toml").write_text(
        factors + YIELD + '[[forbid]]\nbase = { below = "acid" }'
    )
    assert "[[require]]" in cli("check", tmp_path, fails=True)


def test_nobody_is_told_to_stop_while_a_reagent_has_never_been_tried(tmp_path):
    campaign = begin(tmp_path, YIELD + '[[forbid]]\nligand = ["L0"]\n')
    for _ in range(3):
        measure(campaign)
    assert "Stop here" in cli("status", tmp_path)
    edit(tmp_path, '[[forbid]]\nligand = ["L0"]\n', "[[forbid]]\nligand = ['L1']\n")
    assert "may pay: no well has had ligand L0 yet" in cli("status", tmp_path, "--advice")


def test_advice_does_not_expect_a_perfect_yield(tmp_path):
    campaign = begin(tmp_path)
    measure(campaign, lambda _, yields: yields - 25)
    measure(campaign, lambda _, yields: yields + 95 - yields.max())
    campaign.accept(2, wells=["A1:D6"])
    assert "is 95%, and two more plates may raise it further" in cli("status", tmp_path)


def test_a_bound_is_neither_a_measurement_nor_a_miss(tmp_path):
    campaign = begin(tmp_path, YIELD + IMPURITY + "at_most = 0.15\n")
    for _ in range(2):
        dimer = lambda wells: ["<LOQ" if x == "L2" else 0.3 + int(x[1]) / 10 for x in wells.ligand]  # noqa: E731
        measure(campaign, **{"yield": truth, "dimer": dimer})
    best = campaign.status().best[0]
    assert best.condition["ligand"] == "L2" and "<0.3% (may miss 0.15%)" in best.scores
    said = cli("recommend", tmp_path).partition("Alternative")[0]
    assert "ligand L2" in said and "measured <0.3%" in said and "was measured" not in said


def test_below_the_limit_of_quantitation_is_a_bound_in_any_unit(tmp_path):
    campaign = begin(tmp_path / "c", '[targets.Pd]\ngoal = "min"\nunit = "ppm"\n', size=3)
    campaign.propose()
    assert "write the limit" in ingest(campaign, tmp_path, "well,Pd\nA1,<LOQ\n", fails=True)
    ingest(campaign, tmp_path, "well,Pd\nA1,<LOQ\nA2,140\nA3,35\n")
    assert campaign.status().best[0].scores == "Pd <35 ppm"


def test_a_plate_of_ones_own_may_list_empty_wells_and_notes_but_no_other_factor(tmp_path):
    campaign, file = begin(tmp_path / "c"), tmp_path / "mine.csv"
    rows = "A1,L1,B1,S1,LiCl\nA2,,,,\nA3,L1,B1,S1,water\nA4,L2,B1,S1,LiCl\nA5,L2,B1,S1,water\n"
    file.write_text("well,ligand,base,solvent,additive\n" + rows)
    refusal = cli("propose", campaign.folder, "--from", file, fails=True)
    assert "'additive' varies" in refusal and "--" not in refusal
    file.write_text("well,ligand,base,solvent,notes\n" + rows)
    assert [well.name for well in campaign.propose(table=file).wells] == ["A1", "A3", "A4", "A5"]


def test_a_recalibrated_file_of_one_plate_is_not_stored_on_the_next(tmp_path):
    campaign, file = begin(tmp_path / "c", size=12), tmp_path / "again.csv"
    wells = measure(campaign, lambda wells, _: pd.Series(range(11, 95, 7), dtype=float))
    campaign.propose()
    again = [round(1.03 * value, 1) for value in range(11, 95, 7)]
    pd.DataFrame({"well": wells.well, "yield": again}).to_csv(file, index=False)
    refusal = cli("ingest", campaign.folder, file, "--plate", 2, fails=True)
    assert "is for plate 1 by its values" in refusal


def test_micrograms_per_gram_are_ppm(tmp_path):
    campaign = begin(tmp_path / "c", '[targets.Ni]\ngoal = "min"\nunit = "ppm"\n', size=2)
    campaign.propose()
    ingest(campaign, tmp_path, "well,Ni (µg/g)\nA1,40\nA2,7\n")
    assert learnt(campaign) == [7, 40]


def test_two_slips_are_given_their_remedies(tmp_path):
    begin(tmp_path).propose()
    vary = ("A1", "--plate", 1, "--vary", "temperature=5")
    assert "add it to the campaign file" in cli("robustness", tmp_path, *vary, fails=True)
    edit(tmp_path, YIELD, YIELD + '[require]\nrule = "a < b"\n')
    assert "[[require]]" in cli("check", tmp_path, fails=True)

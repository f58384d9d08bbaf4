"""Which plate a file is for, and what was really in its wells."""

import pytest

from platewise_agent.domain.plates import PlateState
from platewise_agent.intake import sample_list
from platewise_agent.tables import table_bytes

TEXT = "well,yield\nA1,40\nA2,50\n"


@pytest.fixture
def two(make_bench):
    return make_bench(plates=2)


def plates_of(readings):
    return {reading.plate for reading in readings}


def typed_in(plate, **changes):
    frame = plate.to_frame().assign(**{"yield": range(10, 30)})
    for column, value in changes.items():
        frame[column] = [value, *frame[column][1:]]
    return table_bytes(frame)


def test_a_file_that_fits_two_plates_is_refused(two):
    assert "could be for plate 1 or 2; give --plate" in two.refusal(TEXT)
    assert plates_of(two.read(TEXT, plate=2)) == {2}
    assert "no plate 3" in two.refusal(TEXT, plate=3)


def test_the_only_plate_that_awaits_results(two):
    two.move(1, PlateState.COMPLETE)
    held = {(1, "A1", "yield"): 4.0, (1, "A2", "yield"): 5.0}
    assert plates_of(two.read(TEXT, held=held)) == {2}
    assert "plate 1 or 2" in two.refusal(TEXT, held=held, correcting=True)
    assert "plate 1 or 2" in two.refusal(TEXT, held=held, name="Plate1 rerun.csv")


def test_a_file_saved_again_is_not_the_next_plate(two):
    two.move(1, PlateState.COMPLETE)
    held = {(1, "A1", "yield"): 40.0, (1, "A2", "yield"): 50.0}
    assert plates_of(two.read(TEXT.replace(",", ";"), held=held)) == {1}


def test_a_second_target_may_be_for_a_finished_plate(make_bench):
    two = make_bench(plates=2, targets={"yield": {}, "ee": {}})
    two.move(1, PlateState.COMPLETE)
    assert "plate 1 or 2" in two.refusal("well,ee\nA1,90\n", held={(1, "A1", "yield"): 4.0})


def test_sample_names_find_plate_and_well(two):
    first, second = (sample_list(plate)["sample_name"] for plate in two.plates)
    text = (
        f"Data File,Location,yield\n{second[1].lower()}_002.raw,1:A,40\n"
        f"Blank 1,2:A,0\n2027_{first[12]}.raw,3:A,50\n"
    )
    assert [(r.plate, r.well, r.value) for r in two.read(text)] == [(2, "A2", 40), (1, "B1", 50)]
    assert "not for plate 1" in two.refusal(text, plate=1)
    assert "'aspirin' is not a well" in two.refusal(text + "aspirin,4:A,60\n")


def test_samples_of_another_campaign_are_refused(bench):
    text = "sample,well,yield\nbcdfgh-P001-A01,A1,40\n"
    assert "another campaign" in bench.refusal(text, plate=1)


def test_other_ways_to_name_the_plate(two):
    assert plates_of(two.read("plate,well,yield\n1,A1,4\nPlate 2,A1,5\n")) == {1, 2}
    assert plates_of(two.read(f"Run of {two.plates[1].id}\n{TEXT}")) == {2}
    assert plates_of(two.read(TEXT, name="inbox/plate-002-results.csv")) == {2}
    assert "not for plate 1" in two.refusal(TEXT, name="plate-002-results.csv", plate=1)
    assert plates_of(two.read("barcode,well,yield\nX771,A1,4\n", plate=2)) == {2}
    assert "several plates" in two.refusal("barcode,well,yield\nX7,A1,4\nX8,A2,4\n", plate=2)


def test_a_cancelled_plate_takes_no_results(two):
    two.move(1, PlateState.CANCELLED)
    assert "cancelled" in two.refusal(TEXT, plate=1)
    assert "cancelled" in two.refusal(typed_in(two.plates[0]))
    assert plates_of(two.read(TEXT)) == {2}


def test_the_plate_file_with_yields_typed_in(two):
    readings = two.read(typed_in(two.plates[1]))
    assert [(r.plate, r.value, r.condition) for r in readings] == [
        (2, v, None) for v in range(10, 30)
    ]
    assert "A1 of plate 1 has PPh3" in two.refusal(typed_in(two.plates[1]), plate=1)


def test_the_plate_file_without_yields(bench):
    frame = bench.plates[0].to_frame()
    assert "no column 'yield'" in bench.refusal(table_bytes(frame))
    assert "type the results in" in bench.refusal(table_bytes(frame.assign(**{"yield": ""})))


def test_the_plate_file_after_excel_and_pandas(bench):
    data = typed_in(bench.plates[0])
    for ours, theirs in ((b",0012,", b",12,"), (b",1-2,", b",02-Jan,"), (b",NA,", b",,")):
        assert ours in data
        data = data.replace(ours, theirs)
    assert [reading.condition for reading in bench.read(data)] == [None] * 20


def test_a_logged_value_is_kept_beside_the_plan(bench):
    plate = bench.plates[0]
    first, second, *_ = bench.read(typed_in(plate, temperature=61.2))
    assert first.condition == {**plate.wells[0].condition, "temperature": 61.2}
    assert second.condition is None
    assert "row 2, column 'temperature': 600" in bench.refusal(typed_in(plate, temperature=600))
    both = "well,temperature,Temperature (actual),yield\nA1,60,58,4\n"
    assert bench.read(both)[0].condition["temperature"] == 58
    assert "is in K" in bench.refusal("well,Temperature (K),yield\nA1,333,4\n")


def test_another_reagent_needs_the_users_word(bench):
    data = typed_in(bench.plates[0], ligand="PMe3")
    assert "--as-run" in bench.refusal(data)
    assert bench.read(data, as_run=True)[0].condition["ligand"] == "PMe3"


def test_numbers_alone_reveal_the_wrong_plate(make_bench):
    two = make_bench(plates=2, factors={"time": {"values": [1, 2, 3]}})
    assert "conditions of plate 2" in two.refusal(typed_in(two.plates[1]), plate=1)

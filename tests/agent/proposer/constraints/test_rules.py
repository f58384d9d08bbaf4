from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from platewise import Campaign
from platewise_agent.core.errors import InputError, SpaceExhaustedError
from platewise_agent.domain.history import History, Observation
from platewise_agent.loop.loading import parse_spec
from platewise_agent.proposer import propose
from platewise_agent.proposer.constraints.feasibility import feasibility_faults
from platewise_agent.space import Space
from platewise_agent.spec import Spec
from tests.plate_rules import check_plate, position

HEAT = {"values": [40, 60, 80], "unit": "°C"}


def campaign(plate, counts=(8, 6, 6), **factors):
    named = zip("abcde", counts, strict=False)
    listed = {n: {"labels": [f"{n}{i}" for i in range(count)]} for n, count in named}
    merged = {name: listed.get(name, {}) | factors.get(name, {}) for name in listed | factors}
    return {"plate": plate, "factors": merged, "targets": {"yield": {}}}


def additive(condition):
    return 5.0 * sum(int(condition[name][1:]) for name in "abc")


def run(raw, plates, measure=additive):
    spec, dosed, found = parse_spec(raw, Path()), [], []
    for number in range(plates):
        seen = [Observation(condition, "yield", measure(condition)) for condition in dosed]
        found.append(plate := propose(spec, History(seen, dosed, {}, number + 1, number, dosed)))
        check_plate(raw, plate.wells, plate.note, dosed)
        dosed = [*dosed, *(well.condition for well in plate.wells)]
    return found


def having(plate, role):
    return [well for well in plate.wells if well.role == role]


@pytest.mark.parametrize("wells", [24, 48, 96, 384, 1536])
def test_every_format_is_filled_under_rows_and_columns(wells):
    plate = {"size": wells, "format": wells}
    raw = campaign(plate, (10, 14, 30, 30), a={"per": "row"}, b={"per": "column"}, t=HEAT)
    assert len(run(raw, 1)[0].wells) == wells


def test_rows_and_columns_avoid_forbidden_crossings():
    raw = campaign({"size": 24}, (5, 8, 6, 6, 6), a={"per": "row"}, b={"per": "column"})
    raw["forbid"] = [{"a": [f"a{n}"], "b": [f"b{n}", f"b{n + 3}"]} for n in range(5)]
    assert [len(plate.wells) for plate in run(raw, 2)] == [24, 24]


def test_blocks_share_a_plate_that_is_not_full():
    plate = {"size": 48, "blocks": ["A1:D12", "E1:H12"]}
    (first,) = run(campaign(plate, t=HEAT | {"per": "block"}), 1)
    assert sorted(Counter(well.condition["t"] for well in first.wells).values()) == [24, 24]


def test_a_first_plate_is_balanced_among_the_levels_that_it_may_use():
    raw = campaign({"size": 48, "max_levels": {"a": 4}}, (20, 6, 8), t=HEAT)
    (first,) = run(raw, 1)
    counts = {n: set(Counter(w.condition[n] for w in first.wells).values()) for n in "abc"}
    assert counts == {"a": {12}, "b": {8}, "c": {6}}
    assert first.wells[0].condition["t"] == 60


def test_a_cap_on_stocks_is_spent_so_that_the_plate_is_full():
    plates = run(campaign({"size": 96, "max_stocks": 14}, (7, 7, 7)), 1)
    assert len(plates[0].wells) == 96  # only 4 × 5 × 5 gives so many


def test_capped_levels_move_to_the_best():
    plates = run(campaign({"size": 24, "max_levels": {"a": 3}}, (9, 6, 6)), 5)
    assert max(additive(w.condition) for plate in plates for w in plate.wells) == 90


def test_a_short_plate_names_its_rules():
    raw = campaign({"size": 24, "same": ["b"], "max_levels": {"a": 2}})
    (first,) = run(raw, 1)
    assert len(first.wells) == 12
    assert "max_levels (a = 2) and same (b)" in first.note
    faults, (warning,) = feasibility_faults(parse_spec(raw, Path()))
    assert not faults and "only 12 of its 24 wells" in warning


def test_a_limited_reagent_is_counted_over_plates_with_their_failed_wells(tmp_path):
    text = '[factors.a]\nlabels = ["rare", "x"]\nmax_wells = { rare = 7 }\n[factors.b]\n'
    text += "range = [1, 40]\nstep = 1\n[plate]\nsize = 10\n[targets.yield]"
    (tmp_path / "campaign.toml").write_text(text, encoding="utf-8")
    opened = Campaign.open(tmp_path)
    opened.cancel(opened.propose().number)
    for _ in range(3):
        wells = (plate := opened.propose()).to_frame()
        values = np.where(wells["a"] == "rare", [np.nan, 90, 80] * 3 + [70], 5)
        opened.ingest(pd.DataFrame({"well": wells["well"], "yield": values}), plate=plate.number)
    assert opened.results()["a"].value_counts().to_dict() == {"x": 23, "rare": 7}


@pytest.mark.parametrize(("more", "copies"), [({}, [2] * 12), ({"replicated": 3}, [2] * 3)])
def test_replicates_are_labelled(more, copies):
    for plate in run(campaign({"size": 24, "replicates": 2, **more}), 2):
        counts = Counter(str(well.condition) for well in plate.wells)
        assert [count for count in counts.values() if count > 1] == copies
        by_name = {well.name: well for well in plate.wells}
        for well in having(plate, "replicate"):
            assert (
                by_name[well.reason.removeprefix("Replicate of ")[:-1]].condition == well.condition
            )


def test_a_control_may_use_a_level_that_experiments_may_not():
    control = {"name": "no catalyst", "condition": {"a": "a0"}, "wells": ["D6"]}
    raw = campaign({"size": 20, "controls": [control]}, a={"per": "row"}, t=HEAT)
    for plate in run(raw | {"forbid": [{"a": ["a0"]}]}, 2):
        found = [(w.name, w.reason) for w in plate.wells if w.condition["a"] == "a0"]
        assert found == [("D6", "Control: no catalyst.")] and len(plate.wells) == 20


def test_pins_run_once_and_wait_for_their_temperature():
    pins = [{"condition": {"a": "a0", "b": "b0", "c": "c0", "t": t}} for t in (80, 40)]
    raw = campaign({"size": 12, "pinned": pins}, t=HEAT)
    plates = run(raw, 3)
    pinned = [[well.condition for well in having(plate, "pinned")] for plate in plates]
    assert pinned == [[pins[0]["condition"]], [pins[1]["condition"]], []]
    assert "pinned (item 2)" in plates[0].note
    assert feasibility_faults(parse_spec(raw, Path())) == ([], [])


def test_a_reference_repeats_the_best_hit_and_waits_for_one():
    raw = campaign({"size": 24, "reference": 2, "max_levels": {"a": 2}})
    first, second = run(raw, 2)
    best = max(additive(well.condition) for well in first.wells)
    assert not having(first, "reference")
    assert [additive(well.condition) for well in having(second, "reference")] == [best] * 2
    assert not having(run(raw, 2, lambda c: additive(c) / 10)[1], "reference")


def test_a_reference_is_known_at_its_temperature_whenever_that_was_run_before():
    plates, earlier = run(campaign({"size": 12, "reference": 2}, t=HEAT), 5), []
    for plate in plates:
        for well in having(plate, "reference"):
            assert (well.condition in earlier) == any(
                c["t"] == well.condition["t"] for c in earlier
            )
        earlier += [well.condition for well in plate.wells]
    assert [len(having(plate, "reference")) for plate in plates] == [0, 2, 2, 2, 2]


def test_the_last_plate_of_a_budget_reruns_the_best_in_duplicate():
    def measure(condition):
        return additive(condition) * condition["t"] / 90 + int(condition["a"][1]) / 10

    *earlier, last = run(campaign({"size": 24}, t=HEAT) | {"plates": 3}, 3, measure)
    assert not any(having(plate, "replicate") for plate in earlier)
    results = [well.condition for plate in earlier for well in plate.wells]
    heat = max(results, key=measure)["t"]
    best = sorted(measure(c) for c in results if c["t"] == heat)[-3:]
    assert sorted(measure(well.condition) for well in having(last, "replicate")) == sorted(best * 2)
    assert len(last.wells) == 24


def test_controls_alone_make_no_plate():
    raw = campaign({"size": 9, "controls": [{"condition": {"a": "a0"}}]}, (2, 2, 2))
    with pytest.raises(SpaceExhaustedError):
        run(raw, 2)


def test_shared_reagents_fall_in_rows_and_columns():
    (plate,) = run(campaign({"size": 96}, (12, 8, 1)), 1)
    lines = defaultdict(set)
    for well in plate.wells:
        row, column = position(well.name)
        lines["row", row].add(well.condition["b"])
        lines["column", column].add(well.condition["a"])
    assert {len(levels) for levels in lines.values()} == {1}


@pytest.mark.parametrize(
    ("ligand", "absent", "size"),
    [
        ({"substances": {"PMe3": "CP(C)C", "None": ""}}, "n/a", 3),
        ({"labels": ["x", "y"], "choose": [0, 2]}, (), 5),
        ({"labels": ["x", "y"], "choose": [1, 2]}, ("n/a",), 4),
        ({"values": [1, 2]}, 0, 3),
    ],
)
def test_a_factor_applies_only_with_certain_levels_of_another(ligand, absent, size):
    raw = campaign({"size": 9}, (2,), ligand=ligand | {"only_with": {"a": ["a0"]}})
    spec = parse_spec(raw, Path())
    wells = propose(spec, History()).wells
    assert [w.condition["ligand"] for w in wells if w.condition["a"] == "a1"] == [absent]
    assert len(wells) == Space.of(spec).size == size
    assert Spec.model_validate_json(spec.model_dump_json()) == spec


def test_rules_on_a_solvent_hold_for_its_mixtures():
    raw = campaign({"size": 48, "max_levels": {"a": 3}}, (6, 6), a={"mix": 2}, t=HEAT)
    spec = parse_spec(raw | {"forbid": [{"a": ["a0"], "b": ["b0", "b1"]}]}, Path())
    assert Space.of(spec).size == 3 * (141 * 6 - 46 * 2)
    wells = propose(spec, History()).wells
    solvents = {part for w in wells for part in w.condition["a"].split()[0].split("/")}
    assert len(wells) == 48 and len(solvents) == 3


@pytest.mark.parametrize(
    ("plate", "factors", "fault"),
    [
        ({"empty": ["top"]}, {}, "'top' is no well"),
        ({"format": 24, "empty": ["H1"]}, {}, "format 24 has no H1"),
        ({"blocks": ["A1:H7", "A7:H12"]}, {}, "blocks overlap"),
        ({}, {"a": {"per": "block"}}, "say where the blocks are"),
        ({"same": ["a"]}, {"a": {"per": "row"}}, 'a is also per = "row"'),
        ({"max_levels": {"a": 1}}, {"a": {"choose": 2}}, "a well takes 2 levels of a"),
        ({"size": 2, "reference": 2}, {}, "leaves none"),
        ({"pinned": [{"condition": {"a": "a99"}}]}, {}, "'a99' is not a level of a"),
        ({}, {"a": {"max_wells": {"z": 1}}}, "'z' is not a level"),
        ({}, {"a": {"only_with": {"a": ["a0"]}}}, "names the factor itself"),
        ({}, {"a": {"only_with": {"z": ["a0"]}}}, "'z' is not a factor"),
        ({}, {"a": {"mix": 2, "step": 30}}, "divides 100"),
        ({}, {"a": {"mix": 4, "step": 1}}, "use a larger step"),
    ],
)
def test_a_rule_that_cannot_be_meant_is_refused(plate, factors, fault):
    with pytest.raises(InputError, match=fault):
        parse_spec(campaign(plate, **factors), Path())

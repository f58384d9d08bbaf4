"""Random campaign files, whose every plate is held to an independent checker."""

import zlib
from itertools import combinations, product
from pathlib import Path

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from platewise_agent.core.errors import InputError, SpaceExhaustedError
from platewise_agent.domain.history import History, Observation
from platewise_agent.loop.loading import parse_spec
from platewise_agent.proposer import propose
from tests.plate_rules import allowed, check_plate


def labels(name, count):
    return [f"{name}{n}" for n in range(count)]


def maybe(draw, chance=3):
    return draw(st.integers(1, chance)) == chance


@st.composite
def campaigns(draw):
    most = draw(st.sampled_from([3, 5, 14]))
    factors = {name: {"labels": labels(name, draw(st.integers(2, most)))} for name in "abcd"}
    factors["t"] = {"values": [40, 60, 80], "unit": "°C"}
    plate = {"format": 24, "size": draw(st.integers(6, 21)), "max_levels": {}}
    raw = {"factors": factors, "plate": plate, "targets": {"yield": {}}, "forbid": []}
    if maybe(draw):
        factors["d"]["choose"] = [draw(st.integers(0, 1)), 2]
    elif maybe(draw):
        factors["d"]["only_with"] = {"c": ["c0"]}
    for name, factor in factors.items():
        rule = draw(st.sampled_from([""] * 5 + ["same", "cap", "cap", "row", "column", "block"]))
        if rule == "same":
            plate.setdefault("same", []).append(name)
        elif rule == "cap":
            plate["max_levels"][name] = draw(st.integers(1, 4))
        elif rule:
            factor["per"] = rule
        if rule == "block":
            plate["blocks"] = ["A1:D3", "A4:D6"]
    for _ in range(draw(st.integers(0, 2))):
        first, second = draw(st.permutations("abcd"))[:2]
        other = {"t": {"above": 50}} if maybe(draw) else {second: [f"{second}1"]}
        raw["forbid"].append({first: [f"{first}{draw(st.integers(0, 1))}"], **other})
    optional = {
        "max_stocks": st.integers(4, 10),
        "empty": st.just(["A1", "D5:D6"]),
        "replicates": st.integers(2, 3),
        "reference": st.just(2),
        "controls": st.sampled_from([2, ["B2"]]).map(
            lambda wells: [{"condition": {"a": "a1", "b": "b0"}, "wells": wells}]
        ),
        "pinned": st.just([{"condition": {"a": "a0", "t": 80}}, {"condition": {"t": 40}}]),
    }
    plate |= {key: draw(values) for key, values in optional.items() if maybe(draw)}
    if maybe(draw):
        factors["a"]["max_wells"] = {"a0": draw(st.integers(0, 9))}
    return raw | {"seed": draw(st.integers(0, 99))} | ({"plates": 3} if maybe(draw) else {})


def measure(condition):
    return sum(zlib.crc32(repr(level).encode()) % 20 for level in condition.values())


def plates_of(raw, count, offered=None, taken=()):
    spec, dosed = parse_spec(raw, Path()), []
    for number in range(count):
        seen = [Observation(condition, "yield", measure(condition)) for condition in dosed]
        history = History(seen, [*taken, *dosed], {}, number + 1, number, dosed)
        try:
            plate = propose(spec, history, offered)
        except SpaceExhaustedError:
            return
        yield plate, list(dosed)
        dosed += [well.condition for well in plate.wells]


@settings(max_examples=20)
@given(campaigns())
def test_every_plate_obeys_every_rule(raw):
    try:
        parse_spec(raw, Path())
    except InputError:
        assume(False)
    for plate, earlier in plates_of(raw, 3):
        check_plate(raw, plate.wells, plate.note, earlier)


@settings(max_examples=25)
@given(st.data())
def test_a_nearly_spent_space_fills_as_many_wells_as_any_choice_of_levels(data):
    names = {name: labels(name, 5) for name in "abc"}
    caps = {name: data.draw(st.integers(1, 3)) for name in "ab"}
    raw = {
        "factors": {name: {"labels": levels} for name, levels in names.items()}
        | {"t": {"values": [40, 80], "unit": "°C"}},
        "plate": {"size": 12, "max_levels": caps},
        "targets": {"yield": {}},
        "forbid": [{"a": ["a0"], "b": ["b0", "b1"]}],
    }
    every = [dict(zip("abct", x, strict=True)) for x in product(*names.values(), [40.0, 80.0])]
    rng = data.draw(st.randoms(use_true_random=False))
    left = rng.sample([c for c in every if allowed(raw, c)], data.draw(st.integers(1, 80)))
    by_list = data.draw(st.booleans())
    taken = [] if by_list else [condition for condition in every if condition not in left]
    for plate, earlier in plates_of(raw, 2, left if by_list else None, taken):
        check_plate(raw, plate.wells, plate.note, earlier)
        assert all(well.condition in left for well in plate.wells)
        most = max(
            sum(c["a"] in a and c["b"] in b and c["t"] == t and c not in earlier for c in left)
            for a in combinations(names["a"], caps["a"])
            for b in combinations(names["b"], caps["b"])
            for t in (40, 80)
        )
        assert len(plate.wells) == min(most, 12)

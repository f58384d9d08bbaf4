"""The printed sheet, followed word for word, gives each well its amounts."""

import random
import re
from collections import Counter, defaultdict

import pytest
from bs4 import BeautifulSoup

from platewise_adapters.worklists.sheet import page
from platewise_agent.core.errors import InputError
from platewise_agent.core.formats import FORMATS, ROW_NAMES, well_name, well_names, well_position
from platewise_agent.domain.plates import Plate, PlateState, Well
from platewise_agent.dosing.plan import plan_plate
from platewise_agent.spec.plate import wells_in
from tests.dosed import SMALL, spec_of

FACTORS = {
    "ligand": {"labels": ["L1", "L2", "L3", "None"]},
    "base": {"labels": ["K3PO4", "CsF", "DBU"]},
    "solvent": {"labels": ["THF", "DMF"]},
    "loading": {"values": [5, 10]},
}


def random_plate(seed):
    """Stripes of random widths, with a few odd wells and a few empty ones."""
    rng = random.Random(seed)
    plate_format, premix = rng.choice([96, 96, 384]), {"premix": "both"} if seed % 2 else {}
    levels = {"K3PO4": {"solvent": "water", "after": "top up"}, "CsF": {"form": "solid"}}
    steps = [
        {"add": "ligand", "mol_percent": "loading", "stock": 0.05, "solvent": "THF", "mw": 200},
        {"add": "base", "equivalents": 2, "stock": 1, "mw": 200, "levels": levels},
        {"add": "halide", "equivalents": 1, "stock": 0.5, "mw": 200, **premix},
        {"add": "amine", "equivalents": 1.5, "stock": 0.5, "mw": 200, **premix},
    ]
    dosing = {"robot": None, "plate": {"capacity": 1000}, "solvent": "solvent", "steps": steps}
    dosing |= {"channels": rng.choice([1, 8, 8, 12]), "volume": rng.choice([150, 600])}
    spec = spec_of(dosing, factors=FACTORS, plate={"format": plate_format})
    stripes = {name: (rng.randrange(2), rng.choice([1, 1, 3, 12])) for name in FACTORS}
    wells, odd = [], rng.choice([0, 0.05])
    for name in well_names(plate_format):
        condition = {}
        for factor, (axis, width) in stripes.items():
            offered, n = spec.factors[factor].levels, well_position(name)[axis] // width
            condition[factor] = (
                rng.choice(offered) if rng.random() < odd else offered[n % len(offered)]
            )
        wells += [Well(name, condition)] * (rng.random() > odd / 2)
    return Plate(1, "test-P001", PlateState.PROPOSED, spec, 0, tuple(wells))


def strokes_in(where, plate_format):
    """The wells that each phrase names, in the order of the pipette's tips."""
    rows, columns = FORMATS[plate_format]
    for phrase in where.split("; "):
        kind, *names = re.split(r",? (?:and )?", phrase)
        if kind.startswith("column"):
            yield from ([well_name(r, int(name) - 1) for r in range(rows)] for name in names)
        elif kind.startswith("row"):
            yield from ([well_name(ROW_NAMES.index(x), c) for c in range(columns)] for x in names)
        else:
            for area in phrase.split(", "):
                yield wells_in([area.split()[0]])[:: 2 if "every other" in area else 1]


def quantity(text):
    number, unit = text.split("\xa0")
    return float(number) * (1000 if unit == "mL" else 1)


def followed(sheet, plate_format, channels):
    """Each well's µmol by substance, its µL, its order of stocks, and the actions taken."""
    stocks, left, actions = {}, {}, 0
    for row in sheet.select("table.stocks tr")[1:]:
        name, recipe = (cell.contents[0].strip() for cell in row.find_all("td")[:2])
        left[name] = quantity(re.findall(r"[\d.]+\xa0[µm]L", recipe)[-1])
        weighed = re.findall(r"([\d.]+)\xa0mg \(200 g/mol\)(?: of (\w+))?", recipe)
        stocks[name] = {x or name.split()[0]: 5 * float(mg) / left[name] for mg, x in weighed}
        actions += len(weighed) or 1
    held, volumes, order = defaultdict(Counter), Counter(), defaultdict(list)
    for step in sheet.select(".step"):
        source = {}
        for what, each, where in zip(
            *(step.select(x) for x in (".what", ".amount", ".where")), strict=True
        ):
            what, amount, where = what.text, quantity(each.text), where.text
            if where.startswith("a source plate's "):
                for well in where.split("'s ")[1].split(", "):
                    source[well], left[well] = what, amount
                    left[what] -= amount
                    actions += -(-amount // 1000)
                continue
            for wells in strokes_in(where, plate_format):
                if "(solid)" in what:
                    held[wells[0]][what.split()[0]] += 5 * amount
                    actions += 1
                    continue
                origins = (
                    wells_in([what[7:]]) if what.startswith("source ") else [what] * len(wells)
                )
                actions += -(-len(wells) // channels) * -(-amount // (300 if wells[1:] else 1000))
                for well, origin in zip(wells, origins, strict=True):
                    left[origin] -= amount
                    assert left[origin] >= (500 if wells[1:] and origin == what else 50)
                    stock = source.get(origin, origin)
                    held[well].update({x: amount * molar for x, molar in stocks[stock].items()})
                    volumes[well] += amount
                    order[well].append(stock)
    return held, volumes, order, actions


@pytest.mark.parametrize("seed", range(24))
def test_following_the_sheet_gives_every_well_its_amounts(seed):
    plate = random_plate(seed)
    plan, dosing = plan_plate(plate.spec, plate), plate.spec.dosing
    sheet = BeautifulSoup(page(plan, plate), "html.parser")
    held, volumes, order, actions = followed(sheet, plate.spec.plate.format, dosing.channels)
    assert held.keys() == {well.name for well in plate.wells}
    for well in plate.wells:
        ligand, base, solvent, loading = well.condition.values()
        wanted = {"halide": 10, "amine": 15, base: 20, ligand: loading / 10}
        wanted.pop("None", None)
        assert held[well.name] == pytest.approx(wanted, rel=0.005)  # as a balance shows it
        assert volumes[well.name] == dosing.volume
        assert all(x.endswith(solvent) for x in order[well.name] if x[0] != "L" and "K3" not in x)
        assert order[well.name][-1] == ("K3PO4 1 M in water" if base == "K3PO4" else solvent)
    assert actions == plan.effort.actions


def test_premixes_that_differ_in_a_neat_liquid_have_different_names():
    steps = [
        {"add": "halide", "equivalents": 1, "stock": 0.5, "mw": 200, "premix": "all"},
        {"add": "DBU", "volume": "DBU volume", "premix": "all"},
        {"do": "top up", "premix": "all"},
    ]
    dosing = {"robot": None, "plate": {"capacity": 300}, "volume": 100, "solvent": "THF"}
    factors = {"DBU volume": {"values": [5, 10], "unit": "µL"}}
    spec = spec_of(dosing | {"steps": steps}, factors=factors, plate={"size": 2})
    wells = (Well("A1", {"DBU volume": 5.0}), Well("A2", {"DBU volume": 10.0}))
    plate = Plate(1, "test-P001", PlateState.PROPOSED, spec, 0, wells)
    text = BeautifulSoup(page(plan_plate(spec, plate), plate), "html.parser").text
    assert "halide 0.1 M + DBU 5 vol% in THF: 100\xa0µL into A1" in text
    assert "halide 0.1 M + DBU 10 vol% in THF: 100\xa0µL into A2" in text


def test_a_pattern_in_every_other_column_comes_from_a_source_plate():
    dosing = {"robot": None, "plate": {"capacity": 300}, "channels": 8, "volume": None}
    spec = spec_of(dosing, plate={"format": 96})
    bases = SMALL["factors"]["base"]["substances"]
    wells = [
        Well(
            well_name(r, c),
            {"ligand": "dppf" if c % 6 else "XPhos", "base": bases[(r + c % 2) % 5]},
        )
        for r in range(8)
        for c in range(12)
    ]
    plate = Plate(1, "test-P001", PlateState.PROPOSED, spec, 0, tuple(wells))
    plan = plan_plate(spec, plate)
    text = BeautifulSoup(page(plan, plate), "html.parser").text
    assert "XPhos 0.05 M in DMSO: 10\xa0µL into columns 1 and 7" in text
    assert "source A1:H1: 20\xa0µL into columns 1, 3, 5, 7, 9 and 11" in text
    assert (plan.effort.stocks, plan.effort.multichannel, plan.effort.single) == (7, 24, 16)


@pytest.mark.parametrize(
    ("first", "second", "fault"),
    [
        ({"premix": "a"}, {"premix": "a"}, "is pipetted by hand"),
        ({"levels": {"dppf": {"after": "bsae"}}}, {}, "did you mean 'base'"),
    ],
)
def test_faults_of_order_and_premixes(first, second, fault):
    ligand, base = SMALL["dosing"]["steps"]
    with pytest.raises(InputError, match=fault):
        spec_of({"steps": [ligand | first, base | second]})

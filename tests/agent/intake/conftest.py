"""A small campaign with two plates, and a way to read text as a file of its results."""

from dataclasses import dataclass, field, replace

import pytest

from platewise_agent.core.errors import InputError
from platewise_agent.core.formats import well_names
from platewise_agent.domain.plates import Plate, PlateState, Well
from platewise_agent.intake import read_results
from platewise_agent.spec import Spec
from platewise_agent.tables import read_bytes

FACTORS = {
    "ligand": {
        "substances": {"PPh3": "c1ccc(P(c2ccccc2)c2ccccc2)cc1", "PMe3": "CP(C)C", "None": ""}
    },
    "batch": {"labels": ["0012", "NA", "1-2"]},
    "additives": {"labels": ["LiCl", "water", "(+)-sparteine"], "choose": [0, 2]},
    "temperature": {"values": [60, 80, 100], "unit": "°C"},
}


@dataclass
class Bench:
    spec: Spec
    plates: list[Plate] = field(default_factory=list)

    def add_plate(self, state=PlateState.PROPOSED):
        number, spec = len(self.plates) + 1, self.spec
        wells = []
        for i, name in enumerate(well_names(spec.plate.format)[: spec.plate.size]):
            condition = {
                factor: f.levels[(i // (k + 1) + number - 1) % len(f.levels)]
                for k, (factor, f) in enumerate(spec.factors.items())
            }
            sets = {n: (condition[n],) for n, f in spec.factors.items() if f.choose}
            wells.append(Well(name, condition | sets))
        self.plates.append(Plate(number, f"kxqzmt-P{number:03d}", state, spec, 0, tuple(wells)))
        return self.plates[-1]

    def move(self, number, state):
        self.plates[number - 1] = replace(self.plates[number - 1], state=state)

    def read(self, data, plate=None, name="results.csv", **options):
        if isinstance(data, str | bytes):
            data = read_bytes(data.encode() if isinstance(data, str) else data, name)
        return read_results(data, self.spec, self.plates, plate, **options)

    def values(self, data, **options):
        return {reading.well: reading.value for reading in self.read(data, **options)}

    def refusal(self, data, **options):
        with pytest.raises(InputError) as caught:
            self.read(data, **options)
        return str(caught.value)


@pytest.fixture(scope="session")
def make_bench():
    def make(plates=1, **keys):
        usual = {"factors": FACTORS, "targets": {"yield": {}}, "plate": {"size": 20, "format": 96}}
        bench = Bench(Spec.model_validate(usual | keys))
        for _ in range(plates):
            bench.add_plate()
        return bench

    return make


@pytest.fixture
def bench(make_bench):
    return make_bench()

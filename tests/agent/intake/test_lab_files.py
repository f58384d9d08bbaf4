"""Files as real labs saved them, against what pandas makes of the same columns."""

import pandas as pd
import pytest

from platewise_agent.core.errors import InputError
from platewise_agent.intake import read_results
from platewise_agent.tables import read_table


@pytest.fixture(scope="module")
def files(shared_file):
    return shared_file("lab-files")


def test_every_file_is_read_cell_for_cell(files):
    paths = sorted(files.glob("*/*.csv"))
    assert paths
    for path in paths:
        expected = pd.read_csv(path, dtype=str, keep_default_na=False).map(str.strip)
        assert read_table(path).rows == tuple(map(tuple, expected.to_numpy())), path


@pytest.mark.parametrize("name", ["plate1.1.csv", "plate2.1.csv"])
def test_uplc_exports(files, make_bench, name):
    path, bench = files / "merck_uplc" / name, make_bench(plate={"size": 384})
    frame = pd.read_csv(path)
    wells = [row + column for column, row in frame["Location"].str.split(":")]
    yields = pd.to_numeric(frame["product_scaled"], errors="coerce")
    expected = {
        well: None if pd.isna(y) else pytest.approx(y)
        for well, y in zip(wells, yields, strict=True)
    }
    assert bench.values(path, plate=1, columns={"yield": "product_scaled"}) == expected
    assert "--column yield=HEADING" in bench.refusal(path)


def test_uplc_peak_areas_give_the_labs_own_yields(files, make_bench):
    frame = pd.read_csv(files / "merck_uplc" / "plate1.1.csv")
    frame["factor"] = 1 / frame["corr_factor"]
    peaks = {"product": "product", "standard": "internal_standard"}
    peaks |= {"response_factor": "factor", "standard_equivalents": 0.075}
    readings = make_bench(plate={"size": 384}).read(frame, peaks={"yield": peaks})
    assert [r.value for r in readings] == pytest.approx(list(frame["product_scaled"].fillna(0)))


def test_pyparse_output(files, make_bench):
    path = files / "pyparse" / "shimadzu_outputTable.csv"
    area = make_bench(plate={"size": 96}, targets={"product": {"measure": "area %"}})
    found = area.values(path, columns={"product": "Parea"})
    assert (found["A1"], found["A2"], found["A4"]) == (8.616, 0, None)  # A4 is "No Data."
    ratio = make_bench(plate={"size": 96}, targets={"product": {"measure": "ratio to standard"}})
    assert set(ratio.values(path).values()) == {None}  # that run had no standard
    plain = make_bench(plate={"size": 96})
    assert "scaled to the best well" in plain.refusal(path, columns={"yield": "corrP/STD"})
    assert "never pooled" in plain.refusal(path, columns={"yield": "Parea"})


def test_plate_maps_hold_no_results(files, make_bench):
    bench = make_bench(plate={"size": 96})
    for path in [*files.glob("pyparse/*[Pp]latemap.csv"), *files.glob("merck_uplc/Table*")]:
        with pytest.raises(InputError, match="no column 'yield'"):
            read_results(path, bench.spec, bench.plates)


@pytest.mark.parametrize(("round_", "measured"), [(0, 3), (7, 21)])
def test_edbo_plus_scopes(files, make_bench, round_, measured):
    path = files / "edboplus" / f"edbo_crosscoupling_photoredox_yield_ee_round{round_}.csv"
    frame = pd.read_csv(path)
    names = ("Ligand", "Additive", "Ni source", "Solvent", "Photosource")
    factors = {name: {"labels": list(frame[name].unique())} for name in names}
    factors["Concentration"] = {"values": frame["Concentration"].unique().tolist()}
    readings = make_bench(factors=factors, targets={"yield": {}, "ee": {}}).read(path)
    done = frame[frame["yield"] != "PENDING"]
    assert len(done) == measured
    assert [r.value for r in readings] == done[["yield", "ee"]].astype(float).stack().tolist()
    assert [r.condition for r in readings[::2]] == done[list(factors)].to_dict("records")


@pytest.mark.parametrize("name", ["deoxyf_round3", "mitsunobu_init", "mitsunobu_round0"])
def test_edbo_rounds(files, make_bench, name):
    path = files / "edbo_rounds" / f"{name}.csv"
    frame = pd.read_csv(path, index_col=0)
    smiles = list(frame["solvent_SMILES_index"].unique())
    factors = {
        "solvent": {"substances": {f"S{i}": text for i, text in enumerate(smiles)}},
        "temperature": {"values": [20, 40, 60]},
    }
    bench = make_bench(factors=factors)
    assert "'substrate_concentration_index' varies" in bench.refusal(path)
    others = [h for h in frame.columns[:-1] if not h.startswith(("solvent", "temperature"))]
    readings = bench.read(path, ignore=others)
    assert [(r.condition["solvent"], r.condition["temperature"], r.value) for r in readings] == [
        (f"S{smiles.index(row.solvent_SMILES_index)}", row.temperature_index, row["yield"])
        for _, row in frame.iterrows()
    ]

import json
import re
import shlex
import shutil
from pathlib import Path

import dimod
import pandas as pd
import pytest
from typer.testing import CliRunner

from platewise import PlatewiseError, YieldModel
from platewise.cli import app
from tests.couplings import couplings

RELEASED = sorted((Path(__file__).parents[1] / "saved_models").glob("format-*/*/"))


def run(*words):
    return CliRunner().invoke(app, ["model", *map(str, words)], catch_exceptions=False)


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    couplings().to_csv(folder / "t.csv", index=False)
    done = run("fit", folder / "t.csv", "--out", folder / "model", "--model", "qubo-ml", "--json")
    assert json.loads(done.stdout)["rows"] == 72
    return folder


@pytest.fixture
def here(fitted, tmp_path, monkeypatch):
    shutil.copytree(fitted, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_predict_keeps_the_users_text_and_warns_of_new_levels(here):
    lines = [
        "lot;Halide;ligand;base;temperature",
        "007;c1cc(C)ccc1I;L3;CCN(CC)CC;100,0",
        "NA;c1cc(C)ccc1I;[b]L4;CCN(CC)CC;80",
    ]
    Path("new.csv").write_text("\n".join(lines), encoding="utf-8")
    done = run("predict", "model", "new.csv", "--out", "out.csv")
    found = pd.read_csv("out.csv", dtype=str, keep_default_na=False)
    assert [";".join(row) for row in found.iloc[:, :5].values] == lines[1:]
    assert float(found["yield_predicted"][0]) == pytest.approx(69, abs=2)
    assert found["yield_unseen"].tolist() == ["", "ligand: [b]L4"]
    assert "1 of 2 rows" in done.stderr and done.exit_code == 0


def test_search_and_export(here):
    fix = ("--fix", "halide=Clc1ccc(C)cc1")
    found = json.loads(run("search", "model", *fix, "--top", 2, "--json").stdout)
    assert [(row["rank"], row["ligand"]) for row in found] == [(1, "L1"), (2, "L1")]
    assert "L1" in run("search", "model", *fix).stdout
    run("qubo", "model", *fix, "--out", "q.json")
    model = dimod.BinaryQuadraticModel.from_serializable(json.loads(Path("q.json").read_bytes()))
    assert dimod.ExactSolver().sample(model).first.sample["ligand", "L1"] == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("fit t.csv --out new --target yeild", "did you mean 'yield'"),
        ("fit t.csv --out new --model qubo", "no model called 'qubo'"),
        ("fit t.csv --out new --model gp --option bins=3", "has no options"),
        ("fit t.csv --out new --option bins", "NAME=VALUE"),
        ("fit t.csv --out new --substrate product", "is no factor"),
        ("fit t.csv --out t.csv", "is a file"),
        ("predict new t.csv --out out.csv", "has no model.json"),
        ("predict model t.csv --out t.csv", "the table itself"),
        ("search model --choose base=some", "is no size"),
        ("qubo model --out model/model.json", "no name for a QUBO"),
    ],
)
def test_a_mistake_gets_a_message_and_changes_nothing(here, words, message):
    before = {path: path.is_file() and path.read_bytes() for path in here.rglob("*")}
    done = run(*words.split())
    assert done.exit_code == 1 and message in done.stderr
    assert {path: path.is_file() and path.read_bytes() for path in here.rglob("*")} == before


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("model.safetensors", lambda data: data[:-9], "changed or cut short"),
        ("model.json", lambda data: data.replace(b'"L1"', b'"L7"'), "changed or cut short"),
        ("model.json", lambda data: data[:50], "is not a saved model"),
        ("model.json", lambda data: data.replace(b'"format": 1', b'"format": 99'), "upgrade"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(here, name, damage, message):
    path = here / "model" / name
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(PlatewiseError, match=message):
        YieldModel.load("model")


def test_another_programs_model_json_is_kept(here):
    Path("model.json").write_text("{}", encoding="utf-8")
    assert "is kept" in run("fit", "t.csv", "--out", ".").stderr


@pytest.mark.parametrize("folder", RELEASED, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_models_saved_by_every_release_still_predict_the_same(folder):
    expected = pd.read_csv(folder / "predicted.csv", keep_default_na=False)
    found = YieldModel.load(folder).predict(expected)
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, atol=0.05)


def test_the_examples_in_the_manual_run_as_written(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs" / "models.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    couplings().to_csv("results.csv", index=False)
    for line in re.findall(r"^platewise model (.*)", page, re.M):
        assert run(*shlex.split(line)).exit_code == 0
    for code in re.findall(r"```python\n(.*?)```", page, re.S):
        exec(code, {})
    assert "('ligand', 'L1')" in capsys.readouterr().out


@pytest.mark.parametrize("words", [("predict", "model", "t.csv"), ("search", "model")])
def test_an_output_never_replaces_the_model(here, words):
    done = run(*words, "--out", "model/model.json")
    assert done.exit_code and "part of a saved model" in done.stderr
    assert YieldModel.load("model")


def test_search_reads_a_named_sheet_and_ranks_afresh(here):
    with pd.ExcelWriter("book.xlsx") as book:
        for sheet, halide in (("A", "Clc1ccc(C)cc1"), ("B", "Brc1cccnc1")):
            pd.DataFrame({"rank": [7], "halide": halide}).to_excel(
                book, sheet_name=sheet, index=False
            )
    found = json.loads(
        run("search", "model", "book.xlsx", "--sheet", "B", "--top", 2, "--json").stdout
    )
    assert [(row["rank"], row["halide"]) for row in found] == [(1, "Brc1cccnc1"), (2, "Brc1cccnc1")]

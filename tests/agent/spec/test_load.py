import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewise_agent.core.errors import InputError, PlatewiseError
from platewise_agent.loop.loading import load_spec, parse_spec
from platewise_agent.spec import Spec

TARGET = "[targets.yield]\n"


def load(folder, text):
    (folder / "campaign.toml").write_text(text, encoding="utf-8")
    return load_spec(folder)


def faults(folder, text):
    with pytest.raises(InputError) as caught:
        load(folder, text)
    return caught.value.faults


def test_defaults(tmp_path):
    spec = load(tmp_path, '\ufeff[factors.a]\nlabels = ["x"]\n' + TARGET)
    assert (spec.name, spec.plate.size, spec.plate.format) == (tmp_path.name, 50, 96)
    assert spec.targets["yield"].bounds == (0, 100)
    assert Spec.model_validate_json(spec.model_dump_json()) == spec


@pytest.mark.parametrize(
    ("table", "levels"),
    [
        ("range = [1.0, 2.0]\nstep = 0.25", (1, 1.25, 1.5, 1.75, 2)),
        ("range = [0.1, 0.4]\nstep = 0.1", (0.1, 0.2, 0.3, 0.4)),
        ("range = [-0.3, 0.15]\nstep = 0.1", (-0.3, -0.2, -0.1, 0, 0.1)),
        ("range = [20, 120]", tuple(range(20, 121, 5))),
        ("values = [0.30000000000000004, 60]", (0.3, 60)),
    ],
)
def test_numbers_fall_on_their_steps(tmp_path, table, levels):
    assert load(tmp_path, f"[factors.a]\n{table}\n{TARGET}").factors["a"].levels == levels


def test_every_fault_is_in_one_report(tmp_path):
    found = faults(
        tmp_path,
        """
        [plate]
        sise = 10
        [factors.ligand.substances]
        ring = "C1CC"
        valence = "C(C)(C)(C)(C)C"
        space = "CC O"
        a = "CO"
        b = "OC"
        [factors.well]
        values = [1, 1.0]
        [targets.yield]
        [[forbid]]
        ligand = ["rign"]
        solvnt = ["THF"]
        [lab]
        kind = "virtaul"
        """,
    )
    expected = [
        "plate.sise: unknown key; did you mean 'size'?",
        "factors.well: lists 1 twice",
        "factors.well: another column",
        "ring: 'C1CC' is not a SMILES",
        "valence: 'C(C)(C)(C)(C)C' is no valid structure",
        "space: 'CC O' is not a SMILES",
        "b duplicates the structure of a",
        "'rign' is not a level of ligand; did you mean 'ring'?",
        "'solvnt' is not a factor",
        "did you mean 'virtual'?",
    ]
    assert len(found) == len(expected)
    assert all(part in fault for part, fault in zip(expected, found, strict=True))


def test_a_reagent_list_keeps_names_and_other_columns(tmp_path):
    (tmp_path / "l.csv").write_text("Our ligands\n\nName;SMILES;Lot\n0012;CP(C)C;A7\nNone;;\n")
    spec = load(tmp_path, '[factors.ligand]\nsubstances = "l.csv"\n' + TARGET)
    substances = spec.factors["ligand"].substances
    assert {name: (s.smiles, s.columns) for name, s in substances.items()} == {
        "0012": ("CP(C)C", {"Lot": "A7"}),
        "None": ("", {}),
    }


def test_a_forgotten_smiles_is_not_taken_for_no_reagent(tmp_path):
    (tmp_path / "l.csv").write_text("name,smiles\nPMe3,CP(C)C\nOurPhos,\n")
    (fault,) = faults(tmp_path, '[factors.ligand]\nsubstances = "l.csv"\n' + TARGET)
    assert "row 3" in fault and "OurPhos" in fault


def test_a_huge_range_is_refused_before_it_is_listed(tmp_path):
    (fault,) = faults(tmp_path, "[factors.a]\nrange = [0, 1e12]\nstep = 0.001\n" + TARGET)
    assert "larger step" in fault


KEYS = st.sampled_from(
    [
        "factors",
        "targets",
        "plate",
        "forbid",
        "lab",
        "method",
        "a",
        "labels",
        "values",
        "range",
        "step",
        "choose",
        "substances",
        "unit",
        "size",
        "format",
        "goal",
        "bounds",
        "above",
        "below",
        "kind",
        "seed",
        "name",
    ]
)
VALUES = st.recursive(
    st.booleans() | st.integers(-2, 2000) | st.floats() | st.sampled_from(["", "a", "C", "%"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(KEYS, VALUES, max_size=2), VALUES, VALUES)
def test_any_tables_give_a_spec_or_a_clear_error(tmp_path_factory, top, factor, rule):
    raw = {"factors": {"a": factor}, "targets": {"y": {}}, "forbid": [{"a": rule}], **top}
    try:
        assert parse_spec(raw, tmp_path_factory.getbasetemp()).factors
    except PlatewiseError as error:
        assert "campaign.toml" in str(error)

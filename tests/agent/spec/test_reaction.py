import pytest

from platewise_agent.core.errors import InputError
from platewise_agent.loop.loading import parse_spec
from platewise_agent.spec import Spec

HALIDES = {"pyridyl": "Brc1cccnc1", "tolyl": "Cc1ccc(Br)cc1"}
PRODUCTS = {"pyridyl": "c1cncc(N2CCOCC2)c1", "tolyl": "Cc1ccc(N2CCOCC2)cc1"}


def spec_of(folder, halides=HALIDES, **reaction):
    factors = {"halide": {"substances": halides}, "base": {"labels": ["DBU", "K3PO4"]}}
    reaction = {"substrates": {"amine": "N1CCOCC1"}, **reaction}
    return parse_spec({"reaction": reaction, "factors": factors, "targets": {"yield": {}}}, folder)


@pytest.mark.parametrize("way", ["items", "table", "reagent list"])
def test_each_substrate_has_its_product(tmp_path, way):
    rows = "".join(f"{name},{HALIDES[name]},{PRODUCTS[name]}\n" for name in HALIDES)
    (tmp_path / "halides.csv").write_text(f"name,smiles,product\n{rows}")
    (tmp_path / "products.csv").write_text(f"Halide,SMILES,Product\n{rows}")
    keys = {
        "items": {"products": [{"halide": name, "product": x} for name, x in PRODUCTS.items()]},
        "table": {"products": "products.csv"},
        "reagent list": {"halides": "halides.csv"},
    }
    spec = spec_of(tmp_path, **keys[way])
    for one in (spec, Spec.model_validate_json(spec.model_dump_json(by_alias=True))):
        for name, smiles in HALIDES.items():
            reaction = one.reaction_in({"halide": name, "base": "DBU"})
            assert reaction == ({"amine": "C1COCCN1", "halide": smiles}, PRODUCTS[name])
        assert one.reaction_in({}) == ({"amine": "C1COCCN1"}, None)


@pytest.mark.parametrize(
    ("products", "fault"),
    [
        ([{"halide": "tolil", "product": "CCO"}], "did you mean 'tolyl'"),
        ([{"halid": "tolyl", "product": "CCO"}], "'halid' is not a factor"),
        ([{"halide": "tolyl", "product": x} for x in ("CCO", "CCN")], "has another product"),
        ([{"halide": "tolyl", "product": "C1CC"}], r"products \(item 1\).product"),
    ],
)
def test_a_product_that_fits_no_well_is_refused(tmp_path, products, fault):
    with pytest.raises(InputError, match=fault):
        spec_of(tmp_path, products=products)

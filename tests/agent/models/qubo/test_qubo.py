import dimod
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from platewise import Campaign, PlatewiseError, YieldModel
from platewise_agent.chemistry.fingerprints import fingerprint, pieces
from platewise_agent.models.qubo import annealing, descent
from platewise_agent.models.qubo.form import Forms
from platewise_agent.models.qubo.penalties import choose_prior
from tests.couplings import couplings

TABLE = couplings()


def fit(name="qubo-ml", table=TABLE, **options):
    return YieldModel.fit(table, "yield", name, options=options)


def bits_of(model, table=TABLE):
    from platewise_agent.models.reading import read_cases
    from platewise_agent.tables import read_table

    return model.predictor.encoding(read_cases(model.card.table, read_table(table)).cases)


@given(st.integers(0, 10**6))
def test_a_form_keeps_its_values_when_reduced_to_the_conditions(seed):
    rng = np.random.default_rng(seed)
    half = rng.normal(size=(1, 6, 6))
    forms = Forms(rng.normal(size=1), rng.normal(size=(1, 6)), half + half.transpose(0, 2, 1))
    fixed, levels = rng.integers(-1, 2, 6), rng.integers(0, 2, (4, 6))
    qubos, bits = forms.reduced(fixed, levels), rng.integers(0, 2, 4)
    energy = qubos.linear[0] @ bits + bits @ qubos.quadratic[0] @ bits / 2
    with_bits, without = forms(np.array([fixed + bits @ levels, fixed]))[0]
    assert energy == pytest.approx(with_bits - without)


@pytest.mark.parametrize("count", [30, 200])  # fewer rows than pairs of bits, and more
def test_descent_ends_at_the_least_penalized_error(count):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 2, (count, 8)).astype(np.float32)
    y = x[:, 0] * x[:, 1] - x[:, 2] + rng.normal(0, 0.2, count)
    forms = descent.regularized(x, y, np.ones(8, np.float32), 5, rng)
    z = x - x.mean(axis=0)
    prior = choose_prior(z, y, rng)
    gram = prior.kernel(z @ z.T) + 1
    exact = gram @ np.linalg.solve(gram + prior.noise * np.eye(count), y)
    assert forms(x).mean(axis=0) == pytest.approx(exact, abs=0.02)
    assert forms(x).std(axis=0).min() > 0


@given(st.lists(st.integers(0, 1), min_size=30, max_size=30))
def test_the_annealers_energy_is_the_squared_error_of_ten_bit_coefficients(bits):
    x, y = np.array([[1, 0], [0, 1], [1, 1], [1, 1]], np.float32), np.array([20.0, 5, 60, 70])
    moves = sparse.kron(sparse.eye_array(3), 2.0 ** np.arange(10)[None], format="csr")
    model = annealing.LeastSquares.of(x, y).bqm(np.full(3, -512.0), moves)

    def error(bits):
        a, b, both = moves @ bits - 512
        return ((np.array([a, b, a + b + both, a + b + both]) - y) ** 2).sum()

    assert model.energy((bits, range(30))) == error(np.array(bits)) - error(np.zeros(30))


def test_any_dimod_sampler_fits_whole_coefficients():
    x, y = np.array([[1, 0], [0, 1], [1, 1]], np.float32), np.array([0.5, -0.25, 1.5])
    forms = annealing.regularized(
        np.tile(x, (20, 1)), np.tile(y, 20), dimod.ExactSolver(), np.random.default_rng(0)
    )
    steps = annealing.PER_SPREAD * np.append(forms.linear, 2 * forms.quadratic[0, 0, 1])
    assert (steps == steps.round()).all() and forms(x)[0] == pytest.approx(y, abs=0.05)


@pytest.mark.parametrize("name", ["qubo-ml", "qubo-annealed"])
def test_the_published_recipes_learn_an_interaction(name):
    found = fit(name, pd.concat([TABLE] * 2), recipe="paper").predict(TABLE)
    assert (found["yield_predicted"] - found["yield"]).abs().mean() < 3


def test_substructures_are_those_of_the_paper():
    assert pieces("Ic1cccnc1") == {"*I", "*c1cccnc1"}
    assert pieces("FC(F)(F)c1ccc(Cl)cc1") == {"*Cl", "*C(F)(F)F", "*c1ccc(*)cc1"}


@pytest.mark.parametrize("encoding", ["substructure", "maccs", "avalon", "ecfp4"])
def test_structures_carry_over_to_a_new_substrate(encoding):
    new = TABLE[TABLE["halide"] == "Clc1ccc(C)cc1"].assign(halide="Clc1ccc(CC)cc1")
    found = fit(encoding=encoding).predict(new)
    assert found.groupby("ligand")["yield_predicted"].mean().idxmax() == "L1"


@pytest.mark.parametrize(
    "way", ["reac_prod", "reac_only", "prod_only", "reac_diff", "prod_diff", "diff_only"]
)
def test_each_way_to_encode_a_reaction(way):
    reac, prod = (
        np.array([fingerprint(smiles, "ecfp4", 64) for smiles in TABLE[column]], dtype=int)
        for column in ("halide", "product")
    )
    parts = {"reac": reac, "prod": prod, "diff": prod - reac, "only": reac[:, :0]}
    whole = np.hstack([parts[name] for name in way.split("_")])
    x = bits_of(fit(encoding="ecfp4", bits=64, reaction=way))
    assert (x[:, 8:] == whole[:, np.ptp(whole, axis=0) > 0]).all()


def test_temperature_in_bins_and_in_binary():
    table = pd.DataFrame({"temperature": np.arange(20, 80), "yield": np.arange(60.0)})
    assert bits_of(fit(table=table, bins=6), table).sum(axis=0).tolist() == [10] * 6
    binary = bits_of(fit(table=table, temperature="binary"), table)
    assert (binary @ 2 ** np.arange(7) == table["temperature"]).all()


def test_an_interval_keeps_its_width_far_past_a_bound():
    sets = ["a", "b", "c", "d", "a + b + c", "d + e", "e", "a + d", "b + d", "c + e"]
    table = pd.DataFrame({"additives": sets, "yield": [60, 60, 60, 1, 100, 0, 1, 30, 30, 30]})
    found = fit(table=table).predict(table)
    assert (found["yield_high"] - found["yield_low"]).min() > 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encodng": "maccs"}, "did you mean 'encoding'"),
        ({"encoding": "maccs", "bits": 64}, "bits goes with"),
        ({"encoding": "maccs", "reaction": "diff_only"}, "needs each row's product"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(PlatewiseError, match=message):
        fit(table=TABLE.drop(columns="product"), **options)


CAMPAIGN = """
[plate]
size = 4
[factors.ligand]
labels = ["L1", "L2", "L3"]
[factors.halide]
substances = {{ Cl = "Clc1ccc(C)cc1", Br = "Brc1ccc(C)cc1", I = "Ic1ccc(C)cc1" }}
[factors.base]
substances = {{ TEA = "CCN(CC)CC", DBU = "C1CCC2=NCCCN2CC1" }}
[targets.yield]
[[forbid]]
halide = ["I"]
ligand = ["L3"]
base = ["DBU"]
[method]
{}
"""


def campaign_with(folder, method, results=12):
    (folder / "campaign.toml").write_text(CAMPAIGN.format(method), encoding="utf-8")
    campaign, rows = Campaign.open(folder), TABLE[:54][TABLE["temperature"][:54] == 80]
    rows = rows.drop(columns=["temperature", "product"])
    campaign.ingest(rows.sample(results, random_state=0))
    return campaign, rows


@pytest.mark.parametrize(
    ("method", "results"),
    [
        ('surrogate = "qubo-ml"', 1),
        ('surrogate = "qubo-annealed"', 1),
        ('surrogate = "qubo-annealed"', 12),
        ('surrogate = "qubo-ml"\nsurrogate_options = { encoding = "substructure" }', 12),
    ],
)
def test_a_qubo_drives_a_campaign_and_is_exported(tmp_path, method, results):
    campaign, rows = campaign_with(tmp_path, method, results)
    wells = campaign.propose().to_frame()
    assert len(wells) == 4 and (wells["yield_low"] < wells["yield_high"]).all()
    allowed = rows.query(
        "not (halide == 'Ic1ccc(C)cc1' and ligand == 'L3' and base != 'CCN(CC)CC')"
    )
    sample = dimod.ExactSolver().sample(campaign.qubo()).first.sample
    chosen = dict(key for key, bit in sample.items() if bit and isinstance(key, tuple))
    best = campaign.predict(allowed)["yield_predicted"].max()
    assert campaign.predict(pd.DataFrame([chosen]))["yield_predicted"].item() == pytest.approx(best)


def test_options_that_a_surrogate_lacks_are_refused(tmp_path):
    campaign, _ = campaign_with(tmp_path, 'surrogate = "gp"\nsurrogate_options = { bins = 3 }')
    with pytest.raises(PlatewiseError, match="gp has no surrogate_options"):
        campaign.propose()

import numpy as np
import pytest

from platewise_agent.space import Space
from platewise_agent.spec import Spec
from platewise_agent.surrogates import Training, blend, process


def training_of(factors, measure, count, goal="max", seed=0):
    spec = Spec.model_validate({"factors": factors, "targets": {"yield": {"goal": goal}}})
    space = Space.of(spec)
    rows = space.layout.sample(count, np.random.default_rng(seed))
    return Training(space, spec.targets["yield"], rows, measure(rows))


LABELS = {name: {"labels": list("01234")} for name in "abc"}


def test_leaving_one_out_agrees_with_refitting():
    fitted = process.fit(
        training_of(LABELS, lambda rows: 7.0 * rows.sum(axis=1), 20), np.random.default_rng(0)
    )
    misses, _ = fitted.left_out()
    parts = fitted.layout, fitted.scale, fitted.kernel
    others = process.Process(*parts, fitted.rows[1:], fitted.scaled[1:])
    assert misses[0] == pytest.approx(fitted.scaled[0] - others.belief(fitted.rows[:1]).mean[0])


@pytest.mark.parametrize(("goal", "accident"), [("max", 0.0), ("min", 100.0)])
def test_one_failed_well_does_not_bury_a_good_condition(goal, accident):
    def measure(rows):
        good = 20 + 5.0 * rows.sum(axis=1)
        values = good if goal == "max" else 100 - good
        values[good.argmax()] = accident
        return values

    training = training_of(LABELS, measure, 60, goal)
    model, sign = blend.fit(training, np.random.default_rng(0)), training.target.sign
    unlucky = training.rows.sum(axis=1).argmax()

    def place(belief):
        return (sign * belief.mean > sign * belief.mean[unlucky]).sum()

    assert place(model.ranking(training.rows)) < place(model.belief(training.rows))


@pytest.mark.parametrize("choose", [None, [0, 2]])
def test_qubo_draws_scatter_around_the_posterior(choose):
    factors = {**LABELS, "c": {"labels": list("01234"), "choose": choose}}
    training = training_of(factors, lambda r: 20.0 + 3 * r[:, 0] * r[:, 1] + 5 * r[:, 2], 80)
    model, layout = process.fit(training, np.random.default_rng(0)), training.space.layout
    rows = layout.sample(200, np.random.default_rng(0))
    energies, belief = (
        model.draws(50, np.random.default_rng(0)).energies(layout, rows),
        model.belief(rows),
    )
    assert np.corrcoef(energies[-1], belief.mean)[0, 1] > 0.98
    scatter = (energies[:10] - energies[-1]).std(axis=1).mean()
    assert 0.3 < scatter / belief.sd.mean() < 2.5


def test_ligands_are_alike_by_the_crowding_at_phosphorus():
    ligands = {
        "PMe3": "CP(C)C",
        "PBu3": "CCCCP(CCCC)CCCC",
        "PtBu3": "CC(C)(C)P(C(C)(C)C)C(C)(C)C",
        "PAd2tBu": "CC(C)(C)P(C12CC3CC(C1)CC(C3)C2)C12CC3CC(C1)CC(C3)C2",
        "None": "",
    }
    factor = training_of({"l": {"substances": ligands}}, lambda r: r[:, 0], 1).space.factors[0]
    at, site = factor.levels.index, factor.similarities["site"]
    assert site[at("PtBu3"), at("PAd2tBu")] > site[at("PMe3"), at("PAd2tBu")]
    assert site[at("PtBu3"), at("PAd2tBu")] > site[at("PBu3"), at("PAd2tBu")]
    assert np.linalg.eigvalsh(site).min() > -1e-9

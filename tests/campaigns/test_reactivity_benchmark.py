"""The splits and scores of `platewise benchmark reactivity`."""

import numpy as np

from platewise_agent.reactivity.measured import Measured
from platewise_agent.reactivity.shipped import shipped_model
from platewise_agent.reactivity.species import skeleton
from platewise_campaigns.benchmarks import reactivity, reactivity_runs, reactivity_splits
from platewise_campaigns.benchmarks.reactivity_splits import by_cluster, by_structure


def sides(measured, split, role):
    keys, axis = np.array([*map(skeleton, measured.smiles(role))]), int(role == "nucleophile")
    return [set(keys[mask.any(axis=axis)]) for mask in (split.train, split.test)]


def test_no_structure_is_on_both_sides():
    measured = shipped_model().measured.only(range(300), range(229))
    for role in ("nucleophile", "electrophile"):
        clustered = list(by_cluster(measured, role, 0))
        assert len(clustered) == 8 and (sum(split.test for split in clustered) == 1).all()
        for split in [*clustered, *by_structure(measured, 0)]:
            train, test = sides(measured, split, role)
            assert train and test and not train & test


def test_a_held_back_parameter_sways_no_prediction_or_interval():
    measured = shipped_model().measured.only(range(0, 904, 15), range(0, 229, 6))
    split = next(by_structure(measured, 0))
    shifted = tuple(
        one._replace(E=one.E + 1000 * held)
        for one, held in zip(measured.electrophiles, split.test.any(axis=0), strict=True)
    )
    honest, altered = (
        reactivity_runs.score_process(x, split)[reactivity_runs.SHIPPED]
        for x in (measured, Measured(measured.nucleophiles, shifted))
    )
    assert (altered["width"], altered["cleared"]) == (honest["width"], honest["cleared"])
    assert altered["covered"] == 0 < honest["covered"]


def test_the_report_has_every_test_and_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr(reactivity_splits, "CLUSTERS", 2)
    monkeypatch.setattr(reactivity_splits, "FOLDS", 2)
    measured = shipped_model().measured.only(range(0, 904, 30), range(0, 229, 8))
    report = reactivity.measure(measured, 1, (1, 1), tmp_path)
    rows = {row[0]: row[1:] for row in report.tables[0].rows}
    assert all(
        float(cell) > 0 for name in ("ImRRNet", reactivity_runs.NEAREST) for cell in rows[name]
    )
    monkeypatch.setattr(reactivity_runs, "score_process", lambda *_: 1 / 0)
    assert reactivity.measure(measured, 1, (1, 1), tmp_path).markdown() == report.markdown()

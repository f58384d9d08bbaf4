"""The memory benchmark keeps a substrate's own yields from its campaign."""

import numpy as np
import pytest

from platewise_campaigns.benchmarks.kept import kept
from platewise_campaigns.benchmarks.memory import general, transfer


def test_the_history_has_no_well_on_the_substrate_that_is_left_out(dataset):
    dataset("amide-coupling")
    screen, earlier = transfer.left_out("amide-coupling", 3, seed=0)
    (ours,) = screen.spec.factors["nucleophile"].levels
    assert (len(screen.conditions), len(earlier.conditions)) == (96, 300)
    assert ours not in {condition["nucleophile"] for condition in earlier.conditions}


def test_a_finished_run_is_read_back(dataset, tmp_path):
    dataset("amide-coupling")
    job = ("amide-coupling", 0, 0, "memory", 2)
    first, second = kept(tmp_path, transfer.hits, *job)
    assert 0 <= first <= second <= 1
    (file,) = (tmp_path / "runs").iterdir()
    file.write_text("[7, 7]", encoding="utf-8")
    assert kept(tmp_path, transfer.hits, *job) == [7, 7]


def test_allocations_start_at_chance_or_better_and_end_certain(dataset):
    dataset("deoxyfluorination")
    even, bandit = general.even_allocation("deoxyfluorination"), general.bandit("deoxyfluorination")
    assert even[740] == bandit[740] == 1
    assert even[20] == pytest.approx(bandit[20], abs=0.08)
    assert general.is_top("deoxyfluorination", np.arange(20)).sum() == 3
    assert general.named_right("deoxyfluorination", 0, 144)

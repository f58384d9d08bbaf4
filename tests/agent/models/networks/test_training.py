import numpy as np
import pytest
import torch
from torch import nn

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.models.networks.training import Checkpoint, Schedule, device, seeded, train

X = torch.linspace(-1, 1, 40, device=device())[:, None]
SCHEDULE = Schedule(epochs=30, batch_size=20, learning_rate=0.03)


def fitted(seed=0, checkpoint=None, stop_after=None, y=X**2):
    """The network's predictions, and how many steps it took."""
    with seeded(seed):
        network = nn.Sequential(nn.Linear(1, 32), nn.ReLU(), nn.Dropout(0.05), nn.Linear(32, 1))
    steps = []

    def loss(batch):
        if len(steps) == stop_after:
            raise KeyboardInterrupt
        steps.append(batch)
        return (network(X[batch]) - y[batch]).square().mean()

    train(network, loss, len(X), SCHEDULE, seed, checkpoint=checkpoint)
    return network(X), len(steps)


def test_a_seed_fixes_the_fit_and_leaves_the_callers_stream_alone():
    before = torch.get_rng_state()
    predicted, _ = fitted()
    assert (predicted - X**2).square().mean() < 0.01
    assert predicted.equal(fitted()[0])
    assert not predicted.equal(fitted(seed=1)[0])
    assert before.equal(torch.get_rng_state())


def interrupted(path):
    checkpoint = Checkpoint(path / "run.safetensors", [np.arange(3)], every_seconds=0)
    with pytest.raises(KeyboardInterrupt):
        fitted(checkpoint=checkpoint, stop_after=21)
    return checkpoint


def test_a_resumed_run_ends_as_if_never_stopped(tmp_path):
    checkpoint = interrupted(tmp_path)
    predicted, steps = fitted(checkpoint=checkpoint)
    assert steps == 40
    assert predicted.equal(fitted()[0])
    assert not checkpoint.path.exists()


@pytest.mark.parametrize("change", ["data", "seed", "damage"])
def test_a_checkpoint_of_another_run_is_ignored(tmp_path, change):
    checkpoint = interrupted(tmp_path)
    if change == "data":
        checkpoint = Checkpoint(checkpoint.path, [np.arange(4)])
    if change == "damage":
        checkpoint.path.write_bytes(checkpoint.path.read_bytes()[:100])
    assert fitted(int(change == "seed"), checkpoint)[1] == 60


def test_a_diverged_run_gives_no_model():
    with pytest.raises(PlatewiseError, match="diverged"):
        fitted(y=X * torch.nan)

"""The one training loop: seeded, resumable, with progress, and on a GPU if there is one."""

import hashlib
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.progress import task
from platewise_agent.tables import write_atomically


@dataclass(frozen=True)
class Schedule:
    """AdamW for one cycle: the rate rises over the share `warm_up`, then falls to nothing."""

    epochs: int
    batch_size: int = 128
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    warm_up: float = 0.1
    max_gradient: float = 1.0
    betas: tuple[float, float] = (0.9, 0.999)

    def rate(self, done: float) -> float:
        """The learning rate once the share `done` of all steps is taken."""
        return self.learning_rate * min(done / self.warm_up, (1 - done) / (1 - self.warm_up))


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """A file to resume from. One left by other `data`, seed or settings is ignored.

    A `lasting` one outlives the run, for a fit that has further stages to get through.
    """

    path: Path
    data: Sequence[np.ndarray] = ()
    every_seconds: float = 20.0
    lasting: bool = False


def device() -> torch.device:
    """Where networks and their inputs belong."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def _without_denormals() -> Iterator[None]:
    """Unused weights decay to numbers so small that a processor slows down on them."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch for a while, as when building a network, and leave the caller's stream alone."""
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        yield


def train(
    network: nn.Module,
    loss: Callable[[Tensor], Tensor],
    count: int,
    schedule: Schedule,
    seed: int,
    *,
    description: str = "Training",
    checkpoint: Checkpoint | None = None,
) -> None:
    """Fit `network` in place, and leave it on `device()` in evaluation mode.

    `loss` takes a batch's indices among the `count` examples, and returns their mean loss.
    A resumed run ends with the same weights as one that was never stopped.
    """
    network.to(device()).train()
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(
        weights, betas=schedule.betas, weight_decay=schedule.weight_decay, fused=True
    )
    saved = checkpoint and _Saved(checkpoint, network, optimizer, (count, schedule, seed))
    first = saved.resume() if saved else 0
    batches = math.ceil(count / schedule.batch_size)
    with task(description, schedule.epochs) as advance, _without_denormals():
        advance(first)
        for epoch in range(first, schedule.epochs):
            # A stream for each epoch, so that a checkpoint need hold no random state.
            with seeded(int(np.random.SeedSequence([seed, epoch]).generate_state(1)[0])):
                order = torch.randperm(count).to(device())
                for step, batch in enumerate(order.tensor_split(batches), epoch * batches):
                    done = (step + 0.5) / (schedule.epochs * batches)
                    optimizer.param_groups[0]["lr"] = schedule.rate(done)
                    optimizer.zero_grad()
                    loss(batch).backward()
                    size = nn.utils.clip_grad_norm_(weights, schedule.max_gradient, foreach=True)
                    if not size.isfinite():
                        raise PlatewiseError(f"{description} diverged; try another seed")
                    optimizer.step()
            if saved:
                saved.keep(epoch + 1, last=epoch + 1 == schedule.epochs)
            advance()
    network.zero_grad()
    network.eval()
    if checkpoint and not checkpoint.lasting:
        checkpoint.path.unlink(missing_ok=True)


class _Saved:
    """The weights, the optimizer's moments and the epoch, as one safetensors file."""

    def __init__(
        self, at: Checkpoint, network: nn.Module, optimizer: torch.optim.Optimizer, settings: object
    ) -> None:
        self.at, self.network, self.optimizer = at, network, optimizer
        digest = hashlib.sha256(repr(settings).encode())
        for array in (*at.data, *(part.cpu().numpy() for part in network.state_dict().values())):
            digest.update(np.ascontiguousarray(array).tobytes())
        self.run = torch.tensor(list(digest.digest()), dtype=torch.uint8)
        self.written = time.monotonic()

    def keep(self, epochs: int, last: bool) -> None:
        due = time.monotonic() - self.written >= self.at.every_seconds
        if not (self.at.lasting if last else due):
            return
        tensors = {"run": self.run, "epochs": torch.tensor(epochs)}
        tensors |= {f"network/{name}": part for name, part in self.network.state_dict().items()}
        for index, moments in self.optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer/{index}/{name}": part for name, part in moments.items()}
        copies = {name: part.cpu().contiguous().clone() for name, part in tensors.items()}
        write_atomically(self.at.path, safetensors.torch.save(copies))
        self.written = time.monotonic()

    def resume(self) -> int:
        """Take up the saved state, if it is this run's. Returns the epochs already done."""
        try:
            tensors = safetensors.torch.load(self.at.path.read_bytes())
        except (FileNotFoundError, safetensors.SafetensorError):
            return 0
        if not self.run.equal(tensors.get("run", self.run[:0])):
            return 0
        weights, state = {}, self.optimizer.state_dict()
        for key, part in tensors.items():
            match key.split("/"):
                case ["network", name]:
                    weights[name] = part
                case ["optimizer", index, name]:
                    state["state"].setdefault(int(index), {})[name] = part
        self.network.load_state_dict(weights)
        self.optimizer.load_state_dict(state)
        return int(tensors["epochs"])

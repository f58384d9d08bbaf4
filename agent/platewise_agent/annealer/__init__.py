"""Minimizing QUBOs over conditions and over plates. Nothing here knows any chemistry."""

from platewise_agent.annealer.qubo import Annealer, Qubos
from platewise_agent.annealer.selection import Selection
from platewise_agent.annealer.slots import SlotAnnealer
from platewise_agent.spec import MethodSpec

__all__ = ["Annealer", "Qubos", "Selection", "SlotAnnealer", "open_annealer"]


def open_annealer(method: MethodSpec) -> Annealer:
    """The annealer, or the dimod sampler, that the campaign file names."""
    if method.annealer == "slots":
        return SlotAnnealer()
    from platewise_agent.annealer.samplers import SamplerAnnealer

    return SamplerAnnealer.named(method.annealer, method.sampler_options)

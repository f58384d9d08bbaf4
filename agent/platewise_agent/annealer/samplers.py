"""The door to `neal` and annealing hardware: QUBOs as dimod models, solved by any sampler."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import dimod
import numpy as np

from platewise_agent.annealer.qubo import Qubos
from platewise_agent.core import plugins
from platewise_agent.core.errors import InputError, PlatewiseError, nearest
from platewise_agent.space import EMPTY, Layout
from platewise_agent.spec.campaign import FILE_NAME

DOUBLINGS = 12


def to_bqm(layout: Layout, qubos: Qubos, index: int, penalty: float) -> dimod.BinaryQuadraticModel:
    """One QUBO with the layout's rules as penalties. An allowed condition keeps its energy.

    Variable `i` is bit `i`. Helper variables have other labels.
    """
    upper = np.triu(qubos.quadratic[index]).astype(float)
    model = dimod.BinaryQuadraticModel(qubos.linear[index].astype(float), upper, "BINARY")
    for factor, bits in enumerate(layout.bits):
        members = list(range(bits.start, bits.stop))
        _bound(model, members, layout.fewest[factor], layout.most[factor], penalty, f"f{factor}")
    for number, rule in enumerate(layout.forbidden):
        named = [(layout.bits[f].start + np.flatnonzero(rule[f])).tolist() for f in rule]
        if len(named) == 1:
            model.add_linear_from((bit, penalty) for bit in named[0])
        elif len(named) == 2:
            model.add_quadratic_from((a, b, penalty) for a in named[0] for b in named[1])
        else:
            flags = [f"rule{number}_{factor}" for factor in rule]
            for flag, members in zip(flags, named, strict=True):  # any member raises its flag
                model.add_linear_from((bit, penalty) for bit in members)
                model.add_quadratic_from((bit, flag, -penalty) for bit in members)
            _bound(model, flags, 0, len(flags) - 1, penalty, f"rule{number}")
    return model


def _bound(model: Any, names: list, fewest: int, most: int, penalty: float, label: str) -> None:
    """Charge for fewer than `fewest` or more than `most` of the variables being set."""
    slack = [f"{label}_slack{i}" for i in range(most - fewest)]
    model.add_linear_equality_constraint([(name, 1) for name in names + slack], penalty, -most)


def allowed_rows(layout: Layout, samples: dimod.SampleSet) -> np.ndarray:
    """The samples that are allowed conditions, as rows, lowest energy first."""
    columns = [samples.variables.index(bit) for bit in range(sum(layout.sizes))]
    ones = samples.record.sample[np.argsort(samples.record.energy)][:, columns] > 0
    rows = np.full((len(ones), sum(layout.widths)), EMPTY)
    fits = np.ones(len(ones), dtype=bool)
    for bits, slots, most in zip(layout.bits, layout.slots, layout.most, strict=True):
        levels = np.where(ones[:, bits], np.arange(bits.stop - bits.start), EMPTY)
        rows[:, slots.start : slots.start + most] = -np.sort(-levels, axis=1)[:, :most]
        fits &= ones[:, bits].sum(axis=1) <= most
    return rows[fits & layout.allows(rows)]


@dataclass(frozen=True)
class SamplerAnnealer:
    """Any dimod sampler. The penalty starts low, since a high one freezes the search."""

    sampler: dimod.Sampler
    options: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def named(cls, name: str, options: Mapping[str, Any]) -> "SamplerAnnealer":
        sampler = plugins.load("sampler", name)()
        faults = [
            f"method.sampler_options.{key}: unknown key; {nearest(key, sampler.parameters)}"
            for key in options
            if key not in sampler.parameters
        ]
        if faults:
            raise InputError(FILE_NAME, faults)
        return cls(sampler, options)

    def __call__(
        self, layout: Layout, qubos: Qubos, replicas: int, rng: np.random.Generator
    ) -> np.ndarray:
        found, factor = [], 2.0
        for index, spread in enumerate(qubos.spread(layout)):
            for _ in range(DOUBLINGS):
                model = to_bqm(layout, qubos, index, factor * float(spread))
                usual = {"num_reads": replicas, "num_sweeps": 200, "seed": int(rng.integers(2**31))}
                known = {key: usual[key] for key in usual if key in self.sampler.parameters}
                samples = self.sampler.sample(model, **{**known, **self.options})
                if len(allowed_rows(layout, samples.truncate(1))):  # else breaking a rule pays
                    break
                factor *= 2
            else:
                raise PlatewiseError(
                    'the sampler found no allowed condition; set annealer = "slots" in [method]'
                )
            rows = allowed_rows(layout, samples)
            found.append(rows[np.arange(replicas) % len(rows)])
        return np.stack(found)

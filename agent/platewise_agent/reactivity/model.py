"""The model of N, sN and E, and the file that holds it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import safetensors.numpy

from platewise_agent.reactivity.descriptions import Descriptions, describe, tanimoto
from platewise_agent.reactivity.measured import SOLVENTS, Measured
from platewise_agent.reactivity.process import ParameterProcess
from platewise_agent.reactivity.rates import Parameters
from platewise_agent.reactivity.sites import ROLES, Role

FEWEST_IN_FAMILY = 3
CASES = 4

_WATER, _DMSO = ([*SOLVENTS].index(name) for name in ("water", "DMSO"))


@dataclass(frozen=True, eq=False)
class RoleModel:
    """`stretch` turns each parameter's standard deviation into its margin."""

    role: Role
    process: ParameterProcess
    stretch: np.ndarray

    @cached_property
    def families(self) -> np.ndarray:
        """Those with enough structures to learn from."""
        known = self.process.molecules
        family = known.family[np.unique(known.skeleton, return_index=True)[1]]
        return np.flatnonzero(np.bincount(family[family >= 0]) >= FEWEST_IN_FAMILY)

    def predict(
        self, species: Sequence[str], solvents: Sequence[str]
    ) -> tuple[Parameters, list[str]]:
        """Parameters, never looked up, and the solvent that each was predicted for.

        Where a solvent is not one of `SOLVENTS`, that of the nearest measured molecule is taken.
        """
        first, second = (describe(species, self.role, rank) for rank in (0, 1))
        codes = solvent_codes(solvents)
        unstated = codes < 0
        codes = np.where(unstated, self._usual_solvents(first), codes)
        values, margins = self._at(first, codes)
        # The order of the families is only a rule of thumb, so the runner-up is tried too.
        if len(rivals := np.flatnonzero(np.isin(second.family, self.families))):
            others, other_margins = self._at(second[rivals], codes[rivals])
            faster = others[:, 0] > values[rivals, 0]
            values[rivals[faster]], margins[rivals[faster]] = others[faster], other_margins[faster]
        found = Parameters(*(np.repeat(x[:, None], CASES, axis=1) for x in (values, margins)))
        # Water tames a nucleophile by up to ten powers of ten, and a well may hold none.
        if len(wet := np.flatnonzero(unstated & (codes == _WATER))):
            dry = self._at(first[wet], np.full(len(wet), _DMSO))
            found.values[wet, -1], found.margins[wet, -1] = dry
        return found, [[*SOLVENTS][code] for code in codes]

    def _at(self, molecules: Descriptions, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean, sd = self.process.predict(molecules, codes * (self.role == "nucleophile"))
        sensitivities = self.process.values[:, 1:]
        mean[:, 1:] = mean[:, 1:].clip(sensitivities.min(axis=0), sensitivities.max(axis=0))
        return mean, sd * self.stretch

    def _usual_solvents(self, molecules: Descriptions) -> np.ndarray:
        known = self.process.molecules
        likeness = tanimoto(molecules.whole, known.whole) + tanimoto(molecules.near, known.near)
        return self.process.solvents[
            (likeness - 0.01 * (self.process.solvents == _WATER)).argmax(1)
        ]


@dataclass(frozen=True, eq=False)
class ReactivityModel:
    """What was measured, and a model of each role that was fitted to it."""

    measured: Measured
    roles: Mapping[Role, RoleModel]

    def to_bytes(self) -> bytes:
        """A safetensors file of all but `measured`."""
        arrays = {}
        for role, part in self.roles.items():
            arrays[f"{role}/stretch"] = part.stretch
            for group, named in (
                ("weights", part.process.weights),
                ("molecules", part.process.molecules.arrays()),
            ):
                arrays |= {f"{role}/{group}/{name}": array for name, array in named.items()}
        return safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in arrays.items()})

    @classmethod
    def from_bytes(cls, data: bytes, measured: Measured) -> "ReactivityModel":
        arrays = safetensors.numpy.load(data)

        def under(prefix: str) -> dict[str, np.ndarray]:
            return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}

        roles = {}
        for role in ROLES:
            molecules = Descriptions(**under(f"{role}/molecules/"))
            process = ParameterProcess(
                molecules, *labels(measured, role), under(f"{role}/weights/")
            )
            roles[role] = RoleModel(role, process, arrays[f"{role}/stretch"])
        return cls(measured, roles)


def solvent_codes(names: Sequence[str]) -> np.ndarray:
    """Indices into `SOLVENTS`, and -1 for any other name."""
    codes = {name: code for code, name in enumerate(SOLVENTS)}
    return np.array([codes.get(name, -1) for name in names], dtype=int)


def labels(measured: Measured, role: Role) -> tuple[np.ndarray, np.ndarray]:
    """Each entry's solvent, and its parameters. E does not depend on the solvent."""
    n, s, e = measured.parameters()
    if role == "nucleophile":
        return solvent_codes(measured.solvents), np.column_stack([n, s])
    return np.zeros(len(e), dtype=int), e[:, None]

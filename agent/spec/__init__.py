"""The campaign file, as frozen values that are checked when built."""

from agent.spec.campaign import LabSpec, MethodSpec, Spec
from agent.spec.factors import FactorSpec, Substance
from agent.spec.forbid import Clause
from agent.spec.plate import PlateSpec
from agent.spec.results import PeakSpec, ResultsSpec
from agent.spec.section import Section, faults_of
from agent.spec.targets import TargetSpec

__all__ = [
    "Clause",
    "FactorSpec",
    "LabSpec",
    "MethodSpec",
    "PeakSpec",
    "PlateSpec",
    "ResultsSpec",
    "Section",
    "Spec",
    "Substance",
    "TargetSpec",
    "faults_of",
]

"""The campaign file, as frozen values that are checked when built."""

from platewise_agent.spec.campaign import LabSpec, MethodSpec, Spec
from platewise_agent.spec.factors import FactorSpec, Substance
from platewise_agent.spec.forbid import Clause
from platewise_agent.spec.peaks import PeakSpec
from platewise_agent.spec.plate import PlateSpec
from platewise_agent.spec.results import ResultsSpec
from platewise_agent.spec.section import Section, faults_of
from platewise_agent.spec.targets import TargetSpec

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

"""The settings of the two QUBO models."""

from typing import Literal

from pydantic import Field

from platewise_agent.spec import Section

Fingerprint = Literal["maccs", "avalon", "ecfp4"]
Reaction = Literal["reac_prod", "reac_only", "prod_only", "reac_diff", "prod_diff", "diff_only"]


class QuboOptions(Section):
    """`encoding` is that of the substrates; conditions are one-hot.

    `reaction` says what is fingerprinted, where "each" is every substrate by itself, and `bits`
    how long the fingerprint is. The "paper" recipe trains as published, without regularizing.
    """

    encoding: Literal["auto", "one-hot", "substructure"] | Fingerprint = "auto"
    reaction: Literal["each"] | Reaction = "reac_only"
    bits: int | None = Field(default=None, ge=16, le=4096)
    temperature: Literal["bins", "binary", "none"] = "bins"
    bins: int = Field(default=9, ge=2, le=64)
    recipe: Literal["regularized", "paper"] = "regularized"


class AnnealedOptions(QuboOptions):
    """`sampler` names an installed dimod sampler."""

    sampler: str = "neal"

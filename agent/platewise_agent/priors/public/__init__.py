"""Public knowledge of Pd C-N and Suzuki couplings, as a prior.

`learning` reduces published screens and rules of thumb to each reagent's effect, which is shipped
(`knowledge`). `recognition` says whether a campaign is such a coupling, and which factor is what.
"""

"""Yield as a QUBO over a reaction's bits, after Li et al., arXiv 2407.17485."""

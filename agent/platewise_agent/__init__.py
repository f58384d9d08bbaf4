"""The campaign engine: spec, space, chemistry, surrogates, annealer, proposer and store."""

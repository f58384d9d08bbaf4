"""A substrate scope: the best conditions for each substrate, or one set of conditions for all."""

"""`benchmark yield-models`: the models that read structures, beside their papers."""

"""Yield models that read structures, and the training loop that every network shares."""

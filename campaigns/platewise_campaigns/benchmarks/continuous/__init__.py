"""Campaigns over ranges of numbers, beside BayBE."""

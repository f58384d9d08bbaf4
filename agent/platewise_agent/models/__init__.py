"""Yield models of a user's table: fitting, saving, predicting and searching."""

DEFAULT_MODEL = "ensemble"

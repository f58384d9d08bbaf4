"""Plates, history, and the protocols of labs and notebooks."""

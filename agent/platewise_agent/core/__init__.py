"""Errors, units, plug-ins, progress, and the plain values that every layer uses."""

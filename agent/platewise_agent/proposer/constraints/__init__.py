"""Plates that can be run.

A `Draft` takes a well only if every rule still holds, so a plate is right by construction. The
other modules decide what to offer it: the plate-wide `settings`, the `fixed` wells, the `palette`
of levels and stocks, the level of each of the `zones`, and a `repair` if the plate is short.
"""

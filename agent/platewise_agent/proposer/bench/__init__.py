"""Plates that a person can dose within a budget of actions.

The `menu` lists the conditions to choose from, with what each is worth and takes. `annealing`
chooses wells and their places together, `budget` keeps the result within the limit, and `options`
sets several limits side by side.
"""

"""Earlier experiments, from other campaigns and tables, as a prior.

Each `source` is put in the campaign's terms (`matching`) and fitted once (`fitting`). The proposer
gets only the summary of each.
"""

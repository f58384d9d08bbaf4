"""Earlier experiments, from other campaigns and tables, as a head start for this campaign.

Each source is read (`sources`), put in the campaign's terms (`matching`) and fitted once
(`fitting`). The proposer gets only the `Summary` of each, and learns how far to trust it (`trust`).
"""

"""The outside world: labs, worklists and notebooks."""

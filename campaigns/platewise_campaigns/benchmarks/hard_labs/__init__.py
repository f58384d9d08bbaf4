"""Campaigns in labs with the faults of real ones: what they find, and when they stop."""

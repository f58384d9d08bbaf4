"""The form of a campaign, new or running. It edits `campaign.toml`, which stays the one truth."""

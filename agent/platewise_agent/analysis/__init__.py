"""What a campaign's results say, for people: what matters, and how far to trust the model."""

"""Peak assignment on made-up plates, whose truth is known."""

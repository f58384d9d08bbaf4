"""Where plates are written up: notebooks, and the formats that they exchange."""

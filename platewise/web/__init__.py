"""The HTTP service, and the dashboard that it serves."""

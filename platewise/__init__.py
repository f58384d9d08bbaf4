"""A closed-loop optimizer of reaction conditions, a plate at a time."""

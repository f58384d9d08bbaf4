"""Things that run plates, each behind `agent.labs.Lab`."""

"""Things that run plates, each behind `platewise_agent.domain.labs.Lab`."""

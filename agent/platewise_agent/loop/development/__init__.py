"""From a hit to a process: a robustness study, and one recommended condition."""

"""The benchmarks of commands, calls and pages, which need the whole product."""

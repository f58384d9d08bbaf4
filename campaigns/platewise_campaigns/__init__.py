"""Ready-made campaign files, the dataset catalogue and the benchmarks."""

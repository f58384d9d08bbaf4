"""From peaks to results: align the injections, assign their peaks, check them, and measure."""

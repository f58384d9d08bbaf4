"""The default model of a table: Gaussian processes and small networks, blended and calibrated."""

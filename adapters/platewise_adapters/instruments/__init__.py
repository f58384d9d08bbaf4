"""Readers of chromatography reports. Each module is a `tables.injections.Instrument`."""

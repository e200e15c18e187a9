"""The layout solver, which stands in for MSR-FAGS's shuffle in the default preset."""

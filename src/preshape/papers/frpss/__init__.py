"""FRPSS: feature rearrangement in Pre-Shape space."""

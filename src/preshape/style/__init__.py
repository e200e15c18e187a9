"""CLIP-SSPE (FRPSS section 3.4), and styles that apply without it."""

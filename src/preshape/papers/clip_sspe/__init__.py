"""CLIP-SSPE (FRPSS section 3.4): guidance by words or by a picture."""

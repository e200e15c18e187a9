"""What applies the style files of release 0.1.0. Their look comes from drawn marks, so they cannot be converted."""

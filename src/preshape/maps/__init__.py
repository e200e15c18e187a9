"""Source maps: cutting, refining and rendering them."""

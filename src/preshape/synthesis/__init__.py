"""Graph-cut synthesis and warps: samples made of the source's own pixels, with no network."""

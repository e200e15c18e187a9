"""Run as a program, this compiles the loops of the steps after the search, by using them on a tiny map."""

import numpy as np

from preshape.synthesis.local_warp import warped
from preshape.synthesis.rendering import render
from preshape.synthesis.seam_cost import SeamFeatures
from preshape.synthesis.source_map import SourceMap
from preshape.synthesis.upsampling import aligned, recut
from preshape.synthesis.warping import Warp

if __name__ == "__main__":
    colours, labels = np.ones((32, 32, 3), np.float32), np.tri(32, dtype=np.int32)
    halves = SourceMap(labels, np.array([[0, 0, 0, 0], [0, 0, 2, 2]]), labels < 0, (32, 32))
    render(warped(aligned(halves, colours, 1), [colours] * 3), colours.astype(np.uint8))
    recut(halves, halves.seams, SeamFeatures(colours, colours), labels >= 0, stagger=False)
    Warp(np.arange(33.0), np.arange(33.0)).resample(colours.astype(np.uint8))

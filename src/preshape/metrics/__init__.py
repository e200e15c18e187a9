"""The papers' scores: SIFID, pairwise LPIPS, diversity and GQI. They judge samples and never steer them."""

from preshape.metrics.scoring import Scores, score

__all__ = ["Scores", "score"]

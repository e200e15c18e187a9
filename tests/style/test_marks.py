import numpy as np
import torch

from preshape.style.format1.dabs import dabbed
from preshape.style.format1.planes import planes_of


def test_planes_do_not_straddle_a_straight_outline():
    y, x = np.indices((120, 160))
    side = y > 0.4 * x + 30
    number = planes_of(np.repeat(side[..., None], 3, 2).astype(np.float32), np.random.default_rng(0)).number
    shares = np.bincount(number.ravel(), side.ravel()) / np.bincount(number.ravel()).clip(1)
    assert len(np.unique(number)) == 1 + 120 * 160 // 1300
    assert ((shares[number] > 0.5) == side).mean() > 0.97


def test_dabs_keep_flat_colours_and_roughen_the_edge_between_them():
    picture = torch.zeros(1, 3, 60, 80)
    picture[..., 40:] = 1
    level = torch.tensor([1.0, 0.0]).expand(1, 60, 80, 2)
    painted, values = dabbed(picture, level, torch.Generator().manual_seed(0))
    assert torch.allclose(painted[..., :22], picture[..., :22], atol=1e-3)
    assert torch.allclose(painted[..., 58:], picture[..., 58:], atol=1e-3)
    assert painted[0, 0, :, 40].std() > 0.08
    assert values.diff(dim=3).abs().mean() < values.diff(dim=2).abs().mean()  # they lie along the flow

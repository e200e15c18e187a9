import numpy as np
import pytest
import scipy.linalg
import torch
from torchvision.models.inception import BasicConv2d

from preshape.metrics import sifid
from preshape.metrics.sifid import Gaussian, frechet_distance
from preshape.papers.pretrained import hub_weights


def test_the_distance_equals_the_formula_with_a_matrix_root():
    random = np.random.default_rng(0)
    a, b = (Gaussian(random.normal(size=8), np.cov(random.normal(size=(8, 20)))) for _ in range(2))
    root = scipy.linalg.sqrtm(a.covariance @ b.covariance).real
    expected = np.sum((a.mean - b.mean) ** 2) + np.trace(a.covariance + b.covariance - 2 * root)
    assert frechet_distance(a, b) == pytest.approx(expected)


def test_singular_covariances_are_handled():
    a, b = Gaussian(np.zeros(3), np.diag([4.0, 0, 0])), Gaussian(np.array([0, 3.0, 0]), np.diag([1.0, 9, 0]))
    assert frechet_distance(a, b) == pytest.approx(3**2 + (2 - 1) ** 2 + 3**2)


@pytest.mark.parametrize("height", [16, 37, 38, 71])
def test_strips_give_the_moments_of_torchvisions_layers_on_the_whole_image(height, monkeypatch):
    layers = torch.nn.ModuleDict(
        {
            "Conv2d_1a_3x3": BasicConv2d(3, 32, kernel_size=3, stride=2),
            "Conv2d_2a_3x3": BasicConv2d(32, 32, kernel_size=3),
            "Conv2d_2b_3x3": BasicConv2d(32, 64, kernel_size=3, padding=1),
        }
    )
    layers.load_state_dict(hub_weights("timm/inception_v3.tv_in1k", tuple(layers)))
    image = torch.rand(1, 3, height, 45, generator=torch.Generator().manual_seed(0)) * 2 - 1
    features = torch.nn.Sequential(*layers.values()).eval()(image)[0].flatten(1).detach().numpy()
    monkeypatch.setattr(sifid, "_STRIP_PIXELS", 1)
    moments = sifid.feature_gaussian(sifid.inception_stem(), image)
    np.testing.assert_allclose(moments.mean, features.mean(1), atol=1e-4)
    np.testing.assert_allclose(moments.covariance, np.cov(features), atol=1e-4)

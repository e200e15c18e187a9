"""The default's augmentation: a pose that the object takes, while the ground round it stretches to meet the frame.

The paper turns the whole crop, corners and all, and leaves the generator to put the frame back. Here the crop is an
elastic sheet pinned at its edge. The sheet gives a field of velocities, and following a smooth field cannot fold or
tear, so the object stays in one piece and leaves no ghost.
"""

import numpy as np
import torch
import torch.nn.functional as F
from scipy import ndimage, sparse
from scipy.sparse.linalg import splu
from torch import Tensor

from preshape.common.pyramid import resize, to_colours
from preshape.mogan.augmentation import ZOOM, velocity
from preshape.mogan.prominence import prominence, structure
from preshape.mogan.regions import Region

NODES = 48  # about the side of a square sheet
STEPS = 8
LEVELS = np.array([0.35, 0.15, 0.1, 0.14, 0.13, 0.2, 0.2, 0.2])  # the largest, for a box 2 wide
SHRINK = 0.08  # boxes are drawn tight, so there is more room to shrink than to grow
BEND, DRIFT = 0.1, (0.2, 0.04)  # the background drifts mostly sideways, which keeps horizons level
FLAT, EDGE, OBJECT, PULL, SMOOTH = 0.05, 1.0, 4.0, 0.02, 1.0  # stiffnesses
MOST_STRAIN = 0.7
TRIES = 4


class Sheet:
    """A field is (rows, columns, 2): right and down, in units of the nodes' spacing."""

    def __init__(self, crop: Tensor, region: Region) -> None:
        height, width = region.shape
        spacing = max((height * width) ** 0.5 / NODES, max(height, width) / (4 * NODES), 1.0)
        self.shape = rows, columns = max(round(height / spacing), 8), max(round(width / spacing), 8)
        self.background = region.background
        colours = to_colours(resize(crop, self.shape))
        inside = torch.from_numpy(region.inside)[None].float()
        free = F.adaptive_avg_pool2d(inside, self.shape)[0].numpy() > 0.999
        self.edges = structure(colours)
        self.object = self.edges * free if region.background else prominence(colours, free)
        self.nodes = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), -1).astype(float)
        self.radius = (rows * columns) ** 0.5 / 2
        weights = self.object + 1e-3
        self.pivot = np.average(self.nodes, (0, 1), weights)

        loose = ndimage.binary_erosion(region.with_rim(free))[1:-1, 1:-1]
        # Along the picture's edge the sheet slides, and does not leave it.
        across, down = loose.copy(), loose.copy()
        across[:, [0, -1]] = down[[0, -1]] = False
        self.loose = np.flatnonzero(across), np.flatnonzero(down)
        ground = _membrane(FLAT + EDGE * self.edges)
        if region.background:
            self.follow = sparse.diags_array(np.full(rows * columns, PULL))
            ground = ground + _membrane(OBJECT * self.edges)
        else:
            self.follow = _membrane(OBJECT * self.object) + sparse.diags_array(PULL * self.object.ravel())
        curvature = _membrane(np.ones(self.shape))
        stiffness = (ground + self.follow + SMOOTH * FLAT * curvature @ curvature).tocsr()
        self.solvers = [splu(stiffness[each][:, each].tocsc()) for each in self.loose]

    def draw(self, rng: np.random.Generator, shrink: float = SHRINK) -> np.ndarray:
        """A random field that the picture can bear. Of a few, the one that moves the object most."""
        fields = [self._bearable(self._settle(self._wish(rng, shrink))) for _ in range(TRIES)]
        return max(fields, key=lambda field: float((np.linalg.norm(field, axis=2) * self.object).sum()))

    def _wish(self, rng: np.random.Generator, shrink: float) -> np.ndarray:
        """What the object would do with no frame round it."""
        knots = torch.from_numpy(rng.uniform(-1, 1, (1, 2, 4, 4)))
        bends = F.interpolate(knots, self.shape, mode="bicubic", align_corners=True)[0].permute(1, 2, 0).numpy()
        if self.background:
            return self.radius * bends * DRIFT
        pose = rng.uniform(-LEVELS, LEVELS)
        pose[ZOOM] -= shrink
        return self.radius * (velocity(pose, (self.nodes - self.pivot) / self.radius) + BEND * bends)

    def _settle(self, wish: np.ndarray) -> np.ndarray:
        """The field of least elastic energy."""
        forces = self.follow @ wish.reshape(-1, 2)
        field = np.zeros_like(forces)
        for axis, (loose, solver) in enumerate(zip(self.loose, self.solvers, strict=True)):
            field[loose, axis] = solver.solve(forces[loose, axis])
        return field.reshape(wish.shape)

    def _bearable(self, field: np.ndarray) -> np.ndarray:
        (xy, yy), (xx, yx) = (each.transpose(2, 0, 1) for each in np.gradient(field, axis=(0, 1)))
        strain = np.sqrt(xx**2 + yy**2 + (xy + yx) ** 2 / 2)
        seen = np.quantile(strain * (0.3 + 0.7 * self.edges), 0.98)
        return field * min(1.0, MOST_STRAIN / max(float(seen), 1e-9))


def flow(field: np.ndarray) -> Tensor:
    """(1, 2, rows, columns): the way from each node back to where its content set out, for a crop 2 by 2."""
    rows, columns = field.shape[:2]
    speeds = torch.from_numpy(field * (2 / (columns - 1), 2 / (rows - 1))).float().permute(2, 0, 1)[None]
    nodes = F.affine_grid(torch.eye(2, 3)[None], [1, 1, rows, columns], align_corners=True)
    places = nodes
    for _ in range(STEPS):
        speed = F.grid_sample(speeds, places, padding_mode="border", align_corners=True)
        places = places - speed.permute(0, 2, 3, 1) / STEPS
    return (places - nodes).permute(0, 3, 1, 2)


def _membrane(stiffness: np.ndarray) -> sparse.csr_array:
    """The matrix of sum(stiffness * |gradient|^2) over a grid."""
    rows, columns = stiffness.shape
    steps = [sparse.eye_array(n - 1, n, k=1) - sparse.eye_array(n - 1, n) for n in (rows, columns)]
    gradient = sparse.vstack(
        [sparse.kron(steps[0], sparse.eye_array(columns)), sparse.kron(sparse.eye_array(rows), steps[1])]
    ).tocsr()
    return gradient.T @ sparse.diags_array(abs(gradient) @ stiffness.ravel() / 2) @ gradient

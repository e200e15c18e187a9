"""A pose: a rotation, an affine and a perspective transform."""

import numpy as np

# A pose is a vector of levels, so that it can be scaled and moved along a path. Zero leaves the picture as it is.
Pose = np.ndarray
ROTATION, SHIFT_X, SHIFT_Y, ZOOM, ASPECT, SHEAR, TILT_X, TILT_Y = range(8)


def rates(pose: Pose) -> np.ndarray:
    """The 3x3 matrix whose exponential is the pose's homography of (x, y, 1)."""
    return np.array([
        [pose[ZOOM] + pose[ASPECT], pose[SHEAR] - pose[ROTATION], pose[SHIFT_X]],
        [pose[ROTATION], pose[ZOOM] - pose[ASPECT], pose[SHIFT_Y]],
        [pose[TILT_X], pose[TILT_Y], 0],
    ])  # fmt: skip


def velocity(pose: Pose, points: np.ndarray) -> np.ndarray:
    """How fast (..., 2) points move as the pose's level rises."""
    moved = points @ rates(pose)[:, :2].T + rates(pose)[:, 2]
    return moved[..., :2] - points * moved[..., 2:]

"""A picture repainted in short, soft touches of a brush: broad ones first, then finer ones where it has detail."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from preshape.style.format1.flow import blur
from preshape.synthesis.kernel import Array, kernel

# Half a touch's length and width, the share of the picture that a layer covers, and the detail that it needs.
LAYERS = (6.0, 2.8, 2.0, 0.0), (3.6, 1.6, 0.8, 0.0), (2.4, 1.0, 1.6, 0.1)
OPACITY = 0.8
WOBBLE = 0.5  # radians


def dabbed(picture: Tensor, flow: Tensor, rng: torch.Generator) -> tuple[Tensor, Tensor]:
    """The repainted picture, and two random values that each touch carries."""
    height, width = picture.shape[-2:]
    canvas = F.pad(blur(picture, 1.5)[0], (0, 0, 0, 0, 0, 2)).permute(1, 2, 0).contiguous()
    for length, breadth, cover, detail in LAYERS:
        count = math.ceil(cover * height * width / (math.pi * length * breadth))
        y, x = (torch.randint(side, (count,), generator=rng) for side in (height, width))
        draws = torch.randn(count, 4, generator=rng)
        colours = blur(picture, breadth / 2)[0, :, y, x].T
        angles = torch.atan2(flow[0, y, x, 1], flow[0, y, x, 0]) + WOBBLE * draws[:, 0]
        size = (0.25 * draws[:, 1]).exp()
        touches = torch.stack([y, x, angles, length * size, breadth * size], 1)
        needed = (colours - blur(picture, 3)[0, :, y, x].T).norm(dim=1) >= detail if detail else slice(None)
        _touch(canvas.numpy(), touches[needed].numpy(), torch.cat([colours, draws[:, 2:]], 1)[needed].numpy())
    painted, values = canvas.permute(2, 0, 1)[None].split(3, 1)
    return painted, values


@kernel
def _touch(canvas: Array, touches: Array, loads: Array) -> None:
    """Each touch is an ellipse that starts full and runs dry along its length."""
    for k in range(len(touches)):
        row, column, angle, length, breadth = touches[k]
        cosine, sine = math.cos(angle), math.sin(angle)
        tall, wide = int(abs(sine) * length + breadth), int(abs(cosine) * length + breadth)
        for y in range(max(int(row) - tall, 0), min(int(row) + tall + 1, canvas.shape[0])):
            for x in range(max(int(column) - wide, 0), min(int(column) + wide + 1, canvas.shape[1])):
                along = ((x - column) * cosine + (y - row) * sine) / length
                across = ((y - row) * cosine - (x - column) * sine) / breadth + 0.5 * along**2
                alpha = OPACITY * min(1.8 * (1 - along**2 - across**2), 1) * (1 - 0.25 * along)
                for channel in range(canvas.shape[2] if alpha > 0 else 0):
                    canvas[y, x, channel] += alpha * (loads[k, channel] - canvas[y, x, channel])

"""The command that scores samples."""

import json as json_text
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter


def score(
    source: Path,
    samples: Path,
    /,
    *,
    json: Annotated[bool, Parameter(negative=())] = False,
    lpips_weights: Path | None = None,
    device: str = "auto",
) -> int:
    """Score samples against their source: SIFID, LPIPS, diversity and GQI.

    Parameters
    ----------
    source
        The picture.
    samples
        A sample, or a folder of them.
    json
        Print one JSON object.
    lpips_weights
        A local file of AlexNet's weights.
    device
        auto, cpu, cuda, cuda:N or mps.
    """
    from preshape import metrics
    from preshape.common.device import choose_device

    scores = asdict(metrics.score(source, samples, lpips_weights=lpips_weights, device=str(choose_device(device))))
    print(json_text.dumps(scores) if json else "\n".join(f"{name:15}{value}" for name, value in scores.items()))
    return 0

"""Pretrained weights from the Hugging Face hub."""

import logging
import math
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

from preshape.errors import MissingExtraError

Report = Callable[[str, float], None]
LONGEST_WAIT = 86_400  # seconds. Mirrors ask for a huge timeout, on which the hub's client overflows


def downloaded(
    repository: str, file: str = "model.safetensors", advice: str = "", progress: Report | None = None
) -> Path:
    """Fetched once, and then read from the hub's cache with no connection. `advice` ends the error's message.

    Another thread fetches, so that `progress` can stop even a download that has stalled.
    """
    import huggingface_hub
    from huggingface_hub import constants
    from tqdm import tqdm

    if isinstance(cached := huggingface_hub.try_to_load_from_cache(repository, file), str):
        return Path(cached)
    result, share, stopped = Future[str](), 0.0, False

    class Counter(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})

        def update(self, n: float | None = 1) -> None:
            nonlocal share
            if stopped:
                raise InterruptedError
            self.n += n or 0
            share = max(share, self.n / (self.total or math.inf))

    def fetch() -> None:
        try:
            constants.HF_HUB_ETAG_TIMEOUT = patience = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT)
            url = huggingface_hub.hf_hub_url(repository, file)
            size = huggingface_hub.get_hf_file_metadata(url, timeout=patience).size or 0
            logging.getLogger("preshape").warning("Downloading %s (%d MB), once.", repository, size / 1e6)
            result.set_result(str(huggingface_hub.hf_hub_download(repository, file, tqdm_class=Counter)))
        except Exception as error:  # the hub passes on the errors of whichever HTTP client it uses
            result.set_exception(error)

    threading.Thread(target=fetch, daemon=True).start()
    try:
        while not wait([result], 0.2).done:
            if progress:
                progress(f"Downloading {repository}", min(share, 1))
    finally:
        stopped = True
    if failure := result.exception():
        raise MissingExtraError(f"{repository} cannot be downloaded ({type(failure).__name__}){advice}") from failure
    return Path(result.result())

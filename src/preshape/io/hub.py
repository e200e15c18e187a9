"""Pretrained weights from the Hugging Face hub."""

import logging
from pathlib import Path

from preshape.errors import MissingExtraError


def downloaded(repository: str, file: str = "model.safetensors", advice: str = "") -> Path:
    """Fetched once, and then read from the hub's cache with no connection. `advice` ends the error's message."""
    import huggingface_hub

    if isinstance(cached := huggingface_hub.try_to_load_from_cache(repository, file), str):
        return Path(cached)
    try:
        size = huggingface_hub.get_hf_file_metadata(huggingface_hub.hf_hub_url(repository, file)).size or 0
        logging.getLogger("preshape").warning("Downloading %s (%d MB), once.", repository, size / 1e6)
        return Path(huggingface_hub.hf_hub_download(repository, file))
    except Exception as error:  # the hub passes on the errors of whichever HTTP client it uses
        raise MissingExtraError(f"{repository} cannot be downloaded ({type(error).__name__}){advice}") from error

"""CLIP ViT-B/32, frozen: the encoders E^T and E^I. Nothing here imports open_clip until it is called."""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from preshape.errors import InputError, MissingExtraError
from preshape.io.hub import Report, downloaded
from preshape.papers.device import quickest_type
from preshape.papers.pretrained import local_weights

ARCHITECTURE = "ViT-B-32-quickgelu"
REPOSITORY, WEIGHTS_FILE = "timm/vit_base_patch32_clip_224.openai", "open_clip_model.safetensors"
TOKEN_SIDE, NATIVE_SIDE = 32, 224
MOST_TOKENS = 77


class Clip:
    """Both encoders give unit vectors of 512 numbers."""

    def __init__(self, weights: Path, device: str, precision: torch.dtype | None = None) -> None:
        library = _open_clip()
        with torch.device("meta"):  # random weights would take longer to draw than the real ones to read
            self.model = library.CLIP(**library.get_model_config(ARCHITECTURE))
        try:
            self.model.load_state_dict(local_weights(weights), assign=True)
        except RuntimeError:
            raise InputError(f"{weights}: these are not open_clip's weights for {ARCHITECTURE}") from None
        self.model.attn_mask = torch.full((MOST_TOKENS, MOST_TOKENS), -torch.inf).triu(1)
        self.model.to(device, torch.float32).eval().requires_grad_(False)
        self.device, self.precision = device, precision or quickest_type(device)
        self.model.visual.to(self.precision)
        self.mean, self.deviation = (
            torch.tensor(values, device=device)[:, None, None]
            for values in (library.OPENAI_DATASET_MEAN, library.OPENAI_DATASET_STD)
        )

    def embed_texts(self, prompts: Sequence[str]) -> Tensor:
        """E^T. Attention here looks only back, so the padding after the longest prompt is not computed."""
        tokens, model = _tokenizer()(list(prompts)).to(self.device), self.model
        ends = tokens.argmax(1)
        length = int(ends.max()) + 1
        words = model.token_embedding(tokens[:, :length]) + model.positional_embedding[:length]
        words = model.ln_final(model.transformer(words, attn_mask=model.attn_mask[:length, :length]))
        return F.normalize(words[torch.arange(len(words)), ends] @ model.text_projection)

    def embed_pictures(self, pictures: Tensor) -> Tensor:
        """E^I of (N, 1 or 3, H, W) in -1..1, with sides that are multiples of 32.

        At 224x224 this is CLIP as published. At other sizes each token takes the nearest position, and the cost
        goes with the area.
        """
        tower = self.model.visual
        colours = (((pictures + 1) / 2 - self.mean) / self.deviation).to(self.precision)
        # Its first convolution, as a product: a convolution of this stride has a very slow gradient.
        cells = torch.einsum("kc,nchw->nkhw", tower.conv1.weight.flatten(1), F.pixel_unshuffle(colours, TOKEN_SIDE))
        places = tower.positional_embedding[1:].T.unflatten(1, (NATIVE_SIDE // TOKEN_SIDE, -1))
        cells = cells + F.interpolate(places[None], cells.shape[-2:], mode="nearest-exact")
        summary = (tower.class_embedding + tower.positional_embedding[0]).expand(len(cells), 1, -1)
        tokens = tower.transformer(tower.ln_pre(torch.cat([summary, cells.flatten(2).mT], 1)))
        return F.normalize((tower.ln_post(tokens[:, 0]) @ tower.proj).float())


def load_clip(weights: Path | None, device: str, progress: Report | None = None) -> Clip:
    """From a local file, or else OpenAI's weights from the Hugging Face hub."""
    _open_clip()
    return _latest(weights or _downloaded(progress), device)


_latest = lru_cache(maxsize=1)(Clip)


def tokens_of(name: str, prompt: object) -> list[int]:
    """A prompt as CLIP reads it, which is without case or spacing. `name` is what messages call it."""
    if not isinstance(prompt, str) or not (tokens := _tokenizer().encode(prompt)):
        raise InputError(f'{name} is {prompt!r}, but must be some words, such as "Monet style"')
    if len(tokens) + 2 > MOST_TOKENS:  # its start and its end are tokens too
        raise InputError(f"{name} is {len(tokens) + 2} tokens long, but CLIP reads only {MOST_TOKENS}: shorten it")
    return tokens


def _open_clip() -> ModuleType:
    try:
        import open_clip
    except ImportError:
        raise MissingExtraError("learning a style needs the `style` extra: pip install '.[style]' in a clone") from None
    return open_clip


@cache
def _tokenizer() -> Any:
    return _open_clip().get_tokenizer(ARCHITECTURE)


def _downloaded(progress: Report | None = None) -> Path:
    return downloaded(REPOSITORY, WEIGHTS_FILE, f": get its {WEIGHTS_FILE}, and name it with --clip-weights", progress)

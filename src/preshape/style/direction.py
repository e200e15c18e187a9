"""Where a prompt leads in CLIP's space, without what it would otherwise bring along."""

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image, ImageDraw
from torch import Tensor

from preshape.papers.clip_sspe.clip import NATIVE_SIDE, Clip
from preshape.papers.clip_sspe.losses import direction
from preshape.papers.clip_sspe.target import Target
from preshape.papers.tensors import resize

SCENES = "a landscape", "a town", "clouds in the sky", "trees", "a still life", "the sea", "rocks"
FORMS = ["{}"] * 3 + [f"{scene}, {{}}" for scene in SCENES]
UNWANTED = "a person's face", "written words"
MEDIA = "a painting", "a drawing", "a pattern", "an illustration", "a photo", "a texture"
MARKS = "shapes", "lines and dots", "brush strokes"
WRITING, FACES = ("text", "words and letters", "handwriting"), ("a face", "eyes", "people")
LETTERINGS = (14, 40, -1), (18, 110, 1), (24, 170, -1), (30, 70, 1)  # each one's size, row and tone


def wanted_direction(clip: Clip, target: Target, picture: Tensor) -> Tensor:
    """Eq. 14, at right angles to writing the prompt on the picture: CLIP reads, and letters are the quickest way.

    For a style it is the mean over many scenes, and at right angles to adding a face or writing, since a style's
    name also stands for the portraits and the posters that it is known by.
    """
    forms = ["{}"] if target.content else FORMS

    def embedded(words: object) -> Tensor:
        return clip.embed_texts([form.format(words) for form in forms]).mean(0, keepdim=True)

    wanted = direction(goal := embedded(target.goal), embedded(target.source_prompt))
    unwanted = [_lettering(clip, str(target.goal), picture)]
    if not target.content:
        unwanted += [direction(embedded(f"{target.goal}, with {thing}"), goal) for thing in UNWANTED]
    axes = torch.linalg.qr(torch.cat(unwanted).T.cpu()).Q.to(wanted.device)
    return wanted - wanted @ axes @ axes.T


def unwanted_directions(clip: Clip) -> Tensor:
    """From plain marks to writing, and to faces. From a bare picture instead, they would count against any style."""
    marks, *unwanted = (
        clip.embed_texts([f"{medium} with {thing}" for medium in MEDIA for thing in things]).mean(0)
        for things in (MARKS, WRITING, FACES)
    )
    return F.normalize(direction(torch.stack(unwanted), marks))


def _lettering(clip: Clip, words: str, picture: Tensor) -> Tensor:
    plain, written = resize(picture, (NATIVE_SIDE, NATIVE_SIDE)), []
    for size, row, tone in LETTERINGS:
        ink = Image.new("L", (NATIVE_SIDE, NATIVE_SIDE))
        ImageDraw.Draw(ink).text((8, row), words, 255, font_size=size)
        written.append(plain + (tone - plain) * torch.from_numpy(np.array(ink) / 255).to(plain))
    embedded = clip.embed_pictures(torch.cat([plain, *written]))
    return direction(embedded[1:].mean(0, keepdim=True), embedded[:1])

"""The library's stages and messages, in the page's own words."""

import os
import re
from pathlib import Path

STAGES = {
    "Starting": "Getting ready",
    "Patch-VAE": "Studying your picture",
    "Patch-GAN": "Learning to paint",
    "Samples": "Making pictures",
    "Learning": "Learning how it can change",
    "Style": "Learning the style",
    "Content": "Learning what should appear",
    "Strokes": "Adding the fine strokes",
    "Frames": "Making the frames",
    "Downloading": "Downloading a network, which is needed only once",
}
_PHRASES = {
    r"\S+: the \w+ mask selects everything.*": "you brushed the whole picture; leave some of it bare",
    r"\S+: the \w+ mask is empty.*": "nothing is brushed",
    r"\S+: every part of the mask is (under \d+ pixels a side).*": r"what you brushed is \1; brush a larger part",
    r"\b(mask|keep|avoid|sketch|subjects)-[0-9a-f]{8}\.png": "what you brushed",
    r"region \d+,\d+,\d+,\d+": "the brushed part",
    r"\bthe mask\b": "what you brushed",
    r"\b(text|content) and source_prompt are both (.*), so there is no direction between them": r"it is \2 already",
    r"give one of text, content, like and style.*": "either type a style or choose a file, but not both",
    r"the paper preset cannot serve": "the papers' networks cannot do",
    r"\b(stroke|keep|full)[_-](size|colours|light)\b": r"\1 \2",
}


def stage_in_words(stage: str) -> str:
    return STAGES.get(re.split("[ ,]", stage)[0], stage)


def sentence(message: str, folder: Path) -> str:
    """The user knows a file by its name, and not by where it is kept in the `folder`."""
    message = re.sub(rf"{re.escape(str(folder) + os.sep)}\w+{re.escape(os.sep)}", "", message)
    for pattern, words in _PHRASES.items():
        message = re.sub(pattern, words, message)
    return message + "."

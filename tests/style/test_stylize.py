import sys

import numpy as np
import pytest
import safetensors.torch
import torch

from preshape import InputError, MissingExtraError, Picture, Settings, load_style
from preshape.apps.cli import run
from preshape.papers.clip_sspe import clip as clip_module
from preshape.papers.clip_sspe.clip import load_clip, tokens_of
from preshape.tasks.stylize import Stylize

REFERENCE = np.zeros((20, 20), np.uint8)


@pytest.fixture
def photo(scene, tmp_path):
    Picture(scene).save(tmp_path / "photo.png")
    return str(tmp_path / "photo.png")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give one of text, content, like and style$"),
        ({"text": "Monet", "content": "Oasis"}, "not text and content"),
        ({"text": " "}, "text is ' ', but must be some words"),
        ({"content": "cat " * 76}, "content is 78 tokens long, but CLIP reads only 77"),
        ({"text": "A  Photo"}, "no direction between them"),
        ({"text": "Monet", "source_prompt": ""}, "source_prompt is ''"),
        ({"text": "Monet", "strength": 3}, "strength is 3"),
        ({"text": "Monet", "steps": 0}, "style-steps is 0"),
        ({"text": "Monet", "tv_weight": float("nan")}, "tv_weight is nan"),
        ({"text": "Monet", "global_weight": 0, "patch_weight": 0}, "both 0"),
        ({"text": "Monet", "clip_weights": "absent.safetensors"}, "no such weights file"),
        ({"like": REFERENCE, "source_prompt": "a sketch"}, "cannot serve source_prompt"),
        ({"like": REFERENCE, "stroke_size": 9}, "stroke-size is 9"),
        ({"like": REFERENCE, "vgg_weights": "absent.pth"}, "no such weights file"),
        ({"text": "Monet", "keep_colours": True}, "cannot serve keep_colours"),
        ({"style": "oil.safetensors", "stroke_size": 2}, "cannot serve stroke_size"),
        ({"style": "oil.safetensors", "steps": 5}, "cannot serve steps"),
    ],
)
def test_bad_options_are_refused_before_any_work(scene, options, message):
    with pytest.raises(InputError, match=message):
        Stylize(**options).plan(Picture(scene), Settings())


def test_the_longest_prompt_is_taken():
    assert len(tokens_of("text", "cat " * 75)) == 75


def test_the_picture_is_no_reference_for_itself(scene):
    with pytest.raises(InputError, match="the picture itself"):
        Stylize(like=scene).plan(Picture(scene), Settings())


@pytest.mark.parametrize(
    "option", [{"strength": 0.5}, {"steps": 3}, {"mask": REFERENCE}, {"style": "oil"}, {"stroke_size": 2}]
)
def test_the_paper_preset_names_what_it_cannot_serve(scene, option):
    with pytest.raises(InputError, match=f"paper preset cannot serve .*{next(iter(option)).replace('_', '-')}"):
        Stylize(like=REFERENCE, **option).plan(Picture(scene), Settings(preset="paper"))


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "open_clip", None)
    with pytest.raises(MissingExtraError, match=r"pip install '\.\[style\]'"):
        load_clip(None, "cpu")


def test_unreachable_weights_say_what_to_do(monkeypatch):

    def offline(*_):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", offline)
    with pytest.raises(MissingExtraError, match="name it with --clip-weights"):
        load_clip(None, "cpu")


def test_a_local_weights_file_serves_if_it_is_clips(clip, tmp_path):
    local = load_clip(clip_module._downloaded(), clip.device)
    assert torch.equal(local.embed_texts(["Oasis"]), clip.embed_texts(["Oasis"]))
    safetensors.torch.save_file({"weight": torch.zeros(1)}, tmp_path / "other.safetensors")
    with pytest.raises(InputError, match="not open_clip's weights"):
        load_clip(tmp_path / "other.safetensors", clip.device)


def test_the_command_saves_a_style_that_generate_takes(clip, photo, tmp_path):
    style, out, draft = str(tmp_path / "oasis.safetensors"), tmp_path / "out", ["--preset", "draft", "--steps", "2"]
    learning = ["--content", "Oasis", "--style-steps", "1", "--save-style", style]
    assert run(["stylize", photo, *learning, "-n", "2", "-o", str(out), *draft]) == 0
    assert load_style(style).name == "Oasis"
    samples = sorted(out.iterdir())
    assert [path.stem[-4:] for path in samples] == ["0000", "0001", "0002"]
    assert run(["generate", photo, "--style", style, "-n", "1", "--seed", "2", "-o", str(out / "again"), *draft]) == 0
    assert next((out / "again").iterdir()).read_bytes() == samples[2].read_bytes()


def test_saving_a_style_never_overwrites_another_file(photo, tmp_path, capsys):
    assert run(["stylize", photo, "--text", "Monet", "--save-style", photo, "-o", str(tmp_path / "out")]) == 1
    assert "is an input" in capsys.readouterr().err


def test_a_style_is_saved_from_one_picture(tmp_path, capsys):
    assert run(["stylize", str(tmp_path), "--text", "Monet", "--save-style", str(tmp_path / "style")]) == 1
    assert "is a folder" in capsys.readouterr().err


def test_strength_without_a_style_is_refused(photo, capsys):
    assert run(["generate", photo, "--strength", "0.5"]) == 1
    assert "no style is given" in capsys.readouterr().err

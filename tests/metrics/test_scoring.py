import sys
from itertools import combinations

import huggingface_hub
import numpy as np
import pytest
import tifffile
import torch
from PIL import Image
from skimage import data

from preshape.errors import InputError, MissingExtraError
from preshape.metrics import Scores, score

SOURCE = data.astronaut()[::8, ::6].copy()
SAMPLES = [np.roll(SOURCE, shift, axis=1) for shift in (9, 30, 47, 60)]


def test_scores_equal_their_definitions(alexnet_file, reference_lpips):
    scores = score(SOURCE, iter(SAMPLES), lpips_weights=alexnet_file)
    tensors = [torch.from_numpy(sample).permute(2, 0, 1)[None] / 127.5 - 1 for sample in SAMPLES]
    greys = np.mean(SAMPLES, axis=3)
    assert scores.n == 4
    assert scores.lpips == pytest.approx(np.mean([float(reference_lpips(*p)) for p in combinations(tensors, 2)]), 1e-4)
    assert scores.diversity == pytest.approx((greys.std(0, ddof=1) / greys.mean(0).clip(1)).mean(), 1e-4)
    assert scores.sifid == pytest.approx(np.mean([score(SOURCE, sample).sifid for sample in SAMPLES]))
    assert scores.gqi == pytest.approx(scores.diversity / scores.sifid)


def test_the_same_pixels_score_the_same_in_any_form(tmp_path):
    sample = SAMPLES[0]
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder" / "notes.txt").write_text("not a sample")
    Image.fromarray(sample).save(tmp_path / "folder" / "a.png")
    Image.fromarray(sample).save(tmp_path / "a.bmp")
    tifffile.imwrite(tmp_path / "a.tif", sample.astype(np.uint16) * 257)
    expected = score(SOURCE, sample)
    assert expected == Scores(1, expected.sifid, None, None, None, None)
    assert expected.sifid > 1e-3
    for form in (tmp_path / "folder", str(tmp_path / "a.bmp"), [tmp_path / "a.tif"], Image.fromarray(sample)):
        assert score(SOURCE, form) == expected


def test_a_box_scores_that_region_alone(alexnet_file):
    crops = [picture[5:50, 10:70] for picture in (SOURCE, *SAMPLES)]
    assert score(SOURCE, SAMPLES, (10, 5, 70, 50), alexnet_file) == score(crops[0], crops[1:], None, alexnet_file)


def test_copies_score_zero_and_have_no_gqi(alexnet_file):
    expected = Scores(2, pytest.approx(0, abs=1e-6), 0, "alexnet", 0, None)
    assert score(SOURCE[..., 0], [SOURCE[..., 0]] * 2, lpips_weights=alexnet_file) == expected


def test_a_sample_of_another_size_counts_for_sifid_only(alexnet_file):
    same, mixed = (score(SOURCE, SAMPLES + more, lpips_weights=alexnet_file) for more in ([], [SOURCE[:20]]))
    assert (mixed.n, mixed.lpips, mixed.diversity) == (5, same.lpips, same.diversity)
    assert mixed.sifid > same.sifid


def test_a_sample_without_the_sources_peak_stays_on_its_scale():
    source = SOURCE[..., 0].astype(np.float32)
    source[0, :2] = 0, 1000
    sample = source[20:]
    assert score(source, sample).sifid == pytest.approx(score(source / 1000, sample / 1000).sifid, 1e-3)


@pytest.mark.parametrize(
    ("samples", "box", "cause"),
    [([], None, "no pictures"), (SAMPLES, (0, 0, 500, 20), "within 86x64"), (SAMPLES, (0, 0, 5, 40), "too small")],
)
def test_what_cannot_be_scored_is_refused(samples, box, cause):
    with pytest.raises(InputError, match=cause):
        score(SOURCE, samples, box)


def test_a_missing_package_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "lpips", None)
    with pytest.raises(MissingExtraError, match=r"\.\[score\]"):
        score(SOURCE, SAMPLES)


def test_missing_weights_are_named(monkeypatch):
    def offline(*_):
        raise OSError("no route")

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", offline)
    with pytest.raises(MissingExtraError, match="inception_v3"):
        score(SOURCE, SAMPLES)

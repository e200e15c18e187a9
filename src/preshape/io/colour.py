"""Colour spaces. However a file states its own, it becomes an ICC profile, and the values stay as they are."""

from collections.abc import Sequence

import imagecodecs
import numpy as np

D65 = (0.3127, 0.329)
# White, red, green and blue as x, y, by their code in ITU-T H.273.
SRGB = (*D65, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
_P3 = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
_CHROMATICITIES = {
    4: (0.31, 0.316, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),
    5: (*D65, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06),
    6: (*D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07),
    9: (*D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, *_P3),
    12: (*D65, *_P3),
}
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}
_PQ, _HLG = 16, 18
_SIGNAL = np.linspace(0, 1, 1024)


def gamma_profile(gamma: float | None, chromaticity: Sequence[float] | None, grey: bool) -> bytes | None:
    """For light = value ** gamma. None where that is sRGB, as near as such tags can say it."""
    usual_gamma = not gamma or abs(gamma - 2.2) < 0.02
    if usual_gamma and (grey or chromaticity is None or np.allclose(chromaticity, SRGB, atol=0.002)):
        return None
    return _profile(chromaticity or SRGB, _srgb_light(_SIGNAL) if usual_gamma else _SIGNAL ** float(gamma or 1), grey)


def cicp_profile(cicp: bytes, grey: bool) -> bytes | None:
    """For the codes of primaries, transfer, matrix and full range. None for sRGB, and for what is shown as it."""
    primaries, transfer, _, full_range = cicp
    if full_range and primaries not in _CHROMATICITIES and transfer not in (*_GAMMAS, _PQ, _HLG):
        return None
    signal = _SIGNAL if full_range else ((_SIGNAL * 255 - 16) / 219).clip(0, 1)
    if transfer == _PQ:  # ITU-T BT.2100, with diffuse white at 203 nits
        root = signal ** (1 / 78.84375)
        light = ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125) * 10000 / 203
    elif transfer == _HLG:
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        light = scene**1.2 * 1000 / 203
    else:
        light = signal ** _GAMMAS[transfer] if transfer in _GAMMAS else _srgb_light(signal)
    return _profile(_CHROMATICITIES.get(primaries, SRGB), light.clip(0, 1), grey)


def to_srgb(values: np.ndarray, profile: bytes, dtype: type[np.number] = np.uint8) -> np.ndarray:
    """(H, W, 3) from (H, W, 1, 3 or 4) values in the profile's space. Raises CmsError if it does not fit them."""
    space = {1: "gray", 3: "rgb", 4: "cmyk"}[values.shape[2]]
    return imagecodecs.cms_transform(
        np.ascontiguousarray(values[..., 0] if space == "gray" else values), profile, imagecodecs.cms_profile("srgb"),
        colorspace=space, outcolorspace="rgb", outdtype=dtype, intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
    )  # fmt: skip


def cmyk_to_srgb(pixels: np.ndarray, profile: bytes | None) -> np.ndarray:
    """Further bands are kept."""
    inks, full = pixels[..., :4], 1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max
    if profile and full > 1:
        light = to_srgb(inks, profile, pixels.dtype.type)
    else:  # plain complements, as in browsers and in the tools that write such files
        light = (full - inks[..., :3]) * (1 - inks[..., 3:].astype(np.float32) / full)
        light = (light if full == 1 else np.rint(light)).astype(pixels.dtype)
    return np.dstack([light, pixels[..., 4:]])


def lab_to_srgb(pixels: np.ndarray) -> np.ndarray:
    """From TIFF's CIELAB, whose second and third bands are signed."""
    steps = 1 << (8 * pixels.dtype.itemsize - 8)
    lab = pixels[..., :3].view(f"i{pixels.dtype.itemsize}") / steps
    lab[..., 0] = pixels[..., 0] * (100 / np.iinfo(pixels.dtype).max)
    light = imagecodecs.cms_transform(
        lab, imagecodecs.cms_profile("lab4"), imagecodecs.cms_profile("srgb"), colorspace="lab", outcolorspace="rgb",
        outdtype=pixels.dtype,
    )  # fmt: skip
    return np.dstack([light, pixels[..., 3:]])


def _srgb_light(signal: np.ndarray) -> np.ndarray:
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _profile(chromaticity: Sequence[float], light: np.ndarray, grey: bool) -> bytes:
    profile = imagecodecs.cms_profile(
        "gray" if grey else "rgb",
        whitepoint=list(chromaticity[:2]),
        primaries=None if grey else list(chromaticity[2:]),
        transferfunction=np.rint(light * 65535).astype(np.uint16),
    )
    # The header's date of creation is fixed, or the same picture would get another mark at each reading.
    return profile[:24] + np.array([2000, 1, 1, 0, 0, 0], ">u2").tobytes() + profile[36:]

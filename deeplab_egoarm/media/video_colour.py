"""Decoded video frames to the RGB that a player shows: matrix, range, and HDR tone mapping."""

import functools

import av
import cv2
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter

_PQ, _HLG = 16, 18  # transfer characteristics, ITU-T H.273
_BT2020 = 9  # colour primaries, likewise
_BT2020_TO_BT709 = np.array(  # ITU-R BT.2087
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)
_REFERENCE_WHITE_NITS = 203  # ITU-R BT.2408
_HEADROOM = 5  # times reference white: about the 1,000 nits that phones master to
_KNEE = 0.6  # of reference white; brighter light is compressed


def to_rgb(frame: av.VideoFrame, converter: VideoReformatter) -> np.ndarray:
    """Return RGB uint8. The frame's own tags apply; untagged video is BT.601, as in FFmpeg."""
    if frame.color_trc not in (_PQ, _HLG):
        return converter.reformat(frame, format="rgb24", threads=1).to_ndarray()
    exact = Interpolation.BILINEAR | Interpolation.ACCURATE_RND
    signal = converter.reformat(frame, format="rgb48le", interpolation=exact).to_ndarray()
    light = _light_table(frame.color_trc).take(signal.view(np.uint16))
    if frame.color_trc == _HLG:  # the display's system gamma of 1.2 acts on luminance
        luminance = cv2.transform(light, np.array([[0.2627, 0.6780, 0.0593]]))
        light *= cv2.pow(luminance, 0.2)[..., None] * (1000 / _REFERENCE_WHITE_NITS)
    if frame.color_primaries == _BT2020:
        light = cv2.transform(light, _BT2020_TO_BT709)
    index = np.clip(light * (65535 / _HEADROOM), 0, 65535).astype(np.uint16)
    return _display_table().take(index)


@functools.cache
def _light_table(transfer: int) -> np.ndarray:
    """From a 16-bit signal to PQ's light over reference white, or HLG's scene light (BT.2100)."""
    signal = np.linspace(0, 1, 65536)
    if transfer == _HLG:
        high = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(signal <= 0.5, signal**2 / 3, high).astype(np.float32)
    power = signal ** (1 / 78.84375)
    nits = 1e4 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (
        16384 / 2610
    )
    return (nits / _REFERENCE_WHITE_NITS).astype(np.float32)


@functools.cache
def _display_table() -> np.ndarray:
    light = np.linspace(0, _HEADROOM, 65536)
    excess = np.maximum(light - _KNEE, 0)
    compressed = np.minimum(light, _KNEE) + (1 - _KNEE) * np.tanh(excess / (1 - _KNEE) / 1.5)
    return np.rint(255 * compressed ** (1 / 2.2)).astype(np.uint8)

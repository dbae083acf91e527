"""Equal luminance and contrast for all heads, so that neither tells them apart."""

from dataclasses import replace

import numpy as np

from steadface.samples.images import to_grey
from steadface.stimuli.renderer import Rendering

_ROUNDS = 20
_CLOSE_ENOUGH = 0.05  # Grey levels.


def measure(rendering: Rendering) -> tuple[float, float] | None:
    """The mean and standard deviation of grey over the pixels that the head fills, if any."""
    grey = to_grey(rendering.rgba)[rendering.rgba[..., 3] == 255]
    return (float(grey.mean()), float(grey.std())) if grey.size else None


def match(rendering: Rendering, luminance: float | None, contrast: float | None) -> Rendering:
    """Shift and stretch the head's values until it measures as asked. ``None`` keeps its own."""
    own = measure(rendering)
    if own is None or (luminance is None and contrast is None):
        return rendering
    luminance = own[0] if luminance is None else luminance
    contrast = own[1] if contrast is None else contrast

    # Clipping at black and white takes back part of each correction, so correct again.
    head = rendering.rgba[..., 3] > 0
    values: np.ndarray = rendering.rgba[head, :3].astype(np.float32)
    matched, (mean, spread) = replace(rendering, rgba=rendering.rgba.copy()), own
    for _ in range(_ROUNDS):
        values = luminance + (values - mean) * min(contrast / max(spread, 1e-3), 4)
        matched.rgba[head, :3] = np.rint(values).clip(0, 255)
        mean, spread = measure(matched) or own
        if max(abs(mean - luminance), abs(spread - contrast)) < _CLOSE_ENOUGH:
            break
    return matched

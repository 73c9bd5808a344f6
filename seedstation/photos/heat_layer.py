"""A photo's evidence as a translucent layer: bright where it decided and dark elsewhere, so it reads without colour."""

import numpy as np
from PIL import Image, ImageColor

from seedstation.arrays import Floats

COLD, WARM, HOT = "#0b0a2a", "#d8452c", "#ffe14d"
STOPS = (0.0, 0.55, 1.0)
OPACITIES = (150, 70, 120)
SIDE = 128


def heat_layer(evidence: Floats) -> np.ndarray:
    """RGBA pixels to stretch over the whole photo."""
    smooth = np.asarray(Image.fromarray(evidence.astype(np.float32)).resize((SIDE, SIDE), Image.Resampling.BICUBIC))
    channels = [*zip(*map(ImageColor.getrgb, (COLD, WARM, HOT)), strict=True), OPACITIES]
    return np.stack([np.interp(smooth, STOPS, channel) for channel in channels], axis=-1).astype(np.uint8)

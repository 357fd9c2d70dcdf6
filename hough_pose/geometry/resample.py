"""Reads a depth image along chosen rays, whatever its units and without touching the rest of it."""

from __future__ import annotations

import cv2
import numpy as np


def metres_per_unit(depth: np.ndarray) -> float:
    """REP-118: integers are millimetres and floats are metres."""
    return 1.0 if depth.dtype.kind == "f" else 0.001


def sample_depth(depth: np.ndarray, pixels: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """Metres at float32 pixels, times a gain each. Missing readings stay 0, NaN or huge, for the network to drop."""
    # Interpolating would invent surfaces between near and far, and between readings and holes.
    samples = cv2.remap(depth, pixels, None, cv2.INTER_NEAREST).astype(np.float32)
    samples *= gain
    samples *= metres_per_unit(depth)
    return samples

"""Sensor statistics that can be taken alike from real and from synthetic frames."""

from __future__ import annotations

from collections.abc import Iterable

import cv2
import numpy as np

_WINDOW = (7, 7)
_DISTANCES = (1, 2, 3)
_LEAST_PIXELS = 500


def noise_figures(frames: Iterable[np.ndarray]) -> dict[str, float]:
    """The median over frames of roughness, which is the RMS departure from the local mean on unbroken surfaces."""
    roughness: dict[int, list[float]] = {distance: [] for distance in _DISTANCES}
    for millimetres in frames:
        depth = np.where(millimetres < 20000, millimetres, 0).astype(np.float32)
        low, high = cv2.erode(depth, np.ones(_WINDOW)), cv2.dilate(depth, np.ones(_WINDOW))
        residual = depth - cv2.blur(depth, _WINDOW)
        for distance, values in roughness.items():
            chosen = (high - low < 0.03 * low) & (np.abs(depth / 1000 - distance) < 0.25)
            if chosen.sum() > _LEAST_PIXELS:
                values.append(float(np.sqrt(np.mean(residual[chosen] ** 2))))
    return {
        f"roughness_at_{distance}_m_mm": float(np.median(values)) for distance, values in roughness.items() if values
    }

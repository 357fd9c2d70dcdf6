"""Tells which unit integer depth is in. A scene at 4 m is a likely one too, so the evidence is a head."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from hough_pose.estimation.estimator import Estimator
from hough_pose.frame import MILLIMETRE, Frame

_SCALES = {0.0002: "TUM's files", 0.00025: "the RealSense L515", 0.0001: "the RealSense D405"}
_NEAREST_HEAD = 1600  # units: 0.4 m on the L515. With most of a scene nearer, these scales cannot be the cause
_SURE = 0.9  # the score of a head that is taken as evidence


def likelier_scales(estimator: Estimator, frame: Frame) -> str | None:
    """Names the scales that reveal a head. It is empty if millimetres do, and None if the frame does not tell."""
    if frame.depth is None or frame.depth.dtype != np.uint16:
        return None
    thinned = frame.depth[::4, ::4]
    readings = thinned[(thinned > 0) & (thinned < 65535)]
    if not readings.size or np.percentile(readings, 5) < _NEAREST_HEAD:
        return None

    def shows_a_head(scale: float) -> bool:
        return any(head.score >= _SURE for head in estimator.estimate(replace(frame, color=None, depth_scale=scale)))

    if shows_a_head(MILLIMETRE):
        return ""
    return " or ".join(f"{scale} ({user})" for scale, user in _SCALES.items() if shows_a_head(scale)) or None

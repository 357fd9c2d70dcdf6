"""Notices integer depth that is not in millimetres, in which the networks would silently find nobody."""

from __future__ import annotations

import logging
from dataclasses import replace

import numpy as np

from hough_pose.estimation.estimator import Estimator
from hough_pose.sources.record import Record

_OTHER_SCALES = {0.0002: "TUM's files", 0.00025: "the RealSense L515", 0.0001: "the RealSense D405"}
_NEAREST_HEAD = 1600  # units: 0.4 m on the L515. With most of a scene nearer, these scales cannot be the cause
_SURE = 0.9  # the score of a head that is taken as evidence


class DepthUnits:
    """A scene at 4 m is a likely one too, so the evidence is a head that only another scale reveals."""

    def __init__(self, estimator: Estimator) -> None:
        self._estimator, self._empty_frames, self._has_warned = estimator, 0, False

    def check_empty(self, record: Record) -> None:
        """Takes the frames in which nobody was found, and tries the 1st, 4th, 16th and so on."""
        frame = record.frame
        if self._has_warned or frame.depth is None or frame.depth.dtype != np.uint16:
            return
        self._empty_frames += 1
        if self._empty_frames.bit_count() != 1 or self._empty_frames.bit_length() % 2 == 0:
            return
        readings = frame.depth[(frame.depth > 0) & (frame.depth < 65535)]
        if not readings.size or np.percentile(readings, 5) < _NEAREST_HEAD:
            return
        scores = {
            scale: max(
                (head.score for head in self._estimator.estimate(replace(frame, color=None, depth_scale=scale))),
                default=0,
            )
            for scale in _OTHER_SCALES
        }
        if fitting := [f"{scale} ({_OTHER_SCALES[scale]})" for scale, score in scores.items() if score >= _SURE]:
            self._has_warned = True
            logging.getLogger("hough_pose").warning(
                "%s: the depths are unlikely as millimetres: frame %s shows nobody, but would with a depth_scale of "
                "%s. Give the camera's depth_scale in camera.json or --camera",
                *(record.source, record.name, " or ".join(fitting)),
            )

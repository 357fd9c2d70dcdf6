"""Biwi sequences as training data. They have poses but no landmarks."""

from __future__ import annotations

import numpy as np

from hough_pose.sources.biwi import BiwiSequence, read_depth
from hough_pose_train.data.view import View, unlabelled_heads


class LabelledSequence:
    def __init__(self, sequence: BiwiSequence) -> None:
        self._sequence = sequence
        self.overviews = self.close_ups = np.array(
            [number for number in sequence.numbers if sequence.pose_path(number)], int
        )

    def __getitem__(self, number: int) -> View:
        heads = unlabelled_heads(1)
        heads["rotation"], heads["position"] = self._sequence.pose(number) or (np.nan, np.nan)
        return View(read_depth(self._sequence.depth_path(number)), self._sequence.depth_camera, heads)

"""One labelled depth image: the unit that every data set yields."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from hough_pose.detection.proposal import Proposal
from hough_pose.geometry.camera import Camera
from hough_pose.geometry.face import FACING_CAMERA, LANDMARK_COUNT, SKULL_CENTRE

SAME_HEAD = 0.1
"""A focus within this many metres of a head's middle is about that head; negatives lie farther off."""

HEAD_LABEL = np.dtype(
    [
        ("rotation", "f4", (3, 3)),
        ("position", "f4", 3),
        ("landmarks", "f4", (LANDMARK_COUNT, 3)),
        ("landmarks_seen", "f2", LANDMARK_COUNT),
        ("visible", "f4"),  # the share of the head's outline that is in the image and not hidden
        ("measured", "f4"),  # the share that the sensor also has readings for
    ]
)
"""A head's face frame and landmarks in the optical frame. What a data set does not know is NaN."""


@dataclass
class View:
    depth: np.ndarray
    camera: Camera
    heads: np.ndarray  # of HEAD_LABEL
    focus: Proposal | None = None  # what a close-up is about: a head or a negative
    sensor: str = ""


def unlabelled_heads(count: int) -> np.ndarray:
    heads = np.empty(count, HEAD_LABEL)
    heads[...] = np.nan
    return heads


def middles(heads: np.ndarray) -> np.ndarray:
    """A head whose rotation is not known is taken to face the camera."""
    offsets = heads["rotation"] @ SKULL_CENTRE
    return heads["position"] + np.where(np.isfinite(offsets), offsets, FACING_CAMERA @ SKULL_CENTRE)

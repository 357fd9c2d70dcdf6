"""Pose errors on a Biwi sequence, detection included."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.spatial.transform import Rotation

from hough_pose import Frame, Head
from hough_pose.geometry.face import CENTRE
from hough_pose.geometry.rotations import angle_between
from hough_pose.sources.biwi import FACE_FROM_BIWI, BiwiSequence

_MISSED_BEYOND = 0.05


def _euler_errors(found: np.ndarray, true: np.ndarray) -> np.ndarray:
    """The mean error of pitch, yaw and roll, as Biwi defines them."""
    first, second = (Rotation.from_matrix(faces @ FACE_FROM_BIWI.T).as_euler("xyz", True) for faces in (found, true))
    return np.abs((first - second + 180) % 360 - 180).mean(0)


def score_sequence(find_heads: Callable[[Frame], list[Head]], sequence: BiwiSequence) -> dict[str, float]:
    """Scores the best head of each labelled frame. As in the paper, misses are counted and left out of the errors."""
    counts, rows = [], []
    for number in sequence.numbers:
        if pose := sequence.pose(number):
            heads, centre = find_heads(sequence.frame(number)), pose[1] + pose[0] @ CENTRE
            counts.append(len(heads))
            if heads and np.linalg.norm(heads[0].centre - centre) <= _MISSED_BEYOND:
                rows.append((heads[0].rotation, pose[0], (centre - heads[0].centre) @ heads[0].rotation * 1000))
    figures: dict[str, float] = {
        "frames": len(counts),
        "frames_with_one_head": counts.count(1),
        "missed": len(counts) - len(rows),
    }
    if not rows:
        return figures
    found, true, shifts = map(np.array, zip(*rows, strict=True))
    errors, offset = (
        _euler_errors(found, true),
        Rotation.from_matrix(found.transpose(0, 2, 1) @ true).mean().as_matrix(),
    )
    return figures | {
        **dict(zip(("pitch_error_deg", "yaw_error_deg", "roll_error_deg"), errors, strict=True)),
        "mean_angle_error_deg": errors.mean(),
        "mean_angle_error_after_offset_deg": _euler_errors(found @ offset, true).mean(),
        "worst_rotation_error_deg": np.degrees(angle_between(found, true).max()),
        "centre_error_mm": np.linalg.norm(shifts, axis=1).mean(),
        "centre_error_after_offset_mm": np.linalg.norm(shifts - shifts.mean(0), axis=1).mean(),
        "worst_centre_error_mm": np.linalg.norm(shifts, axis=1).max(),
    }

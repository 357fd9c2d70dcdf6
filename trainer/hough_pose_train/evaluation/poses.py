"""Errors against true poses, detection included, as in the paper's Table 1."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from hough_pose import Frame, Head
from hough_pose.geometry.face import CENTRE
from hough_pose.geometry.rotations import angle_between, transformed
from hough_pose.sources.biwi import FACE_FROM_BIWI, BiwiSequence

PosedFrame = tuple[Frame, np.ndarray, np.ndarray]  # with the true rotation and position

MISSED_BEYOND = 0.05


class Answers(NamedTuple):
    """The best head of each frame that has one."""

    head_counts: list[int]
    found: np.ndarray
    true: np.ndarray
    shifts: np.ndarray  # millimetres from the found centre to the true one

    def hits(self) -> Answers:
        """As in the paper, misses are counted and left out of the errors."""
        is_hit = np.linalg.norm(self.shifts, axis=1) <= 1000 * MISSED_BEYOND
        return Answers(self.head_counts, self.found[is_hit], self.true[is_hit], self.shifts[is_hit])

    def euler_errors(self) -> np.ndarray:
        """Of pitch, yaw and roll, as Biwi defines them."""
        if not len(self.found):
            return np.empty((0, 3))
        first, second = (Rotation.from_matrix(one @ FACE_FROM_BIWI.T).as_euler("xyz", True) for one in self[1:3])
        return np.abs((first - second + 180) % 360 - 180)


def posed_frames(sequence: BiwiSequence, modalities: Sequence[str] = ("depth",)) -> Iterator[PosedFrame]:
    for number in sequence.numbers:
        if pose := sequence.pose(number):
            frame, (rotation, position) = sequence.frame(number, modalities), pose
            if frame.depth is None and (to_color := frame.color_from_depth) is not None:  # the results' frame
                rotation, position = to_color[:3, :3] @ rotation, transformed(position, to_color)
            yield frame, rotation, position


def answers(find_heads: Callable[[Frame], list[Head]], frames: Iterable[PosedFrame]) -> Answers:
    counts, found, true, shifts = [], [], [], []
    for frame, rotation, position in frames:
        counts.append(len(heads := find_heads(frame)))
        for head in heads[:1]:
            found.append(head.rotation)
            true.append(rotation)
            shifts.append(1000 * (position + rotation @ CENTRE - head.centre))
    return Answers(counts, np.reshape(found, (-1, 3, 3)), np.reshape(true, (-1, 3, 3)), np.reshape(shifts, (-1, 3)))


def pose_figures(all_answers: Answers) -> dict[str, float]:
    hits, counts = all_answers.hits(), all_answers.head_counts
    figures: dict[str, float] = {
        "frames": len(counts),
        "frames_with_one_head": counts.count(1),
        "missed": len(counts) - len(hits.found),
    }
    if not len(hits.found):
        return figures
    errors, shifts = hits.euler_errors().mean(0), (hits.shifts[:, None] @ hits.found)[:, 0]
    offset = Rotation.from_matrix(hits.found.transpose(0, 2, 1) @ hits.true).mean().as_matrix()
    return figures | {
        **dict(zip(("pitch_error_deg", "yaw_error_deg", "roll_error_deg"), errors, strict=True)),
        "mean_angle_error_deg": errors.mean(),
        "mean_angle_error_after_offset_deg": hits._replace(found=hits.found @ offset).euler_errors().mean(),
        "rotation_error_deg": np.degrees(angle_between(hits.found, hits.true).mean()),
        "worst_rotation_error_deg": np.degrees(angle_between(hits.found, hits.true).max()),
        "centre_error_mm": np.linalg.norm(shifts, axis=1).mean(),
        "centre_error_after_offset_mm": np.linalg.norm(shifts - shifts.mean(0), axis=1).mean(),
        "worst_centre_error_mm": np.linalg.norm(shifts, axis=1).max(),
    }

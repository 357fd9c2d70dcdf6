"""Compares RGB-D with each modality alone on the same frames."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from hough_pose import Estimator, Frame
from hough_pose.detection.color import on_one_ray
from hough_pose.geometry.rotations import angle_between, inverse
from hough_pose_train.evaluation.recordings import Figures

_FRONTAL = np.cos(np.radians(45))


def modality_ablation(estimator: Estimator, frames: Iterable[tuple[Frame, np.ndarray]], is_still: bool) -> Figures:
    """Each frame comes with its true rotation, or if the head `is_still` with the camera's rotation in the world."""
    lost, disagreements, rows = 0, [], []
    for frame, known in frames:
        both, by_depth = estimator.estimate(frame), estimator.estimate(replace(frame, color=None))
        by_color = [
            one.moved(inverse(frame.color_from_depth)) for one in estimator.estimate(replace(frame, depth=None))
        ]
        alone, fused = (np.reshape([head.middle for head in heads], (-1, 3)) for heads in (by_depth + by_color, both))
        lost += int(np.sum(~on_one_ray(alone, fused, 0.15).any(1)))
        rows.append([heads[0].rotation if heads else np.full((3, 3), np.nan) for heads in (by_depth, by_color, both)])
        rows[-1].append(known)
        if by_depth and by_color:
            head = by_depth[0]
            if -head.rotation[:, 0] @ head.position > _FRONTAL * np.linalg.norm(head.position):
                disagreements.append(np.degrees(angle_between(head.rotation, by_color[0].rotation)))
    *found, knowns = np.swapaxes(rows, 0, 1)
    has_all = np.isfinite(found).all((0, 2, 3))
    figures: Figures = {"heads_lost_by_fusing": lost, "frames_with_both_halves": int(has_all.sum())}
    if disagreements:
        figures["median_disagreement_when_frontal_deg"] = float(np.median(disagreements))
    for name, rotations in zip(("depth", "color", "rgbd"), found, strict=True) if has_all.any() else ():
        ours, true = rotations[has_all], knowns[has_all]
        if is_still:
            ours = true @ ours
            true = Rotation.from_matrix(ours).mean().as_matrix()
        figures[f"{name}_error_there_deg"] = float(np.degrees(angle_between(ours, true).mean()))
        figures[f"{name}_worst_error_there_deg"] = float(np.degrees(angle_between(ours, true).max()))
    return figures

"""Scores every labelled head of a user's own recording, by whichever labels it has."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from hough_pose import Estimator, Head, InputError
from hough_pose.geometry.face import CENTRE
from hough_pose_train.data.labels import Labels
from hough_pose_train.data.own import OwnRecording
from hough_pose_train.evaluation.poses import Answers, pose_figures
from hough_pose_train.evaluation.recordings import Figures

_SAME_HEAD = 0.15  # metres; the limit that the synthetic scenes are scored with
_SAME_FACE = 0.5  # of the labelled box's longer side


def _gap(labels: Labels, head: Head) -> float:
    """Under 1 if they can be the same person. The image goes first, since colour alone is poor at range."""
    points = next((labels[name].reshape(-1, 2) for name in ("box", "pixels", "lfw_points") if name in labels), None)
    if points is not None:
        low, high = np.nanmin(points, 0), np.nanmax(points, 0)
        return float(np.linalg.norm(low + high - head.box[:2] - head.box[2:]) / 2 / (_SAME_FACE * (high - low).max()))
    return float(np.linalg.norm(labels["position"] - head.position)) / _SAME_HEAD


def _matched(labelled: Sequence[Labels], heads: Sequence[Head]) -> Iterator[tuple[Labels, Head]]:
    gaps = np.reshape([_gap(labels, head) for labels in labelled for head in heads], (len(labelled), len(heads)))
    for row, column in zip(*linear_sum_assignment(np.fmin(gaps, 1)), strict=True):
        if gaps[row, column] < 1:
            yield labelled[row], heads[column]


def own_figures(estimator: Estimator, recording: OwnRecording) -> Figures:
    frames = labelled = reported = posed = 0
    pairs: list[tuple[Labels, Head]] = []
    for frame, all_labels in recording.labelled_frames():
        placed = [one for one in all_labels if one.keys() & {"position", "box", "pixels", "lfw_points"}]
        heads = estimator.estimate(frame)
        pairs += _matched(placed, heads)
        frames, labelled, reported = frames + 1, labelled + len(placed), reported + len(heads)
        posed += sum({"rotation", "position"} <= one.keys() for one in all_labels)
        if len(placed) < len(all_labels):
            raise InputError(f"{recording.folder}: a head with no position, box or points cannot be scored")
    figures: Figures = {"frames": frames, "heads": labelled, "found": len(pairs), "false_heads": reported - len(pairs)}
    if recording.model_labelled_frames:  # these measure only agreement with the model that labelled them
        figures["model_labelled_frames"] = recording.model_labelled_frames
    return figures | (_poses(pairs, posed) if posed else {}) | _landmarks(pairs)


def _poses(pairs: Sequence[tuple[Labels, Head]], posed: int) -> Figures:
    rows = [
        (*head.rotation, *one["rotation"], 1000 * (one["position"] + one["rotation"] @ CENTRE - head.centre))
        for one, head in pairs
        if {"rotation", "position"} <= one.keys()
    ]
    table = np.reshape(rows, (-1, 7, 3))
    figures = pose_figures(Answers([1] * posed, table[:, :3], table[:, 3:6], table[:, 6]))
    return {name: value for name, value in figures.items() if not name.startswith("frames")}


def _landmarks(pairs: Sequence[tuple[Labels, Head]]) -> Figures:
    figures = {}
    for name, unit, scale in (("pixels", "px", 1), ("landmarks", "mm", 1000)):
        found = [
            (one[name], points) for one, head in pairs if name in one and (points := getattr(head, name)) is not None
        ]
        if errors := [np.linalg.norm(true - points[: len(true)], axis=1) for true, points in found]:
            figures[f"landmark_error_{unit}"] = scale * float(np.nanmean(np.concatenate(errors)))
    return figures

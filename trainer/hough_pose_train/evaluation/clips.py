"""Protocols for real colour videos and stills without labels, where what is in them is known. Videos are tracked."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from hough_pose import Estimator, Head, Tracker
from hough_pose.sources.recording import Reading, open_recordings
from hough_pose_train.evaluation.identities import ids_in
from hough_pose_train.evaluation.recordings import Figures

_FIRST_FRAMES, _WRONG = 20, np.radians(20)
_MOUTH = slice(48, 68)


def _heads(estimator: Estimator, path: Path) -> Iterator[list[Head]]:
    recording = open_recordings(path, Reading(("color",)))[0]
    find = Tracker(estimator).update if path.is_file() else estimator.estimate
    return (find(record.frame) for record in recording.records)


def covered_face(estimator: Estimator, path: Path) -> Figures:
    """One person faces the camera throughout, and is uncovered in the first frames."""
    frames = list(_heads(estimator, path))
    found = [heads[0].rotation for heads in frames if heads]
    figures: Figures = {"frames": len(frames), "frames_with_a_head_percent": 100 * len(found) / len(frames)}
    figures["ids"] = len({head.id for heads in frames for head in heads})
    if found:
        rotations = Rotation.from_matrix(found)
        errors = (rotations * rotations[:_FIRST_FRAMES].mean().inv()).magnitude()
        figures |= {"over_20_deg_percent": 100 * np.mean(errors > _WRONG), "worst_deg": np.degrees(errors.max())}
    return figures


def no_face(estimator: Estimator, path: Path) -> Figures:
    has_face = [any(head.face_visible for head in heads) for heads in _heads(estimator, path)]
    return {"frames": len(has_face), "frames_with_a_visible_face": sum(has_face)}


def open_mouth(estimator: Estimator, path: Path) -> Figures:
    """The head keeps still. The figure is the line fitted to pitch against opening, from shut to widest."""
    rows = [
        (np.linalg.norm(heads[0].landmarks[62] - heads[0].landmarks[66]), np.arcsin(heads[0].rotation[1, 0]))
        for heads in _heads(estimator, path)
        if heads and heads[0].landmarks is not None
    ]
    if len(rows) < 2:
        return {"frames_with_a_head": len(rows)}
    openings, pitches = np.transpose(rows)
    drift = np.polyfit(openings, pitches, 1)[0] * np.ptp(openings)
    return {"frames_with_a_head": len(rows), "pitch_with_the_jaw_deg": abs(np.degrees(drift))}


def masked_faces(estimator: Estimator, path: Path) -> Figures:
    """One person in a mask in each photo."""
    photos = list(_heads(estimator, path))
    found = [heads[0] for heads in photos if heads and heads[0].face_visible]
    figures: Figures = {"faces": len(photos), "found_percent": 100 * len(found) / len(photos)}
    if mouths := [head.landmark_confidence[_MOUTH] for head in found if head.landmark_confidence is not None]:
        figures["confident_mouth_points_percent"] = 100 * np.mean(np.array(mouths) > 0.5)
    return figures


CLIPS: dict[str, Callable[[Estimator, Path], Figures]] = {
    "magazine.mp4": covered_face,
    "nape.mp4": no_face,
    "mouth.mp4": open_mouth,
    "swivel.mp4": ids_in,
    "masks": masked_faces,
    "nobody": no_face,
}
"""By the name of the file or folder, in a folder called `clips` or `stills`."""

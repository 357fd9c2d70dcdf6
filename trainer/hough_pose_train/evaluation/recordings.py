"""Protocols for real recordings: folders of NAME_depth.png with a camera.json, and labels keyed by NAME."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from hough_pose import Estimator, Frame, Head
from hough_pose.sources.images import moment_of
from hough_pose.sources.recording import Reading, open_recordings

Figures = dict[str, float]

# Eye corners, nose tip and mouth corners: from the 15 points of the ICONIP 2015 data to the 68-point scheme.
_KINECT2_POINTS = {0: 36, 2: 39, 4: 42, 6: 45, 8: 30, 11: 48, 13: 54}
_FOUND_WITHIN = 0.15
_LAB_EMPTY_FRAMES, _LAB_WALKING_FRAMES = (1, 7, 8, 9, 10, 19, 20), range(12, 18)


def frames_in(folder: Path, modalities: Sequence[str] = ("depth",)) -> Iterator[tuple[str, Frame]]:
    for record in open_recordings(folder, Reading(modalities))[0].records:
        yield moment_of(Path(record.name)), record.frame


def _heads_in(estimator: Estimator, folder: Path, modalities: Sequence[str]) -> dict[str, list[Head]]:
    return {name: estimator.estimate(frame) for name, frame in frames_in(folder, modalities)}


def _counted(found: dict[str, list[Head]]) -> Figures:
    return {"frames": len(found), "frames_with_one_head": sum(len(heads) == 1 for heads in found.values())}


def empty_room(estimator: Estimator, folder: Path, modalities: Sequence[str]) -> Figures:
    found = _heads_in(estimator, folder, modalities)
    return {"frames": len(found), "frames_with_a_false_head": sum(map(bool, found.values()))}


def face_landmarks(estimator: Estimator, folder: Path, modalities: Sequence[str]) -> Figures:
    found, labels = _heads_in(estimator, folder, modalities), json.loads((folder / "landmarks.json").read_bytes())
    focal, ours, errors = next(frames_in(folder))[1].image_camera().fx, list(_KINECT2_POINTS.values()), []
    for name, heads in found.items():
        if heads and heads[0].pixels is not None and heads[0].landmarks is not None:
            gaps = heads[0].pixels[ours] - np.array(labels[name])[list(_KINECT2_POINTS)]
            errors.append(np.linalg.norm(gaps, axis=1) * heads[0].landmarks[ours, 2] / focal * 1000)
    return _counted(found) | ({"landmark_error_mm": float(np.mean(errors))} if errors else {})


def still_head(estimator: Estimator, folder: Path, modalities: Sequence[str]) -> Figures:
    """The camera circles a head that keeps still, so any spread in the world frame is error."""
    found, poses = (
        _heads_in(estimator, folder, modalities),
        json.loads((folder / "world_from_camera.json").read_bytes()),
    )
    in_world = [poses[name]["rotation"] @ heads[0].rotation for name, heads in found.items() if heads]
    if not in_world:
        return _counted(found)
    rotations = Rotation.from_matrix(in_world)
    spread = np.degrees((rotations * rotations.mean().inv()).magnitude())
    return _counted(found) | {"median_spread_deg": np.median(spread), "worst_spread_deg": spread.max()}


def lab(estimator: Estimator, folder: Path, modalities: Sequence[str]) -> Figures:
    found = {camera: _heads_in(estimator, folder / camera, modalities) for camera in ("camera1", "camera2")}
    hits = [
        any(np.linalg.norm(head.position - face) <= _FOUND_WITHIN for head in found[camera][name])
        for camera in found
        for name, faces in json.loads((folder / camera / "faces.json").read_bytes()).items()
        for face in faces
    ]
    has_head = {int(name): bool(heads) for name, heads in found["camera2"].items()}
    return {
        "faces": len(hits),
        "faces_found": sum(hits),
        "empty_frames": len(_LAB_EMPTY_FRAMES),
        "empty_frames_with_a_false_head": sum(has_head[number] for number in _LAB_EMPTY_FRAMES),
        "walking_frames": len(_LAB_WALKING_FRAMES),
        "walking_frames_with_a_head": sum(has_head[number] for number in _LAB_WALKING_FRAMES),
    }


RECORDINGS: dict[str, tuple[Callable[[Estimator, Path, Sequence[str]], Figures], str]] = {
    "kitchen": (empty_room, "structured_light"),
    "kinect2-faces": (face_landmarks, "time_of_flight"),
    "turntable": (still_head, "structured_light"),
    "lab": (lab, "structured_light"),
}
"""By folder name: the protocol, and the kind of sensor that recorded it."""

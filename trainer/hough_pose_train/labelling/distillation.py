"""A teacher labels the clean close-ups. The small networks then learn its answers from spoilt copies."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor
from tqdm import tqdm

from hough_pose.errors import InputError
from hough_pose.geometry.color_crop import PITCH, RANGE_UNIT, SIDE, levelled
from hough_pose.geometry.face import FACE_HEIGHT, LANDMARK_COUNT, MIRRORED_LANDMARKS
from hough_pose.geometry.resample import warp, window
from hough_pose.networks.layers import Network
from hough_pose.outputs.files import new_output
from hough_pose_train.data.picture import roll_of
from hough_pose_train.data.picture_shards import INDEX, TEACHER_LABELS, PictureShard
from hough_pose_train.data.shards import find_shards
from hough_pose_train.teacher import build_trainable
from hough_pose_train.training.checkpoint import checkpoint_path, load_checkpoint
from hough_pose_train.training.distributed import training_device

_NOMINAL_SIZE = FACE_HEIGHT / PITCH
# The crops whose answers are averaged: how much wider than usual, how far rolled in radians, and whether mirrored.
_VIEWS = ((1.0, 0.0, False), (1.0, 0.0, True), (1.08, 0.15, False), (0.94, -0.15, True))
_PLACING_PASSES = 2
_MOST_DOUBT = math.radians(7)  # of any view from their mean
_MOST_SHIFT, _MOST_GROWTH = 0.3, 1.6  # from the set's own box, in face heights and as a ratio
_POINT_WEIGHT = 0.6  # against 1 for people's labels
_SURELY_SEEN = 0.7  # the confidence of a landmark that is seen but hard to place
_OTHER_SIDE = np.array([1, -1, 1])
_BATCH = 256


def load_teacher(run: Path, device: str) -> Network:
    state = load_checkpoint(checkpoint_path(run, "teacher"))
    teacher = build_trainable(state["stage"]["network"], state["stage"]["arguments"])
    teacher.load_state_dict(state["network"])
    return teacher.eval().to(training_device(device))


def _answers(
    teacher: Network, images: list[np.ndarray], faces: np.ndarray, view: tuple[float, float, bool]
) -> np.ndarray:
    """The teacher's labels from one crop of each face, in the close-ups' pixels."""
    widening, roll, mirrored = view
    steps = faces["size"] / _NOMINAL_SIZE * widening
    windows = np.array(
        [
            window(face["face_centre"], step, roll_of(face) + roll, SIDE, mirrored)
            for face, step in zip(faces, steps, strict=True)
        ]
    )
    crops = torch.from_numpy(np.array([levelled(warp(*pair, SIDE)) for pair in zip(images, windows, strict=True)]))
    device = next(teacher.parameters()).device
    with torch.no_grad(), torch.autocast(device.type, torch.bfloat16):
        parts: list[dict[str, Tensor]] = [teacher(part.to(device)) for part in crops.split(_BATCH)]
    found = {name: torch.cat([part[name] for part in parts]).cpu().numpy() for name in teacher.outputs}

    def pixels(metres: np.ndarray) -> np.ndarray:
        return (metres / PITCH + (SIDE - 1) / 2) @ windows[:, :2, :2].mT + windows[:, None, :2, 2]

    turns = np.tile(np.eye(3), (len(faces), 1, 1))
    turns[:, :2, :2] = windows[:, :2, :2] / steps[:, None, None]
    order, sides = (MIRRORED_LANDMARKS, _OTHER_SIDE) if mirrored else (np.arange(LANDMARK_COUNT), 1)
    labels = faces.copy()
    labels["presence"] = 0.5 + 0.5 * np.tanh(found["logit"] / 2)
    labels["face_centre"] = pixels(found["position"][:, None, :2])[:, 0]
    labels["size"] = steps * _NOMINAL_SIZE * np.exp(-(found["position"][:, 2] / RANGE_UNIT).clip(-1, 1))
    labels["rotation"] = turns @ found["rotation"] * sides
    labels["up"] = labels["rotation"][:, :2, 2]
    labels["points"][:, :LANDMARK_COUNT] = pixels(found["points"][:, order])
    labels["shape"], labels["seen"] = found["shape"][:, order] * sides, found["landmark_confidence"][:, order]
    return labels


def _mean_rotation(rotations: np.ndarray) -> np.ndarray:
    """Over the first axis."""
    left, _, right = np.linalg.svd(rotations.mean(0))
    left[..., 2] *= np.linalg.det(left @ right)[..., None]
    return left @ right


def taught(teacher: Network, images: list[np.ndarray], faces: np.ndarray) -> np.ndarray:
    """People's points stay. A face keeps only what it had if the teacher's views of it disagree."""
    start = faces
    for _ in range(_PLACING_PASSES):
        start = _answers(teacher, images, start, _VIEWS[0])
    views = np.stack([_answers(teacher, images, start, view) for view in _VIEWS])
    mean = views[0].copy()
    for name in ("presence", "face_centre", "size", "points", "shape", "seen"):
        mean[name] = views[name].mean(0)
    mean["rotation"] = _mean_rotation(views["rotation"])
    doubts = Rotation.from_matrix((views["rotation"] @ mean["rotation"].mT).reshape(-1, 3, 3)).magnitude()
    is_sure = (doubts.reshape(len(views), -1).max(0) < _MOST_DOUBT) & (mean["presence"] > 0.5)
    is_sure &= np.linalg.norm(mean["face_centre"] - faces["face_centre"], axis=1) < _MOST_SHIFT * faces["size"]
    is_sure &= np.abs(np.log(mean["size"] / faces["size"])) < math.log(_MOST_GROWTH)

    # A fitted rotation and the teacher's err in different ways, so their mean is better than either.
    is_fitted = np.isfinite(faces["rotation"][:, 0, 0])
    mean["rotation"][is_fitted] = _mean_rotation(np.stack([mean["rotation"], faces["rotation"]])[:, is_fitted])
    mean["up"], mean["presence"], mean["seen"] = mean["rotation"][:, :2, 2], 1, (mean["seen"] / _SURELY_SEEN).clip(0, 1)
    is_kept = np.isfinite(faces["points"][..., 0]) & (faces["point_weights"] >= 1)
    mean["points"][is_kept], mean["point_weights"][~is_kept] = faces["points"][is_kept], _POINT_WEIGHT
    return np.where(is_sure, mean, faces)


def label_shards(teacher: Network, root: Path) -> int:
    """Writes each shard's new labels beside its own, and counts the faces that the teacher was sure of."""
    if not (folders := find_shards(root, INDEX)):
        raise InputError(f"{root}: no shards from `photos` here")
    count = 0
    for folder in tqdm(folders, "labelling"):
        shard = PictureShard(folder, is_taught=False)
        faces, pictures = np.array(shard.faces), [shard[index] for index in shard.close_ups.tolist()]
        rows = shard.face_starts[shard.close_ups]
        is_face = faces["presence"][rows] == 1
        if is_face.any():
            images = [picture.image for picture, wanted in zip(pictures, is_face, strict=True) if wanted]
            faces[rows[is_face]] = taught(teacher, images, faces[rows[is_face]])
            count += int(np.isfinite(faces["seen"][:, 0]).sum())
            with new_output(folder / f"{TEACHER_LABELS}.npy", overwrite=True) as draft, draft.open("wb") as file:
                np.save(file, faces)
    return count

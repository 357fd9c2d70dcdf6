"""Protocols for the held-out photos of the public sets. Each starts from the whole image."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from tqdm import tqdm

from hough_pose import Camera, Estimator, Frame, Head
from hough_pose.geometry.face import FACE_HEIGHT, LANDMARK_COUNT
from hough_pose.geometry.rotations import angle_between
from hough_pose_train.data.photo_sets import LFW_LEAN, Photo
from hough_pose_train.data.picture import Picture
from hough_pose_train.evaluation.recordings import Figures

_AFLW_FOCAL = 1500
_SMALLEST_WIDER_FACE, _LEAST_OVERLAP, _PRECISION = 32, 0.5, 0.95
_LOWEST_SCORE = 0.02


def pictures_of(photos: Sequence[Photo]) -> Iterator[Picture]:
    return (photo.read() for photo in tqdm(photos, photos[0].source, leave=False, disable=None))


def labelled_head(estimator: Estimator, picture: Picture, camera: Camera | None = None) -> Head | None:
    """The head that lies on the labelled face. Photos may hold others."""
    face, heads = picture.faces[0], estimator.estimate(Frame(color=picture.image, color_camera=camera))
    gaps = [np.linalg.norm((head.box[:2] + head.box[2:]) / 2 - face["face_centre"]) for head in heads]
    return heads[int(np.argmin(gaps))] if min(gaps, default=np.inf) < 0.4 * face["size"] else None


def head_along_ray(estimator: Estimator, picture: Picture) -> Head | None:
    """The labels' rotations are relative to the ray through the face, so the camera's axis is put through it."""
    points = picture.faces[0]["points"][:68]
    x, y = (points.min(0) + points.max(0)) / 2
    return labelled_head(estimator, picture, Camera(_AFLW_FOCAL, _AFLW_FOCAL, x, y, *picture.image.shape[1::-1]))


def found_figures(found: int, faces: int) -> Figures:
    return {"faces": faces, "found_percent": 100 * found / max(faces, 1)}


def ten_point_error(head: Head, face: np.void, lean: float = 0.0) -> float:
    """In percent of the distance between the eyes' centres. `lean` is the labels' own, in metres."""
    points = face["points"][LANDMARK_COUNT:] - (lean * face["size"] / FACE_HEIGHT, 0)
    eye_distance = np.linalg.norm(points[:2].mean(0) - points[6:8].mean(0))
    return float(100 * np.linalg.norm(head.lfw_points - points, axis=1).mean() / eye_distance)


def ten_points(estimator: Estimator, photos: Sequence[Photo]) -> Figures:
    """As in the other protocols, a missed face is counted and left out of the errors."""
    pairs = [(labelled_head(estimator, picture), picture.faces[0]) for picture in pictures_of(photos)]
    found = [(head, face) for head, face in pairs if head and head.lfw_points is not None]
    figures = found_figures(len(found), len(photos))
    if found:
        figures["point_error_percent"] = float(np.mean([ten_point_error(head, face) for head, face in found]))
    if found and photos[0].source == "lfw":
        errors = [ten_point_error(head, face, LFW_LEAN) for head, face in found]
        figures["point_error_after_lean_percent"] = float(np.mean(errors))
    if wrong := [head.pose_class != face["pose_class"] for head, face in found if np.isfinite(face["pose_class"])]:
        figures["pose_class_error_percent"] = float(100 * np.mean(wrong))
    return figures


def landmarks(estimator: Estimator, photos: Sequence[Photo]) -> Figures:
    errors = []
    for picture in pictures_of(photos):
        head, points = labelled_head(estimator, picture), picture.faces[0]["points"][:68]
        if head and head.pixels is not None:
            errors.append(
                np.linalg.norm(head.pixels[:68] - points, axis=1).mean() / np.linalg.norm(points[36] - points[45])
            )
    return found_figures(len(errors), len(photos)) | (
        {"landmark_error_percent": 100 * float(np.mean(errors))} if errors else {}
    )


def rotations(estimator: Estimator, photos: Sequence[Photo]) -> Figures:
    errors = []
    for picture in pictures_of(photos):
        face = picture.faces[0]
        if head := head_along_ray(estimator, picture):
            errors.append(np.degrees(angle_between(head.rotation, face["rotation"])))
    spread = {"rotation_error_deg": np.mean(errors), "median_rotation_error_deg": np.median(errors)} if errors else {}
    return found_figures(len(errors), len(photos)) | {name: float(value) for name, value in spread.items()}


def overlaps(box: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    shared = (np.minimum(box[2:], boxes[:, 2:]) - np.maximum(box[:2], boxes[:, :2])).clip(0).prod(1)
    return shared / ((box[2:] - box[:2]).prod() + (boxes[:, 2:] - boxes[:, :2]).prod(1) - shared)


def detection(estimator: Estimator, photos: Sequence[Photo]) -> Figures:
    """A head on a face that is too small or marked invalid counts neither way."""
    verdicts, faces, usual = [], 0, estimator.min_score
    estimator.min_score = _LOWEST_SCORE
    try:
        for picture in pictures_of(photos):
            boxes = picture.faces["box"].copy()
            counts = (boxes[:, 3] - boxes[:, 1] >= _SMALLEST_WIDER_FACE) & (picture.faces["presence"] == 1)
            faces += int(counts.sum())
            for head in estimator.estimate(Frame(color=picture.image)):
                shares = overlaps(head.box, boxes)
                if shares.max(initial=0) < _LEAST_OVERLAP:
                    verdicts.append((head.score, False))
                else:
                    verdicts += [(head.score, True)] * int(counts[shares.argmax()])
                    boxes[shares.argmax()] = -1
    finally:
        estimator.min_score = usual
    scores, is_right = np.array(sorted(verdicts, reverse=True)).reshape(-1, 2).T
    hits = np.cumsum(is_right)
    precise = hits[hits >= _PRECISION * np.arange(1, len(hits) + 1)]
    return {
        "faces": faces,
        "found_at_95_precision_percent": 100 * precise.max(initial=0) / max(faces, 1),
        "found_percent": 100 * is_right[scores >= usual].sum() / max(faces, 1),
        "precision_percent": 100 * is_right[scores >= usual].sum() / max((scores >= usual).sum(), 1),
    }


def empty_rooms(estimator: Estimator, photos: Sequence[Photo]) -> Figures:
    false = sum(bool(estimator.estimate(Frame(color=picture.image))) for picture in pictures_of(photos))
    return {"photos": len(photos), "photos_with_a_false_face": false}


def one_head(estimator: Estimator, photos: Sequence[Photo]) -> Figures:
    """Each photo shows one person, so a second head is on a throat or an ear."""
    counts = np.array([len(estimator.estimate(Frame(color=picture.image))) for picture in pictures_of(photos)])
    return {
        "photos": len(photos),
        "one_head_percent": 100 * np.mean(counts == 1),
        "photos_with_a_second_head": int(np.sum(counts > 1)),
    }


def by_group(estimator: Estimator, photos: Sequence[Photo]) -> Figures:
    """The share that is found, in all and in each group that the set names."""
    found = defaultdict(list)
    for photo, picture in zip(photos, pictures_of(photos), strict=True):
        is_found = labelled_head(estimator, picture) is not None
        for name in ("found_percent", *(f"found_percent, {group}" for group in photo.groups)):
            found[name].append(is_found)
    return {"faces": len(photos)} | {name: 100 * float(np.mean(found[name])) for name in sorted(found)}


PHOTO_PROTOCOLS: dict[str, Callable[[Estimator, Sequence[Photo]], Figures]] = {
    "lfw": ten_points,
    "cofw": ten_points,
    "300w": landmarks,
    "aflw2000": rotations,
    "wider": detection,
    "300w_lp": rotations,
    "rooms": empty_rooms,
    "objects": empty_rooms,
    "pointing04": one_head,
    "fairface": by_group,
}

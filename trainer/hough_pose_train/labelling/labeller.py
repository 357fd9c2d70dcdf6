"""Fills in what a set did not label: landmarks and pupils from MediaPipe, and rotation and shape from a fitted face."""

from __future__ import annotations

import numpy as np

from hough_pose.geometry.face import FACING_CAMERA, JAW, LANDMARK_COUNT, NEAREST_TO_LFW
from hough_pose.geometry.face_fit import fit_mean_face
from hough_pose_train.data.picture import Picture, set_placement
from hough_pose_train.labelling.crops import CLOSE_UP_SIDE, CLOSE_UP_SIZE
from hough_pose_train.labelling.face_model import FaceModel
from hough_pose_train.labelling.profiles import relief_of

_MOST_DOUBT = 1.5  # pixels between the meshes of a picture and of its mirror image
_WORST_FIT = 0.0025
_LFW_WEIGHT = 3.0  # or its ten points would be outvoted by the seventy guessed ones
_MODEL_WEIGHT = 0.3  # MediaPipe's landmarks are 3.8% of the eye distance from the labellers' on 300-W


def complete(picture: Picture, guess: np.ndarray, doubt: float, model: FaceModel) -> None:
    """`guess` is 70 model-labelled landmarks with their depths. It is used only where it agrees with the set's."""
    face = picture.faces[0]
    points, weights = face["points"], face["point_weights"]
    if not (doubt < _MOST_DOUBT and _agrees(face, guess)):
        guess = np.full_like(guess, np.nan)
    is_guessed = np.isnan(points[:LANDMARK_COUNT, 0])
    points[:LANDMARK_COUNT][is_guessed] = guess[is_guessed, :2]
    weights[:LANDMARK_COUNT][is_guessed] = _MODEL_WEIGHT
    weights[JAW][is_guessed[JAW]] /= 2
    weights[LANDMARK_COUNT:] = _LFW_WEIGHT
    if np.isnan(points[:68]).any():
        return
    fit_face(picture, guess[:68, 2], model)
    if picture.source == "300w_lp":
        # Its points are a fitted model's, up to 8% from 300-W's, so they serve only for profiles.
        weights[:68] = np.interp(np.nan_to_num(abs(face["rotation"][0, 0])), (0.3, 0.8), (0.05, 0.5))
        picture.relief = None  # its photos have been turned once already


def fit_face(picture: Picture, depths: np.ndarray, model: FaceModel) -> None:
    """Adds the shape, the relief and any missing rotation, if the face model fits the close-up's 68 landmarks."""
    face = picture.faces[0]
    has_rotation = bool(np.isfinite(face["rotation"]).all())
    start = fit_mean_face(face["points"].astype(float), face["rotation"] if has_rotation else FACING_CAMERA)
    start = start._replace(rotation=face["rotation"].astype(float)) if has_rotation else start
    fit = model.fit(np.column_stack([face["points"][:68], depths]), start, has_rotation)
    if fit.error < _WORST_FIT:
        set_placement(face, fit.placement)
        face["rotation"], face["shape"] = fit.placement.rotation, fit.shape
        picture.relief = relief_of(fit.vertices, model.faces, CLOSE_UP_SIDE)


def _agrees(face: np.void, guess: np.ndarray) -> bool:
    gaps = np.linalg.norm(face["points"] - np.concatenate([guess, guess[NEAREST_TO_LFW]])[:, :2], axis=1)[JAW.stop :]
    if np.isfinite(gaps).any():
        return bool(np.nanmean(gaps) < 0.045 * CLOSE_UP_SIZE)
    placement = fit_mean_face(np.concatenate([guess[:, :2], face["points"][LANDMARK_COUNT:]]))
    return bool(np.linalg.norm(placement.face_centre - face["face_centre"]) < 0.15 * CLOSE_UP_SIZE)

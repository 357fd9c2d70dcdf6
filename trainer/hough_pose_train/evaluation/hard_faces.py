"""Protocols that make held-out photos hard in one way each: half covered, rolled, or taller than the frame."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator
from scipy.stats import chi2

from hough_pose import Estimator
from hough_pose.geometry.face import INNER_FACE
from hough_pose.geometry.rotations import rotation_vector
from hough_pose_train.data.photo_sets import Photo
from hough_pose_train.data.picture import Picture, moved
from hough_pose_train.evaluation.photos import found_figures, head_along_ray, pictures_of
from hough_pose_train.evaluation.recordings import Figures

_WIDEST_YAW, _WRONG = math.radians(45), math.radians(20)
_HIDDEN_SHARE = 0.45
_LABEL_NOISE = math.radians(2)  # about each axis
_SIDES = np.array([(-1, 0), (1, 0), (0, -1), (0, 1)])  # left, right, top, bottom
_MOST_PHOTOS = 400  # for the rolled and the tall faces
_FRAME, _TALLEST = np.array([640, 480]), 1.4  # pixels, and a face's height in the frame's


def _within_45_degrees(photos: Sequence[Photo]) -> Iterator[Picture]:
    return (one for one in pictures_of(photos) if abs(one.faces["rotation"][0, 0, 0]) <= math.sin(_WIDEST_YAW))


def half_covered(rng: Generator, picture: Picture, side: np.ndarray, thing: np.ndarray) -> tuple[Picture, np.ndarray]:
    """With a square piece of the photo `thing` over one side, and which inner landmarks that hides."""
    face, image = picture.faces[0], picture.image.copy()
    along = face["points"][INNER_FACE] @ side
    edge, reach = np.quantile(along, 1 - _HIDDEN_SHARE), int(0.75 * face["size"])
    middle = face["face_centre"] + side * (edge + reach - face["face_centre"] @ side)
    length = int(min(thing.shape[:2]) * rng.uniform(0.4, 0.9))
    top, left = rng.integers(np.array(thing.shape[:2]) - length)
    piece = cv2.resize(thing[top : top + length, left : left + length], (2 * reach,) * 2, interpolation=cv2.INTER_AREA)
    shift = np.column_stack([np.eye(2), np.rint(middle - reach + 0.5)])
    cv2.warpAffine(piece, shift, image.shape[1::-1], image, cv2.INTER_NEAREST, cv2.BORDER_TRANSPARENT)
    return replace(picture, image=image), along > edge


def covered_faces(estimator: Estimator, photos: Sequence[Photo], things: Sequence[Photo]) -> Figures:
    rng, covers = np.random.default_rng(0), [one.read_image() for one in things]
    errors, squares, confidences, hidden, count = [], [], [], [], 0
    for count, clean in enumerate(_within_45_degrees(photos), 1):
        picture, is_hidden = half_covered(rng, clean, _SIDES[count % 4], covers[rng.integers(len(covers))])
        if head := head_along_ray(estimator, picture):
            turn = rotation_vector(picture.faces[0]["rotation"] @ head.rotation.T)
            errors.append(np.linalg.norm(turn))
            if head.covariance is not None and head.landmark_confidence is not None:
                squares.append(turn @ np.linalg.solve(head.covariance[3:, 3:] + _LABEL_NOISE**2 * np.eye(3), turn))
                confidences.append(head.landmark_confidence[INNER_FACE])
                hidden.append(is_hidden)
    figures = found_figures(len(errors), count)
    if errors:
        figures["rotation_error_deg"] = np.degrees(np.mean(errors))
        figures["over_20_deg_percent"] = 100 * np.mean(np.array(errors) > _WRONG)
    if squares:
        is_sure, is_hidden = np.array(confidences) > 0.5, np.array(hidden)
        figures["confident_hidden_points_percent"] = 100 * is_sure[is_hidden].mean()
        figures["confident_seen_points_percent"] = 100 * is_sure[~is_hidden].mean()
        figures["inside_95_region_percent"] = 100 * np.mean(np.array(squares) < chi2.ppf(0.95, 3))
    return figures


def _warped(picture: Picture, matrix: np.ndarray, size: Sequence[int]) -> Picture:
    return replace(picture, image=cv2.warpAffine(picture.image, matrix, size), faces=moved(picture.faces, matrix))


def _rightly_found(estimator: Estimator, pictures: Iterator[Picture]) -> Figures:
    """A face counts if it is found within 20 degrees, since one that is read upside down is not found."""
    is_right = []
    for picture in pictures:
        head, truth = head_along_ray(estimator, picture), picture.faces[0]["rotation"]
        is_right.append(head is not None and np.linalg.norm(rotation_vector(truth @ head.rotation.T)) < _WRONG)
    return found_figures(int(np.sum(is_right)), len(is_right))


def rolled_faces(estimator: Estimator, photos: Sequence[Photo]) -> Figures:
    """Each photo is rolled by any angle, and put beside the one before it, which stays upright."""

    def pairs() -> Iterator[Picture]:
        rng, upright = np.random.default_rng(0), None
        for picture in _within_45_degrees(photos[:_MOST_PHOTOS]):
            height, width = picture.image.shape[:2]
            matrix = cv2.getRotationMatrix2D(picture.faces["face_centre"][0].tolist(), rng.uniform(0, 360), 1)
            rolled = _warped(picture, matrix, (width, height))
            beside = cv2.resize(picture.image if upright is None else upright, (width, height))
            yield replace(rolled, image=np.hstack([rolled.image, beside]))
            upright = picture.image

    return _rightly_found(estimator, pairs())


def tall_faces(estimator: Estimator, photos: Sequence[Photo]) -> Figures:
    """From hairline to chin, each face is 1 to 1.4 times as high as the frame."""

    def filled() -> Iterator[Picture]:
        rng = np.random.default_rng(0)
        for picture in _within_45_degrees(photos[:_MOST_PHOTOS]):
            scale = rng.uniform(1, _TALLEST) * _FRAME[1] / picture.faces["size"][0]
            matrix = np.column_stack([np.eye(2) * scale, _FRAME / 2 - scale * picture.faces["face_centre"][0]])
            yield _warped(picture, matrix, _FRAME.tolist())

    return _rightly_found(estimator, filled())

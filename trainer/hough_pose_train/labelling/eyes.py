"""Cuts the eyes out of the training photos. MediaPipe labels lids and irises, and OpenVINO's network the gaze."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from hough_pose import Camera, Estimator
from hough_pose.detection.detector import CameraImage, Detector
from hough_pose.detection.proposal import Proposal
from hough_pose.geometry.eye import CORNERS, IRIS
from hough_pose.geometry.face import FACE_HEIGHT
from hough_pose.geometry.resample import as_grey, as_rgb, warp, window
from hough_pose_train.data.eye_shards import EYE_LABEL, HEIGHT, MIDDLE, PITCH, WIDTH, write_eye_shard
from hough_pose_train.data.picture import Picture, roll_of
from hough_pose_train.labelling.foreign_model import ForeignModel
from hough_pose_train.labelling.mesh_reader import find_meshes
from hough_pose_train.labelling.prepare import training_photos, unwritten_shards

_SOURCES = ("300w", "fairface", "pointing04", "wider", "lfw")
_SMALLEST_FACE = 95  # pixels; the eyes are then 33 apart
_SIDE, _SIZE = 288, 180.0  # pixels of what the teachers see, and of the face in it
_FAR = 2.0  # metres; from there a close-up has no perspective to speak of
_FOCAL, _CENTRE = _SIZE / FACE_HEIGHT * _FAR, (_SIDE - 1) / 2
_CAMERA = Camera(_FOCAL, _FOCAL, _CENTRE, _CENTRE, _SIDE, _SIDE)
_MESH_POINTS = np.array([[33, 160, 158, 133, 153, 144, 468], [263, 387, 385, 362, 380, 373, 473]])
_BELOW_EYES, _CHEEKS = [230, 450], [205, 425]  # points of the mesh, inside and below a pair of sunglasses
_TEACHER_SIDE, _TEACHER_REACH = 60, 0.05  # pixels and metres: 1.8 eye widths, as its makers cut them
_WRONG_FACE = 0.012  # metres between MediaPipe's eyes and those of the shipped model


class _Face(NamedTuple):
    photo: np.ndarray
    to_photo: np.ndarray  # from the close-up's pixels
    close_up: np.ndarray
    source: str


def prepare_eyes(root: Path, output: Path, mediapipe: ForeignModel, gaze_teacher: ForeignModel) -> None:
    photos = [photo for photo in training_photos(root) if photo.source in _SOURCES]
    photos.sort(key=lambda photo: _SOURCES.index(photo.source))
    detector = Estimator(device="cpu", inputs="color").detectors["color"]
    for folder, pictures in unwritten_shards(photos, output, "eyes"):
        faces = [face for picture in pictures for face in _faces(picture)]
        meshes = zip(faces, *find_meshes([face.close_up for face in faces], mediapipe), strict=True) if faces else ()
        if pairs := [pair for one in meshes if (pair := _pair(detector, *one))]:
            images, labels = (np.array(part) for part in zip(*pairs, strict=True))
            labels["gaze"] = _taught_gaze(images, labels, gaze_teacher)
            write_eye_shard(folder, np.concatenate(images), np.concatenate(labels))


def _faces(picture: Picture) -> Iterator[_Face]:
    for face in picture.faces[(picture.faces["presence"] == 1) & (picture.faces["size"] >= _SMALLEST_FACE)]:
        to_photo = window(face["face_centre"], face["size"] / _SIZE, roll_of(face), _SIDE)
        yield _Face(picture.image, to_photo, as_rgb(warp(picture.image, to_photo, _SIDE)), picture.source)


def _pair(detector: Detector, face: _Face, meshes: np.ndarray, blinks: np.ndarray) -> tuple[np.ndarray, ...] | None:
    """Both eyes, cut as the runtime would: by the shipped model's pose and size."""
    if np.isnan(meshes).any():
        return None
    found = detector.refine(
        CameraImage(face.close_up, _CAMERA), [Proposal(np.array([0, 0, _FAR]), np.array([0.0, -1, 0]))]
    )
    if not len(found) or found.refine_logit[0] < 0:
        return None
    plain, mirrored = meshes[0, _MESH_POINTS, :2], meshes[1, _MESH_POINTS[::-1], :2] * (-1, 1) + (_SIDE - 1, 0)
    points, rotation = (plain + mirrored) / 2, found.rotation[0]
    metres = found.position[0, 2] / _CAMERA.fx  # a pixel of the close-up
    own = _CAMERA.project(found.points[0, [68, 69]] @ rotation.T + found.position[0])
    if np.linalg.norm(own - points[:, IRIS], axis=1).max() * metres > _WRONG_FACE:
        return None
    images, labels = np.empty((2, HEIGHT, WIDTH, 3), np.uint8), np.zeros(2, EYE_LABEL)
    roll = math.atan2(rotation[0, 2], -rotation[1, 2])
    for side, eye in enumerate(points):
        to_close_up = eye_window(eye[CORNERS].mean(0), PITCH / metres, roll, bool(side))
        images[side] = as_rgb(warp(face.photo, face.to_photo @ to_close_up, WIDTH))[:HEIGHT]
        to_eye = np.linalg.inv(to_close_up)
        labels["points"][side] = eye @ to_eye[:2, :2].T + to_eye[:2, 2]
        labels["facing"][side] = to_eye[:2, :2] @ rotation[:2, 0] * PITCH / metres
    labels["doubt"] = np.linalg.norm(plain[:, IRIS] - mirrored[:, IRIS], axis=1) * metres
    labels["blink"], labels["source"] = (blinks[0] + blinks[1, ::-1]) / 2, face.source
    labels["grain"] = metres / math.hypot(*face.to_photo[0, :2])
    below, cheeks = (_brightness(face.close_up, meshes[0, places, :2]) for places in (_BELOW_EYES, _CHEEKS))
    labels["shade"] = below / cheeks
    return images, labels


def eye_window(middle: np.ndarray, step: float, roll: float, is_left: bool) -> np.ndarray:
    """The 3x3 matrix from a shard's picture of an eye to an image in which that eye lies at `middle`."""
    matrix = window(middle, step, roll, WIDTH, is_left)
    matrix[:2, 2] = middle - matrix[:2, :2] @ MIDDLE
    return matrix


def _brightness(image: np.ndarray, places: np.ndarray) -> float:
    return float(np.mean([as_grey(cv2.getRectSubPix(image, (11, 7), one.tolist())) for one in places])) + 1


def _taught_gaze(images: np.ndarray, labels: np.ndarray, teacher: ForeignModel) -> np.ndarray:
    """For each face and eye. A face with its eyes swapped is its mirror image, so the two answers are averaged."""
    to_eye = window(MIDDLE, _TEACHER_REACH / PITCH / _TEACHER_SIDE, 0, _TEACHER_SIDE)[:2]
    flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (_TEACHER_SIDE,) * 2
    squares = [cv2.warpAffine(one, to_eye, size, None, flags, cv2.BORDER_REPLICATE) for one in np.concatenate(images)]
    planes = np.reshape(squares, (-1, 2, *size, 3))[..., ::-1].transpose(0, 1, 4, 2, 3)
    across, down = np.concatenate(labels["facing"]).T
    pitch = np.arcsin(down.clip(-1, 1))
    angles = np.degrees([np.arcsin((across / np.cos(pitch)).clip(-1, 1)), pitch, 0 * pitch]).T
    gaze = teacher.run(
        "gaze_script.py",
        left_eye_image=np.concatenate(planes),  # as seen in the image
        right_eye_image=np.concatenate(planes[:, ::-1, ..., ::-1]),
        head_pose_angles=angles,
    )["gaze"].reshape(-1, 2, 3)
    gaze = (gaze / np.linalg.norm(gaze, axis=2, keepdims=True))[..., :2] * (1, -1)
    return (gaze + gaze[:, ::-1] * (-1, 1)) / 2

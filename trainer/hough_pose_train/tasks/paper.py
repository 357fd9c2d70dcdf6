"""The patches and the loss of Riegler et al."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Generic

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation
from torch import Tensor
from torch.nn import functional

from hough_pose.geometry.face import CENTRE, FACING_CAMERA, LANDMARK_COUNT, POSE_CLASSES
from hough_pose.geometry.paper_patches import COLOR_PATCH, DEPTH_PATCH, OFFSET_UNIT, POINT_UNIT, at_biwi_focal
from hough_pose.geometry.resample import as_rgb, warp, window
from hough_pose_train.data.dataset import Dataset
from hough_pose_train.data.picture import moved
from hough_pose_train.data.pictures import Pictures
from hough_pose_train.data.view import middles
from hough_pose_train.tasks.depth_faults import cut_around
from hough_pose_train.tasks.task import Data, Example

LFW_FACE_SIZE = 108.0  # pixels; the colour network knows faces of this size only

_PATCHES_AN_IMAGE, _POOL = 8, 2048
_ON_HEAD, _OFF_HEAD = 0.135, 0.17  # metres from the middle
_ON_FACE, _OFF_FACE = 0.3, 0.55  # face heights from the middle of the ten points
_BIWI_ANGLES = np.radians([70, 85, 60])  # the database's range of pitch, yaw and roll
_BIWI_RANGE = 1.5
_DRAWS = 200


class _PaperTask(ABC, Generic[Data]):
    """The weights are the paper's lambdas. A missing target is NaN."""

    def __init__(self, foreground: float = 1.0, regression: float = 1.0, pose_class: float = 1.0) -> None:
        self._weights = {"foreground": foreground, "regression": regression, "pose_class": pose_class}
        self._pool: list[Example] = []

    @abstractmethod
    def _patches(self, rng: Generator, data: Data) -> Iterator[Example]: ...

    def example(self, rng: Generator, data: Data) -> Example:
        """Drawn from a pool, so that a batch is not all of a few images."""
        if len(self._pool) < _POOL:  # one image a draw fills it without a wait at the start
            self._pool += self._patches(rng, data)
        while not self._pool:
            self._pool += self._patches(rng, data)
        return self._pool.pop(rng.integers(len(self._pool)))

    def losses(self, outputs: dict[str, Tensor], batch: dict[str, Tensor]) -> dict[str, Tensor]:
        votes, targets, classes = outputs["votes"].flatten(1), batch["targets"], batch["pose_class"]
        logit, values, class_logits = votes.tensor_split([1, 1 + targets.shape[1]], 1)
        terms = {
            "foreground": functional.binary_cross_entropy_with_logits(logit[:, 0], batch["is_foreground"]),
            "regression": ((values - targets.nan_to_num()) * targets.isfinite()).square().sum(1).mean() / 2,
        }
        if class_logits.shape[1]:
            entropy = functional.cross_entropy(class_logits, classes.nan_to_num().long(), reduction="none")
            terms["pose_class"] = (entropy * classes.isfinite()).mean()
        return {name: value * self._weights[name] for name, value in terms.items()}


def _patch(image: np.ndarray, is_foreground: bool, targets: np.ndarray, pose_class: float = np.nan) -> Example:
    known = 1 if is_foreground else np.nan
    return {
        "image": image.astype(np.float32),  # a view would keep the whole frame in the pool
        "is_foreground": np.array(is_foreground),
        "targets": targets * known,
        "pose_class": np.array(pose_class * known),
    }


class PaperDepthTask(_PaperTask[Dataset]):
    def _patches(self, rng: Generator, data: Dataset) -> Iterator[Example]:
        for _ in range(_DRAWS):  # Euler angles suit only heads that face the camera, as Biwi's do
            view, focus = data.close_up(rng)
            if focus.skull_centre[2] < _BIWI_RANGE and (np.abs(_angles(view.heads)) < _BIWI_ANGLES).all():
                break
        depth, camera = at_biwi_focal(cut_around(rng, view, focus.skull_centre, 0, 0.25).depth, view.camera)
        depth = np.pad(depth * (depth < focus.skull_centre[2] + 0.4), DEPTH_PATCH // 2)
        places = np.argwhere(depth[::3, ::3])[:, ::-1] * 3
        if not len(places):
            return
        places = places[rng.integers(len(places), size=100)]
        surface = camera.rays(places - DEPTH_PATCH // 2) * depth[places[:, 1], places[:, 0], None]
        gaps = np.linalg.norm(surface[:, None] - middles(view.heads), axis=2)
        for is_head in (True, False):
            fitting = gaps.min(1, initial=9) < _ON_HEAD if is_head else gaps.min(1, initial=9) > _OFF_HEAD
            for index in np.flatnonzero(fitting)[: _PATCHES_AN_IMAGE // (2 if is_head else 4)]:
                targets, (left, top) = np.zeros(6), places[index] - DEPTH_PATCH // 2
                if is_head:
                    head = view.heads[[gaps[index].argmin()]]
                    centre = head["position"][0] + head["rotation"][0] @ CENTRE
                    targets = np.r_[(centre - surface[index]) / OFFSET_UNIT, _angles(head)[0]]
                yield _patch(depth[top : top + DEPTH_PATCH, left : left + DEPTH_PATCH, None], is_head, targets)


def _angles(heads: np.ndarray) -> np.ndarray:
    angles, is_known = np.full((len(heads), 3), np.nan), np.isfinite(heads["rotation"][:, 0, 0])
    if is_known.any():
        angles[is_known] = Rotation.from_matrix(heads["rotation"][is_known] @ FACING_CAMERA.T).as_euler("xyz")
    return angles


class PaperColorTask(_PaperTask[Pictures]):
    def _patches(self, rng: Generator, data: Pictures) -> Iterator[Example]:
        picture, side = data.close_up(rng), 6 * COLOR_PATCH
        step = picture.faces[0]["size"] / LFW_FACE_SIZE * math.exp(rng.normal(0, 0.07))
        to_picture = window(picture.faces[0]["face_centre"], step, rng.normal(0, 0.05), side)
        image, face = as_rgb(warp(picture.image, to_picture, side)), moved(picture.faces, np.linalg.inv(to_picture))[0]
        centres = rng.integers(COLOR_PATCH // 2, side - COLOR_PATCH // 2 + 1, (400, 2))
        middle = np.nan_to_num(face["points"][LANDMARK_COUNT:].mean(0), nan=side / 2)
        gaps = np.linalg.norm(centres - middle, axis=1) / face["size"]
        for is_near, fitting, count in ((True, gaps < _ON_FACE, 12), (False, gaps > _OFF_FACE, 4)):
            for centre in centres[fitting][:count]:
                left, top = centre - COLOR_PATCH // 2
                yield _patch(
                    image[top : top + COLOR_PATCH, left : left + COLOR_PATCH],
                    bool(is_near and face["presence"]),
                    (face["points"][LANDMARK_COUNT:] - centre).ravel() / POINT_UNIT,
                    face["pose_class"] - POSE_CLASSES[0],
                )

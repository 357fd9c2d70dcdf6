"""Examples and the loss for the appearance network. It learns from two views made of one photo, and from no names."""

from __future__ import annotations

import math

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from hough_pose.errors import InputError
from hough_pose.geometry.color_crop import levelled
from hough_pose.geometry.face import FACE_CENTRE, FACE_HEIGHT, SKULL_CENTRE
from hough_pose.geometry.resample import as_grey, as_rgb, warp, window
from hough_pose.networks.appearance import PITCH, SIDE
from hough_pose_train.data.picture import Picture, moved, roll_of
from hough_pose_train.data.pictures import Pictures
from hough_pose_train.labelling.profiles import turned
from hough_pose_train.tasks import textures
from hough_pose_train.tasks.jaw import with_open_mouth
from hough_pose_train.tasks.jitter import jittered
from hough_pose_train.tasks.occlusion import Occluder
from hough_pose_train.tasks.photometry import blurred, relit, shaded
from hough_pose_train.tasks.task import Example

_TEMPERATURE = 0.07
_SOURCES = ("lfw", "lfw", "wider", "300w")
_PROFILE = 1.65  # radians of yaw
_ACROSS, _DOWN = np.meshgrid(*[(np.arange(SIDE, dtype=np.float32) - (SIDE - 1) / 2) * np.float32(PITCH)] * 2)


class AppearanceTask:
    draws_from = r"(lfw|wider|300w|clutter)_close_ups|hands_covers|own_.*"

    def example(self, rng: Generator, data: Pictures) -> Example:
        picture, is_grey = self._modelled_face(rng, data), rng.random() < 0.35
        return {"image": np.vstack([self._view(rng, picture, data, is_grey) for _ in range(2)])}

    def _modelled_face(self, rng: Generator, data: Pictures) -> Picture:
        for _ in range(1000):
            if (picture := data.close_up(rng, _SOURCES[rng.integers(len(_SOURCES))])).relief is not None:
                return picture
        raise InputError("appearance is learnt from faces with all their landmarks, which `photos` prepares")

    def _posed(self, rng: Generator, picture: Picture) -> Picture:
        kind, forward = rng.random(), picture.faces[0]["rotation"][:, 0]
        if kind < 0.25:
            return picture
        if kind < 0.33:
            return with_open_mouth(rng, picture)
        if kind < 0.5:
            return turned(picture, rng.uniform(0.1, 0.6) * rng.choice((-1, 1)), is_pitch=True)
        yaw = math.atan2(-forward[0], -forward[2])
        angle = min(rng.uniform(0.1, 1) * max(_PROFILE - abs(yaw), 0), 1.3)
        return turned(picture, angle * np.sign(rng.normal(yaw, 0.15)), is_pitch=False)

    def _view(self, rng: Generator, picture: Picture, data: Pictures, is_grey: bool) -> np.ndarray:
        picture = self._posed(rng, picture)
        face = picture.faces[0]
        middle = face["face_centre"] + rng.normal(0, 0.02, 2) * face["size"]
        step = face["size"] / FACE_HEIGHT * PITCH * math.exp(rng.normal(0, 0.045))
        to_picture = window(middle, step, rng.normal(roll_of(face), 0.06), SIDE, rng.random() < 0.5)
        image, face = as_rgb(warp(picture.image, to_picture, SIDE)), moved(picture.faces, np.linalg.inv(to_picture))[0]
        image = self._before_another_background(rng, image, face, data)
        if rng.random() < 0.12:
            Occluder(rng, image, face, data).add_held_thing()
        if rng.random() < 0.05:
            Occluder(rng, image, face, data).add_frame()
        image = shaded(rng, image, rng.uniform(0.05, 0.4)) if rng.random() < 0.7 else image
        image = relit(rng, blurred(rng, image, 2.5) if rng.random() < 0.3 else image)
        grey = as_rgb(as_grey(image))
        # People in one room share its light, so a photo's own tint must not be enough to tell it by.
        color = 0 if is_grey else rng.uniform(0.6, 1.3)
        return levelled(cv2.addWeighted(image, color, grey, 1 - color, 0))

    def _before_another_background(
        self, rng: Generator, image: np.ndarray, face: np.void, data: Pictures
    ) -> np.ndarray:
        """Or whoever sits in the same chair next would look alike."""
        x, y = (face["rotation"][:2] @ (SKULL_CENTRE - FACE_CENTRE) * 0.6).tolist()
        width, height = (rng.uniform((0.085, 0.122), (0.112, 0.145)) + (0.5 * abs(x), 0)).tolist()
        head = (1 - np.hypot((_ACROSS - x) / width, (_DOWN - y) / height)) * width
        shoulders = _DOWN - rng.uniform(0.04, 0.1) - 3 * (_ACROSS - x) ** 2
        alpha = np.clip(np.maximum(head, shoulders) / 0.008 + 0.5, 0, 1).astype(np.float32)
        background = cv2.resize(textures.clutter(rng, data), (SIDE, SIDE))
        return cv2.blendLinear(image, background, alpha, 1 - alpha)

    def vary(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        return {"image": jittered(batch["image"].reshape(-1, SIDE, SIDE, 3))[0].reshape(batch["image"].shape)}

    def losses(self, outputs: dict[str, Tensor], batch: dict[str, Tensor]) -> dict[str, Tensor]:
        """Each view is to pick the other of its pair from the whole batch."""
        views = outputs["appearance"]
        likeness = (views @ views.T).fill_diagonal_(-1) / _TEMPERATURE
        return {"pairing": functional.cross_entropy(likeness, torch.arange(len(views), device=views.device) ^ 1)}

"""Examples and losses for the colour refine network."""

from __future__ import annotations

import math

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from hough_pose.geometry.color_crop import PITCH, RANGE_UNIT, SIDE, levelled
from hough_pose.geometry.face import (
    FACE_HEIGHT,
    INNER_FACE,
    LANDMARK_COUNT,
    MIRRORED_POINTS,
    NEAREST_TO_LFW,
    OUTWARDS,
    POSE_CLASSES,
)
from hough_pose.geometry.resample import as_grey, as_rgb, warp, window
from hough_pose_train.data.photo_sets import LFW_LEAN
from hough_pose_train.data.picture import Picture, moved, roll_of
from hough_pose_train.data.pictures import Pictures
from hough_pose_train.labelling.profiles import turned
from hough_pose_train.tasks.jaw import with_open_mouth
from hough_pose_train.tasks.jitter import jittered
from hough_pose_train.tasks.occlusion import Occluder
from hough_pose_train.tasks.photometry import blurred, compressed, dotted, relit, shaded
from hough_pose_train.tasks.pose_losses import pose_losses
from hough_pose_train.tasks.task import binary_loss, constant, length, weighted_mean

_NOMINAL_SIZE = FACE_HEIGHT / PITCH
_CENTRE_BELOW_BOX = 0.005  # metres, on the WIDER faces that have both
_LANDMARK_TOLERANCE = 0.008  # metres
_LEAST_SEEN = 0.12  # of the inner landmarks: an eye. With less, either answer to "is it a face?" will do
_SHOWS_AN_EAR, _PROFILE, _FROM_BEHIND = np.radians([45, 92, 135])  # of yaw


class ColorRefineTask:
    def example(self, rng: Generator, data: Pictures) -> dict[str, np.ndarray]:
        picture = self._posed(rng, data.close_up(rng))
        # Some faces are made into what is most like one and is not: a part, a throat, a head from behind.
        kind = rng.random() if np.isfinite(picture.faces[0]["up"][0]) else 1.0
        is_misplaced, is_from_behind = kind < 0.05, 0.05 <= kind < 0.09
        to_picture = self._misplaced(rng, picture.faces[0]) if is_misplaced else self._window(rng, picture.faces[0])
        face = moved(picture.faces, np.linalg.inv(to_picture))[0]
        sense = np.sign(np.linalg.det(to_picture))
        face["points"][LANDMARK_COUNT:, 0] -= sense * LFW_LEAN * face["size"] / FACE_HEIGHT
        image = as_rgb(warp(picture.image, to_picture, SIDE))

        occluder = Occluder(rng, image, face, data)
        if is_from_behind := is_from_behind and occluder.has_landmarks:
            occluder.add_back_of_head()
        # A face with only a box may be half hidden already. Negatives get covers too, or a cover would prove a face.
        for _ in range(np.searchsorted((0.47, 0.92) if occluder.has_landmarks else (0.78, 0.98), rng.random())):
            occluder.add_any()
        image[:] = self._degraded(rng, image)
        if rng.random() < 0.1:
            occluder.add_frame()

        is_clear = occluder.seen()
        seen = is_clear * np.nan_to_num(face["seen"], nan=1) * ~(OUTWARDS @ face["rotation"][2] > 0.2)
        is_face = face["presence"] and not is_misplaced and not is_from_behind and is_clear[INNER_FACE].any()
        is_plain = is_clear[INNER_FACE].mean() > _LEAST_SEEN
        centre, if_face = (SIDE - 1) / 2, 1 if is_face else np.nan
        position = np.r_[(face["face_centre"] - centre) * PITCH, RANGE_UNIT * math.log(_NOMINAL_SIZE / face["size"])]
        position[1] += 0 if np.isfinite(face["up"][0]) else _CENTRE_BELOW_BOX
        return {
            "image": levelled(image),
            "presence": np.array(np.nan if is_face and not is_plain else float(is_face)),
            "true_rotation": face["rotation"] * if_face,
            "true_position": position * if_face,
            "true_shape": face["shape"] * if_face,
            "true_points": (face["points"] - centre) * PITCH * if_face,
            "point_weights": face["point_weights"],
            "seen": np.where(np.isfinite(face["points"][:LANDMARK_COUNT, 0]) & (not is_misplaced), seen, np.nan),
            "true_class": np.array((face["pose_class"] - POSE_CLASSES[0]) * if_face),
        }

    def _posed(self, rng: Generator, picture: Picture) -> Picture:
        kind = rng.random()
        if picture.relief is None or kind > 0.48:
            return picture
        forward = picture.faces[0]["rotation"][:, 0]
        if kind < 0.1:
            return turned(picture, rng.uniform(0.1, 0.6) * np.sign(rng.normal(-forward[1], 0.2)), is_pitch=True)
        if kind < 0.19:
            return with_open_mouth(rng, picture)
        # WIDER calls an ear and a cheek a face. Without views from behind, the network would guess their pose.
        yaw = math.atan2(-forward[0], -forward[2])
        farthest = _FROM_BEHIND if abs(yaw) > _SHOWS_AN_EAR else _PROFILE
        angle = rng.uniform(0.1, 1) * max(farthest - abs(yaw), 0)
        return turned(picture, min(angle, 1.3) * np.sign(rng.normal(yaw, 0.05)), is_pitch=False)

    def _window(self, rng: Generator, face: np.void) -> np.ndarray:
        """Most passes start from an earlier pass, and the rest from the search, which may be far off in roll."""
        roughness = 1.0 if rng.random() < 0.62 else 2.4
        middle = face["face_centre"] + rng.normal(0, 0.025 * roughness, 2) * face["size"]
        step = face["size"] / _NOMINAL_SIZE * math.exp(rng.normal(0, 0.05 * roughness))
        roll = roll_of(face) + rng.normal(0, 0.09 * roughness**1.5)
        if not face["presence"]:
            step *= math.exp(rng.normal(0, 0.15))
            roll += rng.uniform(0, 2 * math.pi) * (rng.random() < 0.2)
        return window(middle, step, roll, SIDE, rng.random() < 0.5)

    def _misplaced(self, rng: Generator, face: np.void) -> np.ndarray:
        """Upside down, so that a wrong vote for the roll gives no pose; or on a throat, an ear or an eye."""
        middle, step, roll = face["face_centre"], face["size"] / _NOMINAL_SIZE, roll_of(face)
        if (kind := rng.random()) < 0.35:
            return window(middle + rng.normal(0, 3 * step, 2), step, roll + rng.uniform(1.9, 4.4), SIDE)
        angle = roll + (rng.normal(math.pi / 2, 0.4) if kind < 0.7 else rng.uniform(0, 2 * math.pi))
        is_part = kind > 0.85
        reach, scale = rng.uniform((0, 0.25), (0.4, 0.4)) if is_part else rng.uniform((0.55, 0.4), (0.75, 0.75))
        middle = middle + np.array([math.cos(angle), math.sin(angle)]) * reach * face["size"]
        return window(middle, step * scale, rng.normal(roll, 0.3 if rng.random() < 0.6 else 3), SIDE)

    def _degraded(self, rng: Generator, image: np.ndarray) -> np.ndarray:
        if rng.random() < 0.2:
            image = shaded(rng, image, 0.3)
        side = int(rng.uniform(20, 64)) if (softness := rng.random()) < 0.13 else SIDE  # a far face
        image = cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)
        image = relit(rng, blurred(rng, image, 5) if softness > 0.89 else image)
        if (kind := rng.random()) < 0.17:  # infrared is most like red
            image = as_grey(image) if kind > 0.07 else np.ascontiguousarray(image[..., 0])
            image = dotted(rng, image) if kind < 0.035 else image
        if rng.random() < (0.15 if side == SIDE else 0.4):
            image = compressed(rng, image)
        return as_rgb(cv2.resize(image, (SIDE, SIDE)))

    def vary(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        image, turns, zooms, shifts = jittered(batch["image"])
        device, is_mirrored = image.device, turns[:, 0, 0] < 0
        order, other_side = constant(tuple(MIRRORED_POINTS.tolist()), device), constant((1.0, -1.0, 1.0), device)
        rotation, position = batch["true_rotation"], batch["true_position"]
        places = torch.cat([position[:, None, :2], batch["true_points"]], 1)
        places = places @ turns.mT * zooms[:, None, None] + shifts[:, None] * PITCH
        varied = batch | {
            "image": image,
            "true_rotation": torch.cat([turns @ rotation[:, :2], rotation[:, 2:]], 1),
            "true_position": torch.cat([places[:, 0], position[:, 2:] - RANGE_UNIT * zooms.log()[:, None]], 1),
            "true_points": places[:, 1:],
        }
        mirrored = {
            "true_rotation": varied["true_rotation"] * other_side,
            "true_shape": batch["true_shape"][:, order[:LANDMARK_COUNT]] * other_side,
            "true_points": varied["true_points"][:, order],
            "point_weights": batch["point_weights"][:, order],
            "seen": batch["seen"][:, order[:LANDMARK_COUNT]],
            "true_class": len(POSE_CLASSES) - 1 - batch["true_class"],
        }
        for name, values in mirrored.items():
            varied[name] = torch.where(is_mirrored.view(-1, *[1] * (values.ndim - 1)), values, varied[name])
        return varied

    def losses(self, outputs: dict[str, Tensor], batch: dict[str, Tensor]) -> dict[str, Tensor]:
        has_shape, has_class = batch["true_shape"][..., 0].isfinite().float(), batch["true_class"].isfinite().float()
        weights = batch["true_points"][..., 0].isfinite() * batch["point_weights"]
        points, shape, kind = (batch[name].nan_to_num() for name in ("true_points", "true_shape", "true_class"))

        errors = length(outputs["points"] - points)
        vote_errors = (outputs["point_votes"] - points.mT[..., None]).abs().sum(1)
        is_right = errors[:, :LANDMARK_COUNT] < _LANDMARK_TOLERANCE
        confidence = binary_loss(outputs["landmark_logits"], batch["seen"] * (0.7 + 0.3 * is_right))
        # A hidden point is a guess, which should not cost the seen ones their precision.
        weights = weights * functional.pad(0.4 + 0.6 * batch["seen"].nan_to_num(1), (0, len(NEAREST_TO_LFW)), value=1)
        class_loss = functional.cross_entropy(outputs["class_logits"], kind.long(), reduction="none")
        return pose_losses(outputs, batch["true_rotation"], batch["true_position"]) | {
            "presence": binary_loss(outputs["logit"], batch["presence"]) * 3,
            "points": weighted_mean((errors + 0.001).sqrt(), weights) * 70,
            "point_votes": weighted_mean((vote_errors * outputs["point_weights"]).sum(2), weights) * 25,
            "shape": weighted_mean(length(outputs["shape"] - shape), has_shape) * 60,
            "confidence": confidence * 2,
            "class": weighted_mean(class_loss, has_class) * 0.25,
        }

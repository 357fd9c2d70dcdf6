"""Examples and losses for the colour refine network."""

from __future__ import annotations

import math

import cv2
import numpy as np
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from hough_pose.geometry.color_crop import PITCH, RANGE_UNIT, SIDE, levelled
from hough_pose.geometry.face import FACE_HEIGHT, LANDMARK_COUNT, LFW_BIAS, MEAN_LANDMARKS, MIDDLE, POSE_CLASSES
from hough_pose.geometry.resample import as_grey, as_rgb, warp, window
from hough_pose_train.data.picture import Picture, moved, roll_of
from hough_pose_train.data.pictures import Pictures
from hough_pose_train.labelling.profiles import turned
from hough_pose_train.tasks.occlusion import beyond_the_edge, cover
from hough_pose_train.tasks.photometry import blurred, relit
from hough_pose_train.tasks.pose_losses import pose_losses
from hough_pose_train.tasks.task import length, weighted_mean

_NOMINAL_SIZE = FACE_HEIGHT / PITCH
_ANCHOR_BELOW_BOX = 0.005  # metres, on the WIDER faces that have both
_LANDMARK_TOLERANCE = 0.008
_SHOWS_AN_EAR, _PROFILE, _FROM_BEHIND = np.radians([45, 92, 135])  # of yaw
_OUTWARDS = (MEAN_LANDMARKS - MIDDLE) * (1, 1, 0)
_OUTWARDS /= np.linalg.norm(_OUTWARDS, axis=1, keepdims=True)


class ColorRefineTask:
    def example(self, rng: Generator, data: Pictures) -> dict[str, np.ndarray]:
        picture = self._turn(rng, data.close_up(rng))
        face = picture.faces[0]
        # Most looks start from an earlier look, and the rest from the search.
        roughness = 1.0 if rng.random() < 0.65 else 2.2
        middle = face["anchor"] + rng.normal(0, 0.025 * roughness, 2) * face["size"]
        step = face["size"] / _NOMINAL_SIZE * math.exp(rng.normal(0, 0.05 * roughness))
        roll = roll_of(face) + rng.normal(0, 0.09 * roughness**1.5)
        # A face on its side or upside down is a decoy, so that the search's right quarter turn wins.
        is_overturned = np.isfinite(face["up"][0]) and rng.random() < 0.025
        sense = int(rng.choice((1, -1)))
        to_picture = window(middle, step, roll + is_overturned * rng.uniform(1.6, 4.7), SIDE, sense < 0)
        face = moved(picture.faces, np.linalg.inv(to_picture))[0]
        face["points"][LANDMARK_COUNT:, 0] -= sense * LFW_BIAS * face["size"] / FACE_HEIGHT
        image = as_rgb(warp(picture.image, to_picture, SIDE))
        image, hidden = self._spoil(rng, image, face["points"], data)

        centre, if_upright = (SIDE - 1) / 2, np.nan if is_overturned else 1
        spots = np.nan_to_num(face["points"][:LANDMARK_COUNT]).clip(0, SIDE - 1).round().astype(int)
        is_facing = _OUTWARDS @ face["rotation"][2] < 0.2
        position = np.r_[(face["anchor"] - centre) * PITCH, RANGE_UNIT * math.log(_NOMINAL_SIZE / face["size"])]
        position[1] += 0 if np.isfinite(face["up"][0]) else _ANCHOR_BELOW_BOX
        return {
            "image": levelled(image),
            "presence": np.array(face["presence"] * (not is_overturned)),
            "true_rotation": face["rotation"] * if_upright,
            "true_position": position * (if_upright if face["presence"] else np.nan),
            "true_shape": face["shape"] * if_upright,
            "true_points": (face["points"] - centre) * PITCH * if_upright,
            "point_weights": face["point_weights"],
            "seen": is_facing & (hidden[spots[:, 1], spots[:, 0]] == 0),
            "true_class": np.array((face["pose_class"] - POSE_CLASSES[0]) * if_upright),
        }

    def _turn(self, rng: Generator, picture: Picture) -> Picture:
        kind = rng.random()
        if picture.relief is None or kind > 0.42:
            return picture
        forward = picture.faces[0]["rotation"][:, 0]
        if kind < 0.1:
            return turned(picture, rng.uniform(0.1, 0.5) * np.sign(rng.normal(-forward[1], 0.2)), is_pitch=True)
        # WIDER calls an ear and a cheek a face. Without views from behind, the network would guess their pose.
        yaw = math.atan2(-forward[0], -forward[2])
        farthest = _FROM_BEHIND if abs(yaw) > _SHOWS_AN_EAR else _PROFILE
        angle = rng.uniform(0.1, 1) * max(farthest - abs(yaw), 0)
        return turned(picture, min(angle, 1.3) * np.sign(rng.normal(yaw, 0.05)), is_pitch=False)

    def _spoil(
        self, rng: Generator, image: np.ndarray, points: np.ndarray, data: Pictures
    ) -> tuple[np.ndarray, np.ndarray]:
        hidden = np.zeros((SIDE, SIDE), np.uint8)
        if rng.random() < 0.25:
            hidden, is_plain = cover(rng, SIDE, points)
            other = data.close_up(rng).image
            other = other[: rng.integers(8, 48), : rng.integers(8, 48)] if not is_plain else other[:2, -2:]
            other = cv2.resize(as_rgb(other), (SIDE, SIDE))
            cv2.copyTo(other, hidden, image)
        if (softness := rng.random()) < 0.1:
            image = blurred(rng, image, 3.5)
        elif softness < 0.2:  # a far face
            side = int(rng.uniform(22, 60))
            image = cv2.resize(cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA), (SIDE, SIDE))
        image = relit(rng, image)
        if rng.random() < 0.15:  # infrared is most like red
            image = as_rgb(as_grey(image) if rng.random() < 0.6 else image[..., 0])
        if rng.random() < 0.05:
            outside = beyond_the_edge(rng, SIDE)
            image[outside], hidden[outside] = 0, 1
        return image, hidden

    def losses(self, outputs: dict[str, Tensor], batch: dict[str, Tensor]) -> dict[str, Tensor]:
        has_shape, has_class = batch["true_shape"][..., 0].isfinite().float(), batch["true_class"].isfinite().float()
        weights = batch["true_points"][..., 0].isfinite() * batch["point_weights"]
        points, shape, kind = (batch[name].nan_to_num() for name in ("true_points", "true_shape", "true_class"))

        errors = length(outputs["points"] - points)
        vote_errors = (outputs["point_votes"] - points.mT[..., None]).abs().sum(1)
        is_right = errors[:, :LANDMARK_COUNT] < _LANDMARK_TOLERANCE
        confidence = functional.binary_cross_entropy_with_logits(
            outputs["landmark_logits"], batch["seen"] * (0.5 + 0.5 * is_right), reduction="none"
        )
        presence = functional.binary_cross_entropy_with_logits(outputs["logit"], batch["presence"])
        class_loss = functional.cross_entropy(outputs["class_logits"], kind.long(), reduction="none")
        return pose_losses(outputs, batch["true_rotation"], batch["true_position"]) | {
            "presence": presence * 2,
            "points": weighted_mean((errors + 0.001).sqrt(), weights) * 70,
            "point_votes": weighted_mean((vote_errors * outputs["point_weights"]).sum(2), weights) * 25,
            "shape": weighted_mean(length(outputs["shape"] - shape), has_shape) * 60,
            "confidence": weighted_mean(confidence, has_shape * (weights[:, :LANDMARK_COUNT] > 0)) * 0.3,
            "class": weighted_mean(class_loss, has_class) * 0.25,
        }

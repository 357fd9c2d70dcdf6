"""Examples and losses for the depth refine network."""

from __future__ import annotations

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from hough_pose.geometry.crop import Crop, unmirror
from hough_pose_train.data.dataset import Dataset
from hough_pose_train.data.view import SAME_HEAD, middles, unlabelled_heads
from hough_pose_train.tasks.depth_faults import cut_around, degrade
from hough_pose_train.tasks.pose_losses import pose_losses
from hough_pose_train.tasks.task import length, weighted_mean

_LANDMARK_TOLERANCE = 0.025
_ABOUT_RIGHT = 0.2  # as a chord: 8 degrees
_NO_HEAD = unlabelled_heads(1)[0]


class DepthRefineTask:
    def example(self, rng: Generator, data: Dataset) -> dict[str, np.ndarray]:
        view, candidate = data.close_up(rng)
        focus = candidate.skull_centre
        view = cut_around(rng, view, focus, side_chance=0.18, box_chance=0.12)
        gaps = np.linalg.norm(middles(view.heads) - focus, axis=1)
        gap = gaps.min(initial=np.inf)
        head = view.heads[gaps.argmin()] if gap < SAME_HEAD else _NO_HEAD

        # A start at the label must be made worse than the network's answer, or it would learn to hand the start back.
        roughness = (
            (1 + 0.5 * focus[2])
            * (1.2 if gap < 0.001 else 0.65)
            * (2 if gap < SAME_HEAD and rng.random() < 0.15 else 1)
        )
        up = candidate.up * (rng.random() > 0.03) + rng.normal(0, 0.12 * roughness, 3)
        crop = Crop.around(focus + rng.normal(0, 0.007 * roughness, 3), up, mirrored=rng.random() < 0.5)

        shape = (head["landmarks"] - head["position"]) @ head["rotation"]
        labels = {"rotation": head["rotation"], "shape": shape, "landmark_confidence": head["landmarks_seen"]}
        unmirror(rows := {name: np.array([value]) for name, value in labels.items()}, [crop.is_mirrored])
        (rotation,), (shape,), (seen,) = rows.values()
        depth = crop.sample(view.depth, view.camera)
        degrade(rng, depth, crop.distance)
        return {
            "depth": depth,
            "distance": np.array(crop.distance),
            "true_rotation": crop.axes.T @ rotation,
            "true_position": (head["position"] - crop.origin) @ crop.axes,
            "true_shape": shape,
            "seen": seen,
        }

    def losses(self, outputs: dict[str, Tensor], batch: dict[str, Tensor]) -> dict[str, Tensor]:
        is_head, has_shape = (batch[name][..., 0].isfinite().float() for name in ("true_position", "true_shape"))
        rotation, position, shape, seen = (
            batch[k].nan_to_num() for k in ("true_rotation", "true_position", "true_shape", "seen")
        )
        # Where the pose is about right, the shape also learns to make up for what is left of the pose's error.
        is_about_right = length((outputs["rotation"] - rotation).flatten(1)) < _ABOUT_RIGHT
        position_error = position - outputs["position"].detach()
        landmarks = outputs["shape"] @ outputs["rotation"].detach().mT - position_error[:, None]
        landmark_errors = length(landmarks - shape @ rotation.mT)
        shape_errors = torch.where(is_about_right[:, None], landmark_errors, length(outputs["shape"] - shape))
        confidence = functional.binary_cross_entropy_with_logits(
            outputs["landmark_logits"], seen * (landmark_errors < _LANDMARK_TOLERANCE), reduction="none"
        )
        return pose_losses(outputs, batch["true_rotation"], batch["true_position"]) | {
            "presence": functional.binary_cross_entropy_with_logits(outputs["logit"], is_head) * 2,
            "shape": weighted_mean((shape_errors + 0.001).sqrt(), has_shape * (0.3 + seen)) * 20,
            "confidence": weighted_mean(confidence, has_shape) * 0.3,
        }

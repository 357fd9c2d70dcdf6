"""Examples and losses for the depth refine network."""

from __future__ import annotations

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from hough_pose.geometry.crop import Crop
from hough_pose.networks.depth_refine import POSITION_UNIT, TAIL_DEGREES
from hough_pose.networks.pose_votes import SECTOR_DIRECTIONS, six_d
from hough_pose_train.data.dataset import Dataset
from hough_pose_train.data.view import SAME_HEAD, middles, unlabelled_heads
from hough_pose_train.training.augment import cut_around, degrade
from hough_pose_train.training.task import length, weighted_mean

_SECTOR_SHARPNESS = 5.0
_LANDMARK_TOLERANCE = 0.025
_ABOUT_RIGHT = 0.2  # as a chord: 8 degrees
_NO_HEAD = unlabelled_heads(1)[0]


class RefineTask:
    def example(self, rng: Generator, data: Dataset) -> dict[str, np.ndarray]:
        view, candidate = data.close_up(rng)
        focus = candidate.middle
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
        rotation, shape, seen = crop.relabel(head["rotation"], shape, head["landmarks_seen"])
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

        sectors = (rotation[..., 0] @ rotation.new_tensor(SECTOR_DIRECTIONS).T * _SECTOR_SHARPNESS).softmax(1)
        vote_errors = torch.stack(
            [
                length(outputs["positions"] - position[:, None, None] / POSITION_UNIT),
                length(outputs["rotations"] - six_d(rotation)[:, None, None]),
            ],
            3,
        )
        # Laplace likelihood, scaled so that the hard views are not drowned out by the precise ones.
        log_scales = outputs["log_scales"]
        surprise = (vote_errors * (-log_scales).exp() + log_scales) * (log_scales.detach() / 2).exp()
        vote_loss = ((0.5 * surprise[..., 0] + surprise[..., 1]).mean(2) * sectors).sum(1)

        position_error = position - outputs["position"]
        chord = length((outputs["rotation"] - rotation).flatten(1))
        # Where the pose is about right, the shape also learns to make up for what is left of the pose's error.
        landmarks = outputs["shape"] @ outputs["rotation"].detach().mT - position_error.detach()[:, None]
        landmark_errors = length(landmarks - shape @ rotation.mT)
        shape_errors = torch.where(chord[:, None] < _ABOUT_RIGHT, landmark_errors, length(outputs["shape"] - shape))
        is_right = landmark_errors < _LANDMARK_TOLERANCE
        confidence = functional.binary_cross_entropy_with_logits(
            outputs["landmark_logits"], seen * is_right, reduction="none"
        )
        return {
            "presence": functional.binary_cross_entropy_with_logits(outputs["logit"], is_head) * 2,
            "sector": weighted_mean(
                functional.cross_entropy(outputs["sector_logits"], sectors, reduction="none"), is_head
            )
            * 0.5,
            "votes": weighted_mean(vote_loss, is_head),
            "rotation": weighted_mean((chord + 0.01).sqrt(), is_head) * 2,
            "position": weighted_mean((length(position_error / POSITION_UNIT) + 0.01).sqrt(), is_head) * 0.7,
            "shape": weighted_mean((shape_errors + 0.001).sqrt(), has_shape * (0.3 + seen)) * 20,
            "confidence": weighted_mean(confidence, has_shape) * 0.3,
            "covariance": weighted_mean(_covariance_loss(outputs, rotation, position_error), is_head) * 0.02,
        }


def _covariance_loss(outputs: dict[str, Tensor], rotation: Tensor, position_error: Tensor) -> Tensor:
    """The likelihood of the mode's error under Student's t."""
    turn = rotation @ outputs["rotation"].mT
    axis = (turn - turn.mT)[:, (2, 0, 1), (1, 2, 0)] / 2
    angle = torch.atan2(length(axis), (turn.diagonal(dim1=1, dim2=2).sum(1) - 1) / 2)
    error = torch.cat([position_error, axis * (angle / length(axis))[:, None]], 1).detach()
    factor = outputs["covariance_factor"]
    square = torch.linalg.solve_triangular(factor, error[..., None], upper=False).square().sum((1, 2))
    return factor.diagonal(dim1=1, dim2=2).log().sum(1) + (TAIL_DEGREES + 6) / 2 * (square / TAIL_DEGREES).log1p()

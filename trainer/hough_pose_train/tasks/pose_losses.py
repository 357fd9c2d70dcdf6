"""The losses of `RefineNetwork.count_votes`, for depth and colour alike."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from hough_pose.networks.pose_votes import SECTOR_DIRECTIONS, six_d
from hough_pose.networks.refine import POSITION_UNIT, TAIL_DEGREES
from hough_pose_train.tasks.task import constant, length, weighted_mean

_SECTOR_SHARPNESS = 5.0


def pose_losses(outputs: dict[str, Tensor], rotation: Tensor, position: Tensor) -> dict[str, Tensor]:
    """A target that is NaN gives no gradient."""
    known = torch.stack([position[:, 0], rotation[:, 0, 0]], 1).isfinite().float()
    rotation, position = rotation.nan_to_num(), position.nan_to_num()
    directions = constant(SECTOR_DIRECTIONS[: outputs["sector_logits"].shape[1]], rotation.device)
    sectors = (rotation[..., 0] @ directions.T * _SECTOR_SHARPNESS).softmax(1)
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
    surprise = (surprise.mean(2) * sectors[..., None]).sum(1)

    position_error, (has_position, has_rotation) = position - outputs["position"], known.T
    chord = length((outputs["rotation"] - rotation).flatten(1))
    sector_loss = functional.cross_entropy(outputs["sector_logits"], sectors, reduction="none")
    return {
        "sector": weighted_mean(sector_loss, has_rotation) * 0.5,
        "votes": weighted_mean(surprise[:, 0], has_position) * 0.5 + weighted_mean(surprise[:, 1], has_rotation),
        "rotation": weighted_mean((chord + 0.01).sqrt(), has_rotation) * 2,
        "position": weighted_mean((length(position_error / POSITION_UNIT) + 0.01).sqrt(), has_position) * 0.7,
        "covariance": weighted_mean(_covariance_loss(outputs, rotation, position_error), known.prod(1)) * 0.02,
    }


def _covariance_loss(outputs: dict[str, Tensor], rotation: Tensor, position_error: Tensor) -> Tensor:
    """The likelihood of the mode's error under Student's t."""
    turn = rotation @ outputs["rotation"].mT
    skew = (turn - turn.mT) / 2
    axis = torch.stack([skew[:, 2, 1], skew[:, 0, 2], skew[:, 1, 0]], 1)
    angle = torch.atan2(length(axis), (turn.diagonal(dim1=1, dim2=2).sum(1) - 1) / 2)
    error = torch.cat([position_error, axis * (angle / length(axis))[:, None]], 1).detach()
    factor = outputs["covariance_factor"]
    square = torch.linalg.solve_triangular(factor, error[..., None], upper=False).square().sum((1, 2))
    return factor.diagonal(dim1=1, dim2=2).log().sum(1) + (TAIL_DEGREES + 6) / 2 * (square / TAIL_DEGREES).log1p()

"""Every patch of a colour crop votes on whether it shows a face, and for that face's pose and points."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hough_pose.geometry import color_crop
from hough_pose.geometry.face import POINT_COUNT, POSE_CLASSES
from hough_pose.networks.layers import Residual, conv_block, doubled
from hough_pose.networks.refine import SUMMARY_WIDTH, RefineNetwork

_VOTE_REACH = 0.03  # metres for a unit of a vote


class ColorRefine(RefineNetwork):
    """Takes `ColorCrop.sample`. `position` is the anchor's, and `points` are metres from the crop's centre."""

    outputs = ("logit", "rotation", "position", "covariance", "shape", "landmark_confidence", "points", "pose_class")
    patch_places: Tensor

    def __init__(self, widths: tuple[int, int, int, int] = (16, 32, 64, 128)) -> None:
        super().__init__()
        stem, fine, medium, coarse = widths
        self.trunk = nn.Sequential(
            conv_block(3, stem, 2, 4, 1),
            conv_block(stem, fine, 2),
            Residual(fine),
            conv_block(fine, medium, 2),
            Residual(medium),
            Residual(medium),
        )
        self.context = nn.Sequential(conv_block(medium, coarse, 2), Residual(coarse), Residual(coarse))
        self.narrow = conv_block(coarse, medium, kernel=1)
        self.patch = conv_block(medium, coarse, padding=0)  # the outer ring is context only
        self.vote_points = nn.Conv2d(coarse, 3 * POINT_COUNT, 1)
        self.classify = nn.Linear(SUMMARY_WIDTH, len(POSE_CLASSES))
        nn.init.normal_(self.vote_points.weight, std=0.005)
        self.add_voting(coarse, color_crop.OFFSETS.reshape(6, -1).mean(1), sectors=1)
        offsets = color_crop.OFFSETS.reshape(12, -1).mean(1)[1:-1]
        self.add_constants(patch_places=np.reshape(np.meshgrid(offsets, offsets), (2, 1, -1)))

    def example_inputs(self) -> dict[str, Tensor]:
        return {"image": torch.randint(256, (2, color_crop.SIDE, color_crop.SIDE, 3), dtype=torch.uint8)}

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        features = self.trunk((image.permute(0, 3, 1, 2).float() - 128) * (1 / 64))
        context = self.context(features)
        patches = self.patch(features + doubled(self.narrow(context)))
        with torch.autocast(image.device.type, enabled=False):
            found = self.count_votes(context.flatten(2).transpose(1, 2).float())
            ballots = self.vote_points(patches.float()).flatten(2).unflatten(1, (3, POINT_COUNT))
            weights, votes = ballots[:, :1].softmax(3), ballots[:, 1:] * _VOTE_REACH + self.patch_places
            class_logits = self.classify(found["summary"])
            return found | {
                "points": (weights * votes).sum(3).transpose(1, 2),
                "pose_class": functional.softmax(class_logits, 1),
                "class_logits": class_logits,
                "point_votes": votes,
                "point_weights": weights[:, 0],
            }

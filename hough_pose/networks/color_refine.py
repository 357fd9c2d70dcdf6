"""Every patch of a colour crop votes on whether it shows a face, and for that face's pose and points."""

from __future__ import annotations

from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hough_pose.geometry import color_crop
from hough_pose.geometry.face import LANDMARK_COUNT, POINT_COUNT, POSE_CLASSES
from hough_pose.networks.layers import Residual, conv_block, doubled
from hough_pose.networks.refine import SUMMARY_WIDTH, RefineNetwork

_VOTE_REACH = 0.03  # metres for a unit of a vote
_PATCHES = 10  # a side
_COVER_BLUR = 0.006  # metres; about half of the quarter patch that says whether it is covered


class ColorVoting(RefineNetwork):
    """Takes `ColorCrop.sample`. `position` is the face's centre, and `points` are metres from the crop's centre.

    A subclass turns the image into patches: 6x6 coarse ones vote for the pose, and 10x10 fine ones for the points.
    """

    outputs = ("logit", "rotation", "position", "covariance", "shape", "landmark_confidence", "points", "pose_class")
    geometry: ClassVar = {"crop_side": color_crop.SIDE, "crop_pitch": color_crop.PITCH}
    patch_places: Tensor
    quarter_places: Tensor

    def add_ballots(self, coarse_width: int, fine_width: int, sees_covers: bool) -> None:
        self.vote_points = nn.Conv2d(fine_width, 3 * POINT_COUNT, 1)
        self.classify = nn.Linear(SUMMARY_WIDTH, len(POSE_CLASSES))
        nn.init.normal_(self.vote_points.weight, std=0.005)
        self.add_voting(coarse_width, color_crop.OFFSETS.reshape(6, -1).mean(1), sectors=1)
        self.vote_clear = nn.Conv2d(fine_width, 4, 1) if sees_covers else None
        if self.vote_clear is not None:
            self.vote_clear.bias = nn.Parameter(torch.full((4,), 3.0))  # most patches are clear
        offsets = color_crop.OFFSETS.reshape(_PATCHES + 2, -1).mean(1)[1:-1]
        self.add_constants(
            patch_places=np.reshape(np.meshgrid(offsets, offsets), (2, 1, -1)),
            quarter_places=color_crop.OFFSETS.reshape(2 * _PATCHES + 4, -1).mean(1)[2:-2],
        )

    def patches(self, image: Tensor) -> tuple[Tensor, Tensor]:
        raise NotImplementedError

    def example_inputs(self) -> dict[str, Tensor]:
        return {"image": torch.randint(256, (2, color_crop.SIDE, color_crop.SIDE, 3), dtype=torch.uint8)}

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        coarse, fine = self.patches((image.permute(0, 3, 1, 2).float() - 128) * (1 / 64))
        with torch.autocast(image.device.type, enabled=False):
            found, fine = self.count_votes(coarse.flatten(2).transpose(1, 2).float()), fine.float()
            ballots = self.vote_points(fine).flatten(2).unflatten(1, (3, POINT_COUNT))
            weights, votes = ballots[:, :1].softmax(3), ballots[:, 1:] * _VOTE_REACH + self.patch_places
            points, class_logits = (weights * votes).sum(3), self.classify(found["summary"])
            if self.vote_clear is not None:
                # A landmark is seen if it faces the camera and is clear, so the odds against each add up.
                faces, clear = found["landmark_logits"], self._at(self.vote_clear(fine), points.detach())
                seen = faces - functional.softplus(faces - clear)
                found |= {"landmark_logits": seen, "landmark_confidence": seen.sigmoid()}
            return found | {
                "points": points.transpose(1, 2),
                "pose_class": functional.softmax(class_logits, 1),
                "class_logits": class_logits,
                "point_votes": votes,
                "point_weights": weights[:, 0],
            }

    def _at(self, quarters: Tensor, points: Tensor) -> Tensor:
        """What the quarters of the patches say at each landmark's place."""
        gaps = (points[..., :LANDMARK_COUNT, None] - self.quarter_places) / _COVER_BLUR
        across, down = (gaps * gaps * -0.5).softmax(3).unbind(1)
        return (down @ functional.pixel_shuffle(quarters, 2)[:, 0] * across).sum(2)


class ColorRefine(ColorVoting):
    """The defaults are those of the first colour model, whose manifest gives only `widths`."""

    def __init__(
        self,
        widths: tuple[int, int, int, int] = (16, 32, 64, 128),
        blocks: tuple[int, int, int] = (1, 2, 2),
        stem_stride: int = 2,
        patch_width: int | None = None,
        sees_covers: bool = False,
    ) -> None:
        super().__init__()
        stem, fine, medium, coarse = widths
        self.trunk = nn.Sequential(
            conv_block(3, stem, stem_stride, stem_stride + 2, 1),
            conv_block(stem, fine, 4 // stem_stride),
            *(Residual(fine) for _ in range(blocks[0])),
            conv_block(fine, medium, 2),
            *(Residual(medium) for _ in range(blocks[1])),
        )
        self.context = nn.Sequential(conv_block(medium, coarse, 2), *(Residual(coarse) for _ in range(blocks[2])))
        self.narrow = conv_block(coarse, medium, kernel=1)
        self.patch = conv_block(medium, patch_width or coarse, padding=0)  # the outer ring is context only
        self.add_ballots(coarse, patch_width or coarse, sees_covers)

    def patches(self, image: Tensor) -> tuple[Tensor, Tensor]:
        features = self.trunk(image)
        context = self.context(features)
        return context, self.patch(features + doubled(self.narrow(context)))

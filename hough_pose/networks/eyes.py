"""Every patch of an eye's crop votes for the lids, the iris and the eyeball, and on whether it is seen and open."""

from __future__ import annotations

from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from hough_pose.geometry import eye
from hough_pose.networks.layers import Network, Residual, conv_block, doubled

_CELL = 4  # pixels a side of a patch
_VOTE_REACH = 0.006  # metres for a unit of a vote
_PLACES = eye.IRIS + 2  # the landmarks, then the eyeball's centre


class EyeNetwork(Network):
    """`facing` and `gaze` are x and y of unit vectors in the crop's frame, and `points` are metres from its centre.

    `gaze_error` is the mean length of the gaze's error.
    """

    outputs = ("points", "gaze", "gaze_error", "seen", "openness")
    geometry: ClassVar = {"crop_width": eye.WIDTH, "crop_height": eye.HEIGHT, "crop_pitch": eye.PITCH}
    patch_places: Tensor
    iris_arm: Tensor
    corners_arm: Tensor

    def __init__(self, widths: tuple[int, int, int, int] = (16, 32, 48, 24)) -> None:
        super().__init__()
        stem, fine, coarse, patch = widths
        rows, columns = eye.HEIGHT // _CELL, eye.WIDTH // _CELL
        self.trunk = nn.Sequential(conv_block(3, stem, 2, 4, 1), conv_block(stem, fine, 2))
        self.context = nn.Sequential(conv_block(fine, coarse, 2), Residual(coarse))
        self.narrow = conv_block(coarse, fine, kernel=1)
        self.patch = conv_block(fine, patch)
        self.summary = nn.Sequential(nn.Linear(coarse * rows * columns // 4 + 2, 64), nn.ReLU())
        self.describe = nn.Linear(64, 3 + 2 * _PLACES)
        self.vote = nn.Conv2d(patch, 3 * _PLACES, 1)
        for layer in (self.vote, self.describe):
            nn.init.normal_(layer.weight, std=0.01)
        across, down = ((np.arange(count) - (count - 1) / 2) * _CELL * eye.PITCH for count in (columns, rows))
        self.add_constants(
            patch_places=np.reshape(np.meshgrid(across, down), (2, 1, -1)),
            iris_arm=eye.IRIS_ARM,
            corners_arm=eye.CORNERS_ARM,
        )

    def example_inputs(self) -> dict[str, Tensor]:
        image = torch.randint(256, (2, eye.HEIGHT, eye.WIDTH, 3), dtype=torch.uint8)
        return {"image": image, "facing": torch.zeros(2, 2)}

    def forward(self, image: Tensor, facing: Tensor) -> dict[str, Tensor]:
        features = self.trunk((image.permute(0, 3, 1, 2).float() - 128) * (1 / 64))
        context = self.context(features)
        patches = self.patch(features + doubled(self.narrow(context)))
        with torch.autocast(image.device.type, enabled=False):
            summary = self.summary(torch.cat([context.float().flatten(1), facing * 8], 1))
            states, shifts = self.describe(summary).split([3, 2 * _PLACES], 1)
            ballots = self.vote(patches.float()).flatten(2).unflatten(1, (3, _PLACES))
            weights, votes = ballots[:, :1].softmax(3), ballots[:, 1:] * _VOTE_REACH + self.patch_places
            places = ((weights * votes).sum(3) + shifts.unflatten(1, (2, _PLACES)) * 0.001).transpose(1, 2)
            # The votes are for the eyeball as if seen from the front, since a crop shows little of the head's turn.
            eyeball = places[:, -1] - facing * self.corners_arm
            seen, openness, error = states.unbind(1)
            return {
                "points": places[:, :-1],
                "gaze": (places[:, eye.IRIS] - eyeball) / self.iris_arm,
                "gaze_error": (error - 2).exp(),
                "seen": seen.sigmoid(),
                "openness": openness.sigmoid(),
                "seen_logit": seen,
                "openness_logit": openness,
                "point_votes": votes[:, :, :-1],
                "point_weights": weights[:, 0, :-1],
            }

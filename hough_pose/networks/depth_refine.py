"""Every patch of a crop votes on whether it shows a head, and for that head's pose and landmarks."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hough_pose.geometry import crop
from hough_pose.geometry.face import LANDMARK_COUNT, MEAN_LANDMARKS
from hough_pose.networks.layers import Network, Residual, as_channels, conv_block, differences, doubled, readings
from hough_pose.networks.pose_votes import SECTOR_DIRECTIONS, PoseVotes, six_d, strongest_mode

POSITION_UNIT = 0.1  # metres that weigh as much as one radian
TAIL_DEGREES = 4.0  # errors are modelled as Student's t
_TO_GAUSSIAN = 2.94  # makes a Gaussian's 95% region equal that of the t: 6 F(0.95; 6, 4) / chi2(0.95; 6)
_REACH = 0.3  # metres before and behind the head's middle that count as its surroundings
_SECTORS = len(SECTOR_DIRECTIONS)
_VOTE_SIZE = 11


class DepthRefine(Network):
    """Takes `Crop.sample` and `Crop.distance`. Poses are in the crop's frame and `shape` is in the face frame."""

    outputs = ("logit", "rotation", "position", "covariance", "shape", "landmark_confidence")
    slopes: Tensor
    per_step: Tensor
    vote_origins: Tensor
    mean_shape: Tensor
    below_diagonal: Tensor
    units: Tensor

    def __init__(self, widths: tuple[int, int, int, int] = (32, 48, 96, 128)) -> None:
        super().__init__()
        stem, fine, medium, coarse = widths
        self.trunk = nn.Sequential(
            conv_block(8, stem, 2),
            conv_block(stem, fine, 2),
            Residual(fine),
            conv_block(fine, medium, 2),
            Residual(medium),
        )
        self.context = nn.Sequential(
            conv_block(medium, coarse, 2), Residual(coarse), conv_block(coarse, medium, kernel=1)
        )
        self.patch = conv_block(medium, coarse, padding=0)  # the outer ring is context only
        self.vote = nn.Linear(coarse, 2 + _SECTORS * (1 + _VOTE_SIZE))
        self.summary = nn.Sequential(nn.Linear(coarse + 9, 192), nn.ReLU())
        self.describe = nn.Linear(192, 4 * LANDMARK_COUNT + 36)
        for layer in (self.vote, self.describe):
            nn.init.normal_(layer.weight, std=0.003)
            nn.init.zeros_(layer.bias)

        origins = np.zeros((_SECTORS, 6, 6, _VOTE_SIZE))
        origins[..., :3], origins[..., 4] = np.reshape(SECTOR_DIRECTIONS, (-1, 1, 1, 3)), -1
        origins[..., 6], origins[..., 7] = np.meshgrid(*[crop.OFFSETS[8:-8:8] / POSITION_UNIT] * 2)
        origins[..., 9:] = -1
        constants = {
            "slopes": np.stack(np.meshgrid(crop.OFFSETS, crop.OFFSETS)),
            "per_step": 0.25 / np.gradient(crop.OFFSETS),
            "vote_origins": origins.reshape(_SECTORS, -1, _VOTE_SIZE),
            "mean_shape": MEAN_LANDMARKS,
            "below_diagonal": np.tri(6, k=-1),
            "units": np.repeat([POSITION_UNIT, 1], 3),
        }
        for name, value in constants.items():
            self.register_buffer(name, torch.tensor(value, dtype=torch.float32), persistent=False)

    def example_inputs(self) -> dict[str, Tensor]:
        return {"depth": torch.rand(2, crop.SAMPLES, crop.SAMPLES) * 0.1 + 1, "distance": torch.ones(2)}

    def _image(self, depth: Tensor, distance: Tensor) -> Tensor:
        depth, valid = readings(depth[:, None])
        distance = distance[:, None, None, None]
        relief = depth - distance
        is_near = (relief.abs() < _REACH) * valid
        near, z = functional.avg_pool2d(is_near, 2), functional.avg_pool2d(relief * is_near, 2)
        z, has_z = z / near.clamp(min=0.25), (near * 4).clamp(max=1)
        xy = self.slopes * ((z + distance) * has_z * (6 / (distance - crop.FACE_PLANE)))
        far, side = (valid - is_near)[..., ::2, ::2], (relief[..., ::2, ::2] > 0).to(depth.dtype)
        across, down = differences(z, has_z)
        gradients = (across * self.per_step).tanh(), (down * self.per_step[:, None]).tanh()
        return as_channels(xy, z * 10, near, far * side, far * (1 - side), *gradients)

    def forward(self, depth: Tensor, distance: Tensor) -> dict[str, Tensor]:
        features = self.trunk(self._image(depth, distance))
        patches = self.patch(features + doubled(self.context(features))).flatten(2).transpose(1, 2)
        with torch.autocast(depth.device.type, enabled=False):
            return self._reduce(patches.float())

    def _reduce(self, patches: Tensor) -> dict[str, Tensor]:
        attention, verdicts, ballots = self.vote(patches).split([1, 1 + _SECTORS, _SECTORS * _VOTE_SIZE], 2)
        attention = attention.softmax(1)
        verdict = (attention * verdicts).sum(1)
        ballots = ballots.unflatten(2, (_SECTORS, _VOTE_SIZE)).transpose(1, 2) + self.vote_origins
        rotations, positions, log_scales = ballots.split([6, 3, 2], 3)
        votes = PoseVotes(verdict[:, 1:], rotations, positions, log_scales.clamp(-6.0, 1.5))
        mode = strongest_mode(votes)

        # The read-out is linear, so pooling the patches first equals pooling their votes for the landmarks.
        found = torch.cat([six_d(mode.rotation), mode.log_scales / 2 + 1, mode.support], 1).detach()
        described = self.describe(self.summary(torch.cat([(attention * patches).sum(1), found], 1)))
        shape, seen, spread = described.split([3 * LANDMARK_COUNT, LANDMARK_COUNT, 36], 1)

        # The votes' own scales set the size of the covariance; `spread` adds its shape and correlations.
        spread = spread.unflatten(1, (6, 6))
        factor = spread * self.below_diagonal + spread.clamp(-4, 4).exp() * torch.eye(6, device=spread.device)
        factor = (
            factor
            * (mode.log_scales.detach().exp()[:, :, None].expand(-1, 2, 3).flatten(1) * self.units / 2)[..., None]
        )
        return {
            "logit": verdict[:, 0],
            "rotation": mode.rotation,
            "position": mode.position * POSITION_UNIT,
            "covariance": factor @ factor.transpose(1, 2) * _TO_GAUSSIAN,
            "shape": self.mean_shape + shape.unflatten(1, (LANDMARK_COUNT, 3)) * 0.01,
            "landmark_confidence": seen.sigmoid(),
            "covariance_factor": factor,
            "landmark_logits": seen,
            **votes._asdict(),
        }

"""What the refine networks share: patches' features become votes, and the votes a pose, a shape and a covariance."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn

from hough_pose.geometry.face import LANDMARK_COUNT, MEAN_LANDMARKS
from hough_pose.networks.layers import Network
from hough_pose.networks.pose_votes import SECTOR_DIRECTIONS, PoseVotes, six_d, strongest_mode

POSITION_UNIT = 0.1  # metres that weigh as much as one radian
TAIL_DEGREES = 4.0  # errors are modelled as Student's t
SUMMARY_WIDTH = 192
_TO_GAUSSIAN = 2.94  # makes a Gaussian's 95% region equal that of the t: 6 F(0.95; 6, 4) / chi2(0.95; 6)
_VOTE_SIZE = 11


class RefineNetwork(Network):
    """Poses are in the crop's frame and `shape` is in the face frame."""

    vote_origins: Tensor
    mean_shape: Tensor
    below_diagonal: Tensor
    units: Tensor

    def add_voting(self, width: int, offsets: np.ndarray, sectors: int) -> None:
        """The patches form a square grid, `offsets` metres from the crop's centre, and have `width` features."""
        self.sectors = sectors
        self.vote = nn.Linear(width, 2 + sectors * (1 + _VOTE_SIZE))
        self.summary = nn.Sequential(nn.Linear(width + 9, SUMMARY_WIDTH), nn.ReLU())
        self.describe = nn.Linear(SUMMARY_WIDTH, 4 * LANDMARK_COUNT + 36)
        for layer in (self.vote, self.describe):
            nn.init.normal_(layer.weight, std=0.003)
            nn.init.zeros_(layer.bias)

        origins = np.zeros((sectors, len(offsets), len(offsets), _VOTE_SIZE))
        origins[..., :3], origins[..., 4] = np.reshape(SECTOR_DIRECTIONS[:sectors], (-1, 1, 1, 3)), -1
        origins[..., 6], origins[..., 7] = np.meshgrid(*[offsets / POSITION_UNIT] * 2)
        origins[..., 9:] = -1
        self.add_constants(
            vote_origins=origins.reshape(sectors, -1, _VOTE_SIZE),
            mean_shape=MEAN_LANDMARKS,
            below_diagonal=np.tri(6, k=-1),
            units=np.repeat([POSITION_UNIT, 1], 3),
        )

    def count_votes(self, patches: Tensor) -> dict[str, Tensor]:
        attention, logits, ballots = self.vote(patches).split([1, 1 + self.sectors, self.sectors * _VOTE_SIZE], 2)
        attention = attention.softmax(1)
        pooled = (attention * logits).sum(1)
        ballots = ballots.unflatten(2, (self.sectors, _VOTE_SIZE)).transpose(1, 2) + self.vote_origins
        rotations, positions, log_scales = ballots.split([6, 3, 2], 3)
        votes = PoseVotes(pooled[:, 1:], rotations, positions, log_scales.clamp(-6.0, 1.5))
        mode = strongest_mode(votes)

        # The read-out is linear, so pooling the patches first equals pooling their votes for the landmarks.
        found = torch.cat([six_d(mode.rotation), mode.log_scales / 2 + 1, mode.support], 1).detach()
        summary = self.summary(torch.cat([(attention * patches).sum(1), found], 1))
        shape, seen, spread = self.describe(summary).split([3 * LANDMARK_COUNT, LANDMARK_COUNT, 36], 1)

        # The votes' own scales set the size of the covariance; `spread` adds its shape and correlations.
        spread = spread.unflatten(1, (6, 6))
        factor = spread * self.below_diagonal + spread.clamp(-4, 4).exp() * torch.eye(6, device=spread.device)
        sizes = mode.log_scales.detach().exp()[:, :, None].expand(-1, 2, 3).flatten(1) * self.units / 2
        factor = factor * sizes[..., None]
        return {
            "logit": pooled[:, 0],
            "rotation": mode.rotation,
            "position": mode.position * POSITION_UNIT,
            "covariance": factor @ factor.transpose(1, 2) * _TO_GAUSSIAN,
            "shape": self.mean_shape + shape.unflatten(1, (LANDMARK_COUNT, 3)) * 0.01,
            "landmark_confidence": seen.sigmoid(),
            "covariance_factor": factor,
            "landmark_logits": seen,
            "summary": summary,
            **votes._asdict(),
        }

"""Small changes to a whole batch of images on its device, so that an echoed example is never seen twice the same."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

_SHIFT, _ROLL, _ZOOM = 1.3, 0.04, 0.02  # standard deviations: pixels, radians, and a share


def jittered(images: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Takes squares with the channels last, mirrors half of them, and moves and relights each.

    Also gives what it did: a pixel p, from the centre, is now at `turn @ p * zoom + shift`.
    """
    count, side = images.shape[:2]
    noise = torch.randn(count, 12, device=images.device)
    shifts, rolls, zooms = noise[:, :2] * _SHIFT, noise[:, 2] * _ROLL, (noise[:, 3] * _ZOOM).exp()
    senses = torch.where(noise[:, 4] > 0, 1.0, -1.0)
    turns = torch.stack([rolls.cos() * senses, -rolls.sin(), rolls.sin() * senses, rolls.cos()], 1).view(-1, 2, 2)
    back = turns.mT / zooms[:, None, None]
    steps = (torch.arange(side, device=images.device) - (side - 1) / 2)[:, None] - shifts[:, None]
    grid = steps[:, None, :, :1] * back[:, None, None, :, 0] + steps[:, :, None, 1:] * back[:, None, None, :, 1]
    planes = images.permute(0, 3, 1, 2).float()
    planes = functional.grid_sample(planes, grid * (2 / side), "bicubic", "border", align_corners=False)

    light = noise[:, 5:, None, None]
    grey = planes.mean(1, keepdim=True)
    planes = (planes - grey) * (0.25 * light[:, :1]).exp() + grey
    is_colored = (planes - grey).abs().mean((1, 2, 3), keepdim=True) > 0.5
    planes = planes * (0.07 * light[:, 1:2] + 0.03 * is_colored * light[:, 2 : 2 + planes.shape[1]]).exp()
    planes = planes + 5 * light[:, 5:6] + torch.randn_like(grey) * 2 * light[:, 6:].clamp(min=0)
    return planes.clamp(0, 255).permute(0, 2, 3, 1), turns, zooms, shifts

"""A large, pretrained refine network. It only labels photos for the small ones, and is never exported."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from hough_pose.errors import InputError
from hough_pose.networks import build_network
from hough_pose.networks.color_refine import ColorVoting
from hough_pose.networks.layers import Network, Residual, conv_block

TEACHER = "color_teacher"
_TOKENS = 12  # a side: the fine patches, and the ring around them
_WIDTH = 256


class ColorTeacher(ColorVoting):
    """`backbone` is a DINOv2: a name on Hugging Face, or a folder."""

    def __init__(self, backbone: str) -> None:
        super().__init__()
        try:
            from transformers import Dinov2Model
        except ImportError as error:
            raise InputError("a teacher needs the transformers package: install hough_pose_train[teacher]") from error
        try:
            self.backbone = Dinov2Model.from_pretrained(backbone, dtype=torch.float32).train()
        except OSError as error:
            raise InputError(f"the backbone '{backbone}' cannot be loaded: {error}") from error
        # Early layers know where things are, and late ones what they are.
        self.neck = nn.Sequential(conv_block(3 * self.backbone.config.hidden_size, _WIDTH, kernel=1), Residual(_WIDTH))
        self.context = conv_block(_WIDTH, _WIDTH, 2)
        self.patch = conv_block(_WIDTH, _WIDTH, padding=0)
        self.add_ballots(_WIDTH, _WIDTH, sees_covers=True)

    def patches(self, image: Tensor) -> tuple[Tensor, Tensor]:
        image = functional.interpolate(image, _TOKENS * self.backbone.config.patch_size, mode="bilinear")
        layers = self.backbone(image, output_hidden_states=True).hidden_states
        chosen = [layers[(len(layers) - 1) * third // 3][:, 1:] for third in (1, 2, 3)]
        tokens = torch.cat([functional.layer_norm(layer, layer.shape[-1:]) for layer in chosen], 2)
        features = self.neck(tokens.unflatten(1, (_TOKENS, _TOKENS)).permute(0, 3, 1, 2))
        return self.context(features), self.patch(features)


def build_trainable(name: str, arguments: Mapping[str, Any]) -> Network:
    return ColorTeacher(**arguments) if name == TEACHER else build_network(name, arguments)

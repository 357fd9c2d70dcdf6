"""What the cameras would have seen after turning on the spot, which needs no renderer."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from hough_pose.frame import Frame
from hough_pose.geometry.camera import Camera

_all_rays = lru_cache(maxsize=2)(Camera.all_rays)


def panned(frame: Frame, turn: np.ndarray) -> Frame:
    """`turn` holds the new camera's axes in the old one's frame. The two cameras' parallax stays as it was."""
    depth, color = frame.depth, frame.color
    if depth is not None and frame.depth_camera is not None:
        rays = _all_rays(frame.depth_camera) @ turn.T.astype(np.float32)
        seen = cv2.remap(depth, frame.depth_camera.project(rays), None, cv2.INTER_NEAREST)
        depth = (seen / rays[..., 2].clip(0.1) + 0.5 * (depth.dtype.kind != "f")).astype(depth.dtype)
    if color is not None:
        camera = frame.image_camera()
        color = cv2.remap(color, camera.project(_all_rays(camera) @ turn.T.astype(np.float32)), None, cv2.INTER_LINEAR)
    return replace(frame, depth=depth, color=color)

"""Pictures of frames and of the heads found in them."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from hough_pose.frame import Frame
from hough_pose.geometry.camera import Camera
from hough_pose.geometry.resample import as_rgb, metres_per_unit
from hough_pose.head import Head

_AXIS_LENGTH = 0.1
_AXIS_COLORS = ((255, 40, 40), (40, 255, 40), (60, 110, 255))  # x, y and z, as in RViz
_LABEL_STROKES = (((0, 0, 0), 3), ((255, 255, 255), 1))  # outlined, to show on any background


def shade_depth(depth: np.ndarray, camera: Camera) -> np.ndarray:
    """RGB in which hue is distance and brightness is slope, so that faces can be made out. Holes are black."""
    metres = np.nan_to_num(depth.astype(np.float32) * metres_per_unit(depth), posinf=0, neginf=0)
    valid = (metres > 0) & (metres < 20)
    hue = cv2.applyColorMap(cv2.convertScaleAbs(np.sqrt(metres * valid), alpha=110), cv2.COLORMAP_VIRIDIS)[..., ::-1]
    # Slopes of inverse depth fade with distance as the sensor's noise grows.
    nearness = valid / metres.clip(0.3) * (camera.fx / 128)
    across, down = (cv2.Sobel(nearness, -1, *order, ksize=5) for order in ((1, 0), (0, 1)))
    light = ((0.9 + 0.3 * across + 0.4 * down) / np.sqrt(1 + across**2 + down**2)).clip(0, 1) * 0.75 + 0.25
    return ((hue * np.float32(0.6) + 100) * (light * valid)[..., None]).astype(np.uint8)


def _point(pixel: np.ndarray) -> tuple[int, int]:
    x, y = np.rint(pixel).clip(-(2**14), 2**14)
    return int(x), int(y)


def draw_axes(image: np.ndarray, frame: Frame, position: np.ndarray, rotation: np.ndarray, thickness: int = 2) -> None:
    origin, *tips = frame.to_pixels(np.vstack([position, position + rotation.T * _AXIS_LENGTH]))
    for axis in np.argsort(-rotation[2]):  # the farthest first
        cv2.line(image, _point(origin), _point(tips[axis]), _AXIS_COLORS[axis], thickness, cv2.LINE_AA)


def annotate(frame: Frame, heads: Sequence[Head]) -> np.ndarray:
    """The colour image if there is one, or else the depth, with each head's axes, id and confident landmarks."""
    if frame.color is not None:
        image = as_rgb(frame.color).copy()
    else:
        assert frame.depth is not None
        image = np.ascontiguousarray(shade_depth(frame.depth, frame.image_camera()))
    for head in heads:
        if head.pixels is not None and head.landmark_confidence is not None:
            for pixel in head.pixels[head.landmark_confidence > 0.5]:
                cv2.circle(image, _point(pixel), int((head.box[3] - head.box[1]) > 55), (255, 230, 0), -1)
        elif head.lfw_points is not None:
            for pixel in head.lfw_points:
                cv2.circle(image, _point(pixel), 1, (255, 230, 0), -1)
        draw_axes(image, frame, head.position, head.rotation)
        label = f"{head.id} {head.score:.2f}".strip()
        corner = _point(frame.to_pixels(head.middle + head.rotation[:, 2] * 0.15) - (25, 0))
        for color, thickness in _LABEL_STROKES:
            cv2.putText(image, label, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.45, color, thickness, cv2.LINE_AA)
    return image

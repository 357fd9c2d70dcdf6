"""Contact sheets of labelled views."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from hough_pose import Frame, Head
from hough_pose.outputs.drawing import draw_axes, shade_depth
from hough_pose_train.data.view import View

_SIDE, _COLUMNS = 200, 8
_REACH = 0.4


def picture(view: View, caption: str = "", around: np.ndarray | None = None, found: Head | None = None) -> np.ndarray:
    """A square of the view, or of its part around a point. Labels are thin axes and the found head is thick."""
    camera = view.camera
    centre, half = np.array([camera.width, camera.height]) / 2, max(camera.width, camera.height) / 2
    if around is not None:
        centre, half = camera.project(around), _REACH * camera.fx / around[2]
        caption += f" {np.linalg.norm(around):.1f} m"
    left, top = np.rint(centre - half).astype(int)
    shift, side = np.array([[1.0, 0, -left], [0, 1, -top]]), int(2 * half)
    square = cv2.warpAffine(shade_depth(view.depth, camera), shift, (side, side), flags=cv2.INTER_NEAREST)
    image = cv2.resize(square, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    frame = Frame(color=image, color_camera=camera.cropped(left, top, side, side).resized(_SIDE, _SIDE))
    if found is not None:
        draw_axes(image, frame, found.position, found.rotation, 3)
    for label in view.heads[view.heads["visible"] > 0]:
        draw_axes(image, frame, label["position"], label["rotation"], 1)
    for text, row in ((caption.strip(), 14), (view.sensor.replace("_", " "), _SIDE - 6)):
        cv2.putText(image, text, (3, row), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (255, 255, 255), 1, cv2.LINE_AA)
    return image


def save_sheet(pictures: Sequence[np.ndarray], path: Path) -> None:
    sheet = Image.new("RGB", (_SIDE * _COLUMNS, _SIDE * -(-len(pictures) // _COLUMNS)))
    for index, image in enumerate(pictures):
        sheet.paste(Image.fromarray(image), (index % _COLUMNS * _SIDE, index // _COLUMNS * _SIDE))
    sheet.save(path)

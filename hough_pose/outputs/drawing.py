"""Pictures of frames and of the heads found in them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from hough_pose.behavior.attention import CAMERA
from hough_pose.frame import Frame
from hough_pose.geometry.camera import Camera
from hough_pose.geometry.eye import IRIS, LANDMARKS
from hough_pose.geometry.resample import as_rgb, metres_per_unit
from hough_pose.head import OPEN, Head

_AXIS_LENGTH = 0.1
AXIS_COLORS = ((255, 40, 40), (40, 255, 40), (60, 110, 255))  # x, y and z, as in RViz
LANDMARK_COLOR = (255, 230, 0)
GAZE_COLOR = (0, 255, 255)
_FONT, _FONT_SCALE = cv2.FONT_HERSHEY_SIMPLEX, 0.45
_USUAL_SIDE = 640  # pixels; a larger image is seen scaled down, so its marks grow with it
_FACE_FOR_A_DOT = 110  # pixels of a face's height for each pixel of a dot's radius, so that dots do not merge
_FACE_FOR_A_LABEL = 40  # pixels of a face's height at which its label starts to grow, so that a crowd stays visible
_FOREHEAD = 0.25  # of the face's height: the gap between its box and its label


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


def thinned_cloud(frame: Frame) -> np.ndarray:
    """About 30,000 points of the depth image, as float32, for looking at."""
    if frame.depth is None or frame.depth_camera is None:
        return np.empty((0, 3), np.float32)
    step, rays = _cloud_rays(frame.depth_camera)
    metres = frame.depth[::step, ::step] * np.float32(metres_per_unit(frame.depth))
    is_read = (metres > 0) & (metres < 20)
    return rays[is_read] * metres[is_read, None]


@lru_cache(maxsize=1)
def _cloud_rays(camera: Camera) -> tuple[int, np.ndarray]:
    step = max(camera.width // 200, 1)
    return step, camera.all_rays(step)


def _point(pixel: np.ndarray) -> tuple[int, int]:
    x, y = np.rint(pixel).clip(-(2**14), 2**14)
    return int(x), int(y)


def draw_axes(image: np.ndarray, frame: Frame, position: np.ndarray, rotation: np.ndarray, thickness: int = 2) -> None:
    origin, *tips = frame.to_pixels(np.vstack([position, position + rotation.T * _AXIS_LENGTH]))
    for axis in np.argsort(-rotation[2]):  # the farthest first
        cv2.line(image, _point(origin), _point(tips[axis]), AXIS_COLORS[axis], thickness, cv2.LINE_AA)


def activity(head: Head) -> str:
    """A few words for a label, such as `> camera nod`."""
    looks = [name for name in (CAMERA * head.looks_at_camera, head.target) if name]
    is_shut = (widest := head.widest_eye()) is not None and widest < OPEN
    return " ".join(filter(None, (f"> {', '.join(looks)}" * bool(looks), head.gesture, "eyes shut" * is_shut)))


def annotate(frame: Frame, heads: Sequence[Head]) -> np.ndarray:
    """The colour image if there is one, or else the depth, with each head's axes, gaze, id and sure landmarks."""
    if frame.color is not None:
        image = as_rgb(frame.color).copy()
    else:
        assert frame.depth is not None
        image = np.ascontiguousarray(shade_depth(frame.depth, frame.image_camera()))
    zoom = max(max(image.shape[:2]) / _USUAL_SIDE, 1)
    for head in heads:
        radius = round(min(zoom, (head.box[3] - head.box[1]) / _FACE_FOR_A_DOT))
        if head.pixels is not None and head.landmark_confidence is not None:
            for pixel in head.pixels[head.landmark_confidence > 0.5]:
                cv2.circle(image, _point(pixel), radius, LANDMARK_COLOR, -1)
        elif head.lfw_points is not None:
            for pixel in head.lfw_points:
                cv2.circle(image, _point(pixel), max(radius, 1), LANDMARK_COLOR, -1)
        draw_axes(image, frame, head.position, head.rotation, max(2 * radius, 2))
        if head.gaze is not None and head.landmarks is not None and head.eye_openness is not None:
            for iris in head.landmarks[LANDMARKS[np.isfinite(head.eye_openness), IRIS]]:
                start, end = map(_point, frame.to_pixels(np.array([iris, iris + head.gaze * _AXIS_LENGTH])))
                cv2.line(image, start, end, GAZE_COLOR, max(radius, 1), cv2.LINE_AA)
    labels: list[np.ndarray] = []
    for head in heads:  # last, so that no other head's lines cross a label
        labels.append(
            _draw_label(image, f"{head.id} {head.score:.2f} {activity(head)}".strip(), head.box, zoom, labels)
        )
    return image


def _draw_label(image: np.ndarray, text: str, box: np.ndarray, zoom: float, others: list[np.ndarray]) -> np.ndarray:
    """White on black inside the picture: above the face, or below it where the edge or a label is in the way."""
    zoom = min(zoom, max((box[3] - box[1]) / _FACE_FOR_A_LABEL, 1))
    scale, thickness, margin = _FONT_SCALE * zoom, round(zoom), round(3 * zoom)
    size = np.add(cv2.getTextSize(text, _FONT, scale, thickness)[0], 2 * margin)
    left, above = (box[0] + box[2] - size[0]) / 2, box[1] - _FOREHEAD * (box[3] - box[1]) - size[1]
    tops = (above, box[3] + margin) if above >= 0 else (box[3] + margin,)
    corners = [np.minimum((left, top), image.shape[1::-1] - size).clip(0).astype(int) for top in tops]
    x, y = min(corners, key=lambda at: sum((at < one[2:]).all() and (at + size > one[:2]).all() for one in others))
    image[y : y + size[1], x : x + size[0]] = 0
    origin = int(x + margin), int(y + size[1] - margin)
    cv2.putText(image, text, origin, _FONT, scale, (255, 255, 255), thickness, cv2.LINE_AA)
    return np.array([x, y, x + size[0], y + size[1]])

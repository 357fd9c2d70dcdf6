"""Turns a face in a photo towards profile, after Zhu et al., by sliding its pixels over the fitted head.

A close-up's relief is two planes of bytes: the head's depth, continued beyond its outline, and how far each pixel
follows the head, from 255 on it to 0 on the background.
"""

from __future__ import annotations

import math

import cv2
import numba
import numpy as np

from hough_pose.geometry.camera import Camera
from hough_pose.geometry.face import FACE_CENTRE, FACE_HEIGHT, LANDMARK_COUNT, NEAREST_TO_LFW, SKULL_CENTRE
from hough_pose.geometry.rotations import about_axis
from hough_pose_train.data.picture import Picture
from hough_pose_train.synthesis.mesh import Mesh, smoothstep
from hough_pose_train.synthesis.render import render

_LEVELS_A_PIXEL, _ZERO_LEVEL = 2.0, 100.0
_HAIR, _FADE = 3, 28  # pixels beyond the head that move with it, and over which the movement ends
_FAR = 2e4  # pixels from which the head is rendered, so that there is no perspective


def relief_of(vertices: np.ndarray, faces: np.ndarray, side: int) -> np.ndarray:
    """`vertices` are in the close-up's pixels, with depth from the face's centre."""
    mesh = Mesh.of(vertices + (0, 0, _FAR), faces)
    nearness = render([mesh], Camera(_FAR, _FAR, 0, 0, side, side), np.eye(4))[0]
    is_head = cv2.morphologyEx((nearness > 0).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8))
    depth = np.where(nearness > 0, 1 / nearness.clip(1e-9) - _FAR, 100).astype(np.float32)
    # Eyes and mouth are holes in the skin, through which the back of the head shows.
    filled = cv2.morphologyEx(depth, cv2.MORPH_OPEN, np.ones((9, 9), np.uint8))
    depth, share = np.where(depth - filled > 6, filled, depth).clip(max=45), is_head.astype(np.float32)
    beyond = cv2.GaussianBlur(depth * share, (0, 0), 8) / cv2.GaussianBlur(share, (0, 0), 8).clip(1e-6)
    depth = cv2.GaussianBlur(np.where(is_head, depth, beyond), (0, 0), 0.8)
    follows = 1 - smoothstep((cv2.distanceTransform(1 - is_head, cv2.DIST_L2, 3) - _HAIR) / _FADE)
    return np.stack([depth * _LEVELS_A_PIXEL + _ZERO_LEVEL, follows * 255]).round().clip(0, 255).astype(np.uint8)


@numba.njit(cache=True, fastmath=True)
def _origins(relief: np.ndarray, cos: float, sin: float, pivot: float, pivot_depth: float) -> np.ndarray:
    """For each pixel of the turned picture, its place in the same row of the original."""
    _, height, width = relief.shape
    origins = np.empty((height, width), np.float32)
    for row in range(height):
        nearest = np.full(width, 1e9, np.float32)
        origins[row] = np.arange(width)
        before = 0.0
        for x in range(width):
            across, depth = x - pivot, (relief[0, row, x] - _ZERO_LEVEL) / _LEVELS_A_PIXEL - pivot_depth
            follows = relief[1, row, x] / 255
            place = x + follows * (cos * across + sin * depth - across)
            distance = cos * depth - sin * across + 200 * (1 - follows)
            for target in range(max(math.ceil(before), 0), min(math.floor(place) + 1, width)):
                if x and place > before and distance < nearest[target]:
                    nearest[target], origins[row, target] = distance, x - (place - target) / (place - before)
            before = place
    return origins


def turned(picture: Picture, angle: float, is_pitch: bool) -> Picture:
    """A positive angle moves the nose to the left or up. It must not bring a hidden side of the face into view."""
    assert picture.relief is not None
    faces, axis = picture.faces.copy(), int(is_pitch)
    face = faces[0]
    to_pixels = face["rotation"] * (face["size"] / FACE_HEIGHT)
    face_centre = np.r_[face["face_centre"], 0]
    pivot, cos, sin = face_centre + to_pixels @ (SKULL_CENTRE - FACE_CENTRE), math.cos(angle), math.sin(angle)

    relief = np.ascontiguousarray(picture.relief.swapaxes(1, 2)) if is_pitch else picture.relief
    origins = _origins(relief, cos, sin, pivot[axis], pivot[2])
    rows = np.repeat(np.arange(len(origins), dtype=np.float32)[:, None], len(origins), 1)
    image = cv2.remap(picture.image, *((rows.T, origins.T) if is_pitch else (origins, rows)), cv2.INTER_LINEAR)

    depths = ((face["shape"] - FACE_CENTRE) @ to_pixels[2])[[*range(LANDMARK_COUNT), *NEAREST_TO_LFW]] - pivot[2]
    face["points"][:, axis] = pivot[axis] + cos * (face["points"][:, axis] - pivot[axis]) + sin * depths
    face["face_centre"][axis] = pivot[axis] + cos * (face_centre[axis] - pivot[axis]) - sin * pivot[2]
    face["rotation"] = (about_axis(0, -angle) if is_pitch else about_axis(1, angle)) @ face["rotation"]
    face["up"], face["pose_class"] = face["rotation"][:2, 2], np.nan
    # Turned points rest on the fitted depths, and the far side's outline is now another part of the face.
    face["point_weights"] *= 0.7
    face["point_weights"][:17] *= 0.5
    if not is_pitch and abs(angle) > 0.25:
        face["points"][slice(0, 8) if angle > 0 else slice(9, 17)] = np.nan
    return Picture(image, faces, picture.source)

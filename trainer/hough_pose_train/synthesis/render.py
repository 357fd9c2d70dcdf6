"""A z-buffer in numba, which beats the software OpenGL renderers on images this small."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

import cv2
import numba
import numpy as np

from hough_pose.geometry.camera import Camera
from hough_pose_train.synthesis.mesh import Mesh

_NEAR = 0.02


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _draw(
    vertices: np.ndarray,
    faces: np.ndarray,
    darkness: np.ndarray,
    matrix: np.ndarray,
    nearness: np.ndarray,
    dark: np.ndarray,
) -> None:
    """Edge tests are homogeneous, so triangles that pass behind the camera need no clipping."""
    height, width = nearness.shape
    points = np.empty((len(vertices), 3))
    pixels = np.empty((len(vertices), 2), np.float32)
    for i in range(len(vertices)):
        for k in range(3):
            row = matrix[k]
            points[i, k] = row[0] * vertices[i, 0] + row[1] * vertices[i, 1] + row[2] * vertices[i, 2] + row[3]
        inverse = 1 / max(points[i, 2], _NEAR)
        pixels[i, 0], pixels[i, 1] = points[i, 0] * inverse, points[i, 1] * inverse
    edges = np.empty((3, 3))
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        left, right, top, bottom = 0, width - 1, 0, height - 1
        if min(points[a, 2], points[b, 2], points[c, 2]) > _NEAR:
            left = max(left, int(np.ceil(min(pixels[a, 0], pixels[b, 0], pixels[c, 0]))))
            right = min(right, int(np.floor(max(pixels[a, 0], pixels[b, 0], pixels[c, 0]))))
            top = max(top, int(np.ceil(min(pixels[a, 1], pixels[b, 1], pixels[c, 1]))))
            bottom = min(bottom, int(np.floor(max(pixels[a, 1], pixels[b, 1], pixels[c, 1]))))
        if left > right or top > bottom or max(points[a, 2], points[b, 2], points[c, 2]) <= _NEAR:
            continue
        for k in range(3):
            p, q = faces[face, (k + 1) % 3], faces[face, (k + 2) % 3]
            edges[k, 0] = points[p, 1] * points[q, 2] - points[p, 2] * points[q, 1]
            edges[k, 1] = points[p, 2] * points[q, 0] - points[p, 0] * points[q, 2]
            edges[k, 2] = points[p, 0] * points[q, 1] - points[p, 1] * points[q, 0]
        volume = edges[0, 0] * points[a, 0] + edges[0, 1] * points[a, 1] + edges[0, 2] * points[a, 2]
        if abs(volume) < 1e-9:
            continue
        edges *= 1 / volume
        slope = edges[0, 0] + edges[1, 0] + edges[2, 0]
        for y in range(top, bottom + 1):
            start, end, base = float(left), float(right), 0.0
            for k in range(3):
                offset = edges[k, 1] * y + edges[k, 2]
                base += offset
                if edges[k, 0] > 0:
                    start = max(start, -offset / edges[k, 0] - 1e-6)
                elif edges[k, 0] < 0:
                    end = min(end, -offset / edges[k, 0] + 1e-6)
                elif offset < 0:
                    end = -1.0
            if start <= end:
                for x in range(int(np.ceil(start)), int(end) + 1):
                    value = slope * x + base
                    if value > nearness[y, x]:
                        nearness[y, x] = value
                        dark[y, x] = darkness[face]


@lru_cache(maxsize=4)
def _pinhole_behind(camera: Camera) -> tuple[Camera, np.ndarray]:
    """An ideal camera that sees all that a distorted one does, and where each distorted pixel lies in it."""
    rays = camera.all_rays()
    half_width, half_height = (np.abs(rays[..., :2]).max((0, 1)).clip(max=2) * camera.fx + 1).astype(int)
    pinhole = Camera(camera.fx, camera.fx, half_width, half_height, 2 * half_width + 1, 2 * half_height + 1)
    return pinhole, pinhole.project(rays).astype(np.float32)


def render(meshes: Iterable[Mesh], camera: Camera, camera_from_world: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Inverse depth (0 where nothing is) and darkness for each pixel. The pose is 3x4 or 4x4."""
    if camera.distortion:
        pinhole, pixels = _pinhole_behind(camera)
        ideal = render(meshes, pinhole, camera_from_world)
        nearness, dark = (cv2.remap(image, pixels, None, cv2.INTER_NEAREST) for image in ideal)
        return nearness, dark
    nearness, dark = np.zeros((2, camera.height, camera.width), np.float32)
    matrix = camera.matrix @ camera_from_world[:3]
    x, y, z = matrix
    frustum = np.stack([x + z, y + z, camera.width * z - x, camera.height * z - y])
    ahead, behind = frustum[:, :3].clip(min=0), frustum[:, :3].clip(max=0)
    for mesh in meshes:
        if (ahead @ mesh.bounds[1] + behind @ mesh.bounds[0] + frustum[:, 3]).min() > 0:
            _draw(mesh.vertices, mesh.faces, mesh.darkness, matrix, nearness, dark)
    return nearness, dark

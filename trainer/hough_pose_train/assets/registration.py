"""Wraps the body's head onto ICT-FaceKit's mean face, so that ICT's identities and landmarks carry over."""

from __future__ import annotations

import itertools

import numpy as np
from scipy.sparse import csr_matrix
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from hough_pose.geometry.camera import Camera
from hough_pose_train.synthesis.mesh import Mesh, turn, unit
from hough_pose_train.synthesis.render import render

_NORMAL_WEIGHT = 0.006  # metres per unit of normal, so that the two lips do not match each other
_COARSE_TO_FINE = ((0.08, 1.0), (0.035, 0.5), (0.016, 0.3), (0.009, 0.2))  # kernel width, stiffness


def outer_vertices(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Marks the vertices of a head at the origin that can be seen from outside."""
    camera = Camera(12000, 12000, 500, 500, 1000, 1000)
    seen = np.zeros(len(vertices), bool)
    for yaw, pitch in itertools.product(range(0, 360, 30), (-40, 0, 40)):
        head = Mesh.of(vertices + (0, 0.03, 0.06), faces).moved(turn(yaw, pitch).T, (0, 0, 5))
        nearness, _ = render([head], camera, np.eye(4))
        x, y = np.rint(camera.project(head.vertices)).astype(int).clip(0, 999).T
        seen |= np.abs(nearness[y, x] * head.vertices[:, 2] - 1) < 2e-4
    return seen


def surface_samples(faces: np.ndarray, vertex_count: int, divisions: int) -> csr_matrix:
    """The matrix that turns vertices into points spread evenly over each face."""
    steps = [s for s in itertools.product(range(divisions + 1), repeat=3) if sum(s) == divisions]
    weights = np.tile(np.array(steps) / divisions, (len(faces), 1))
    columns = np.repeat(faces, len(steps), 0)
    return csr_matrix(
        (weights.ravel(), columns.ravel(), np.arange(0, weights.size + 1, 3)), (len(weights), vertex_count)
    )


def _with_normals(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    a, b, c = vertices[faces.T]
    normals = np.zeros_like(vertices)
    np.add.at(normals, faces, np.cross(b - a, c - a)[:, None])
    return np.hstack([vertices, unit(normals) * _NORMAL_WEIGHT])


def wrap(
    body: np.ndarray, body_faces: np.ndarray, skin: np.ndarray, target: np.ndarray, target_faces: np.ndarray
) -> tuple[np.ndarray, csr_matrix]:
    """The body warped smoothly so that its `skin` vertices lie on the target, and their blend of target vertices."""
    samples = surface_samples(target_faces[outer_vertices(target, target_faces)[target_faces].any(1)], len(target), 4)
    surface = KDTree(samples @ _with_normals(target, target_faces))
    warped = body.astype(float)
    for width, stiffness in _COARSE_TO_FINE:
        _, spaced = np.unique(np.rint(body[skin] / (0.8 * width)), axis=0, return_index=True)
        kernel = np.exp(cdist(body, body[skin[spaced]], "sqeuclidean") / (-2 * width**2))
        fit = np.linalg.solve(kernel[skin].T @ kernel[skin] + stiffness * np.eye(len(spaced)), kernel[skin].T)
        for _ in range(6):
            _, matches = surface.query(_with_normals(warped, body_faces)[skin])
            warped += kernel @ (fit @ (surface.data[matches, :3] - warped[skin]))
    return warped, samples[matches]

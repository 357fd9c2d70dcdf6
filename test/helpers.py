import json
import struct
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from hough_pose import Camera, Frame
from hough_pose.geometry.face import CENTRE, FACING_CAMERA
from hough_pose.geometry.rotations import angle_between
from hough_pose.sources.images import read_color

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "sample"
PHOTO = SAMPLE / "photo" / "astronaut.jpg"
PHOTO_CAMERA = Camera(800, 800, 225, 120, 512, 512)  # it looks straight at the face
SHARED = ROOT.parent / "shared"
REAL_DATA = SHARED / "data"

needs_real_data = pytest.mark.skipif(not REAL_DATA.is_dir(), reason="the real recordings are not beside the checkout")


def degrees_between(first, second):
    return float(np.degrees(angle_between(np.asarray(first), np.asarray(second))))


def nearest_first(heads):
    return sorted(heads, key=lambda head: np.linalg.norm(head.position))


def sample_truth():
    """For each frame, the rotation and position of the nearer and the farther head."""
    frames = json.loads((SAMPLE / "heads.json").read_text()).values()
    return [[(np.array(head["rotation"]), np.array(head["position"])) for head in heads] for heads in frames]


def biwi_depth_bytes(depth):
    flat = np.r_[0, depth.ravel(), 0]
    edges = np.flatnonzero(np.diff(flat > 0))
    content, end = struct.pack("<ii", depth.shape[1], depth.shape[0]), 0
    for start, stop in edges.reshape(-1, 2):
        content += struct.pack("<ii", start - end, stop - start) + flat[start + 1 : stop + 1].astype("<i2").tobytes()
        end = stop
    return content + (struct.pack("<ii", depth.size - end, 0) if end < depth.size else b"")


def biwi_calibration(camera, shift_mm="0 0 0"):
    matrix = "\n".join(" ".join(map(str, row)) for row in camera.matrix)
    return f"{matrix}\n\n0 0 0 0\n\n1 0 0\n0 1 0\n0 0 1\n\n{shift_mm}\n\n{camera.width} {camera.height}\n"


def write_biwi(folder, frames, with_color=False):
    """The sample's first frames as a Biwi sequence that shows the nearer person alone, numbered from 3."""
    folder.mkdir(parents=True)
    camera = frames[0].depth_camera
    (folder / "depth.cal").write_text(biwi_calibration(camera))
    if with_color:
        (folder / "rgb.cal").write_text(biwi_calibration(camera, "-25 0 0"))
    for number, (frame, ((rotation, position), _)) in enumerate(zip(frames, sample_truth(), strict=False), 3):
        stem = f"frame_{number:05d}"
        (folder / f"{stem}_depth.bin").write_bytes(biwi_depth_bytes(frame.depth * (frame.depth < 1130)))
        np.savetxt(folder / f"{stem}_pose.txt", [*(rotation @ FACING_CAMERA.T), 1000 * (position + rotation @ CENTRE)])
        if with_color:
            Image.new("RGB", (camera.width, camera.height), (200, 100, 0)).save(folder / f"{stem}_rgb.png")
    return folder


def photo_at(estimator, camera, position):
    """The astronaut, moved and scaled so that her sellion is at a point of a camera's frame."""
    photo = read_color(PHOTO)
    (head,) = estimator.estimate(Frame(color=photo, color_camera=PHOTO_CAMERA))
    scale = camera.fx / position[2] / (PHOTO_CAMERA.fx / head.position[2])
    shift = camera.project(np.asarray(position, float)) - scale * PHOTO_CAMERA.project(head.position)
    photo = cv2.GaussianBlur(photo, (0, 0), max(0.4 / scale, 0.1))
    return cv2.warpAffine(photo, np.c_[scale * np.eye(2), shift], (camera.width, camera.height), borderValue=(90,) * 3)

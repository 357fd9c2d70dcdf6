from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from scipy.stats import chi2

from helpers import degrees_between, nearest_first, sample_truth
from hough_pose import Camera, Frame, InputError
from hough_pose.geometry.rotations import about_axis


def assert_same_heads(found, expected, degrees, metres, turn=None):
    turn = np.eye(3) if turn is None else turn
    assert len(found) == len(expected) == 2
    for head, other in zip(nearest_first(found), nearest_first(expected), strict=True):
        assert degrees_between(head.rotation, turn @ other.rotation) < degrees
        assert np.linalg.norm(head.position - turn @ other.position) < metres


def test_both_people_are_found_with_the_right_pose_and_the_lamp_is_not(estimator, frames):
    errors = []
    for frame, truth in zip(frames, sample_truth(), strict=True):
        heads = estimator.estimate(frame)
        assert [head.score for head in heads] == sorted((head.score for head in heads), reverse=True)
        for head, (rotation, position) in zip(nearest_first(heads), truth, strict=True):
            errors.append((degrees_between(head.rotation, rotation), 1000 * np.linalg.norm(head.position - position)))
    assert (np.mean(errors, 0) < (3, 4)).all()
    assert (np.max(errors, 0) < (8, 10)).all()


def test_a_head_is_consistent_with_itself(estimator, frames):
    frame = frames[0]
    head = nearest_first(estimator.estimate(frame))[0]
    assert head.face_visible
    assert np.linalg.det(head.rotation) == pytest.approx(1, abs=1e-5)
    assert np.linalg.norm(head.landmarks[27] - head.position) < 0.005
    assert np.linalg.norm(head.landmarks[30] - head.centre) == pytest.approx(0.06, abs=0.012)
    np.testing.assert_allclose(head.pixels, frame.depth_camera.project(head.landmarks))
    assert (head.box[:2] <= head.pixels).all() and (head.pixels <= head.box[2:]).all()
    x, y = np.rint(head.pixels[30]).astype(int)
    assert frame.depth[y, x] / 1000 == pytest.approx(head.landmarks[30, 2], abs=0.008)
    assert np.linalg.eigvalsh(head.covariance).min() > 0
    assert head.lfw_points is None and head.pose_class is None


@pytest.mark.parametrize("value", [np.uint16(0), np.uint16(65535), np.uint16(1500), np.nan, np.inf, -np.inf, -1.0])
def test_an_empty_frame_gives_no_head(estimator, value):
    assert estimator.estimate(Frame(np.full((480, 640), value), Camera(575, 575, 320, 240, 640, 480))) == []


def test_noise_gives_no_head(estimator):
    depth = np.random.default_rng(0).integers(300, 5000, (480, 640), np.uint16)
    assert estimator.estimate(Frame(depth, Camera(575, 575, 320, 240, 640, 480))) == []


@pytest.mark.parametrize(
    "convert",
    [
        lambda depth: np.where(depth > 0, depth / 1000, np.nan).astype(np.float32),
        lambda depth: np.where(depth > 0, depth / 1000, np.inf),
        lambda depth: np.where(depth > 0, depth, 65535).astype(">u2"),
        lambda depth: np.where(depth > 0, depth.astype(np.int64), -1),
        lambda depth: depth.astype(np.int16)[..., None],
        np.asfortranarray,
    ],
)
def test_units_and_ways_of_marking_holes_change_nothing(estimator, frames, convert):
    converted = replace(frames[0], depth=convert(frames[0].depth))
    assert_same_heads(estimator.estimate(converted), estimator.estimate(frames[0]), 0.5, 0.001)


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_camera_on_its_side_or_upside_down_finds_the_same_heads(estimator, frames, quarters):
    depth, camera = frames[5].depth, frames[5].depth_camera
    for _ in range(quarters):
        depth = np.rot90(depth)
        camera = Camera(camera.fy, camera.fx, camera.cy, camera.width - 1 - camera.cx, camera.height, camera.width)
    turn = about_axis(2, -quarters * np.pi / 2)
    assert_same_heads(estimator.estimate(Frame(depth, camera)), estimator.estimate(frames[5]), 0.5, 0.001, turn)


@pytest.mark.parametrize(
    ("camera", "degrees"),
    [
        (Camera(140, 140, 80, 60, 160, 120), 12),
        (Camera(1400, 1390, 950, 545, 1920, 1080), 3),
        (Camera(504, 504, 330, 290, 640, 576, (5.2, 3.4, 0, 0, 0.17, 5.53, 5.1, 0.92), "rational_polynomial"), 3),
        (Camera(420, 420, 512, 512, 1024, 1024, (-0.01, 0.04, -0.04, 0.007), "equidistant"), 4),
    ],
)
def test_another_camera_at_the_same_place_sees_the_same_heads(estimator, frames, camera, degrees):
    rays = camera.rays(np.dstack(np.meshgrid(np.arange(camera.width), np.arange(camera.height))))
    pixels = frames[5].depth_camera.project(rays).astype(np.float32)
    frame = Frame(cv2.remap(frames[5].depth, pixels, None, cv2.INTER_NEAREST), camera)
    assert_same_heads(estimator.estimate(frame), estimator.estimate(frames[5]), degrees, degrees / 600)


def test_hidden_landmarks_lose_confidence_and_the_covariance_grows(estimator, frames):
    clear = nearest_first(estimator.estimate(frames[0]))[0]
    depth, (x, y) = frames[0].depth.copy(), np.rint(clear.pixels[33]).astype(int)
    depth[y - 12 :, x - 70 : x + 70] = 700
    covered = nearest_first(estimator.estimate(replace(frames[0], depth=depth)))[0]
    assert clear.landmark_confidence[48:60].mean() > 0.7
    assert covered.landmark_confidence[48:60].mean() < 0.3 < covered.landmark_confidence[17:27].mean()
    assert np.linalg.det(covered.covariance) > np.linalg.det(clear.covariance)
    rotation, position = sample_truth()[0][0]
    error = np.r_[position - covered.position, Rotation.from_matrix(rotation @ covered.rotation.T).as_rotvec()]
    assert error @ np.linalg.solve(covered.covariance, error) < chi2.ppf(0.95, 6)


def test_pixels_are_in_the_colour_image_when_there_is_one(estimator, frames):
    camera, shifted = Camera(900, 900, 640, 360, 1280, 720), np.eye(4)
    shifted[0, 3] = -0.05
    color = np.zeros((720, 1280, 3), np.uint8)
    head = estimator.estimate(replace(frames[0], color=color, color_camera=camera, color_from_depth=shifted))[0]
    np.testing.assert_allclose(head.pixels, camera.project(head.landmarks - (0.05, 0, 0)))


def test_millimetres_as_floats_are_refused_and_not_taken_for_an_empty_room(estimator, frames):
    with pytest.raises(InputError, match="float depth is in metres"):
        estimator.estimate(replace(frames[0], depth=frames[0].depth.astype(np.float32)))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"depth": None}, "needs a depth or a colour image"),
        ({"depth_camera": None}, "needs its calibration"),
        ({"depth": np.zeros((360, 480), np.uint8)}, "uint8"),
        ({"depth": np.zeros((360, 480, 3), np.uint16)}, "one channel"),
        ({"depth": np.zeros((480, 640), np.uint16)}, "640x480 but its calibration is for 480x360"),
        ({"world_from_camera": np.eye(3)}, "4x4"),
        ({"stamp": np.nan}, "stamp"),
    ],
)
def test_a_bad_frame_names_its_fault(frames, change, cause):
    with pytest.raises(InputError, match=cause):
        replace(frames[0], **change)

import logging
from dataclasses import replace

import cv2
import numpy as np
import pytest

from helpers import PHOTO_CAMERA, degrees_between, photo_at
from hough_pose import Camera, Estimator, Frame, InputError, Tracker
from hough_pose.geometry.face import FACING_CAMERA, MIRRORED_LANDMARKS
from hough_pose.geometry.rotations import about_axis
from hough_pose.sources.panning import panned

# Model-labelled: the pupils, the nose tip and the mouth's corners.
PLACES = {68: (204, 101), 69: (247, 104), 30: (224, 126), 48: (202, 140), 54: (245, 143)}


def only_head(estimator, color, camera=PHOTO_CAMERA):
    (head,) = estimator.estimate(Frame(color=color, color_camera=camera))
    return head


@pytest.fixture(scope="module")
def upright(estimator, photo):
    return only_head(estimator, photo)


def test_landmarks_lie_on_the_face_and_agree_with_the_pose(upright):
    assert np.abs(upright.pixels[list(PLACES)] - list(PLACES.values())).max() < 4
    np.testing.assert_allclose(PHOTO_CAMERA.project(upright.landmarks[17:]), upright.pixels[17:], atol=1e-3)
    assert np.linalg.norm(upright.lfw_points[[2, 3]] - upright.pixels[[48, 54]], axis=1).max() < 4
    assert 0.055 < np.linalg.norm(upright.landmarks[68] - upright.landmarks[69]) < 0.072
    assert degrees_between(upright.rotation, FACING_CAMERA) < 15
    assert (upright.face_visible, upright.pose_class) == (True, 0)
    assert np.linalg.eigvalsh(upright.covariance).min() > 0


def test_a_mirror_image_gives_the_mirrored_face(estimator, photo, upright):
    head = only_head(estimator, photo[:, ::-1], replace(PHOTO_CAMERA, cx=511 - PHOTO_CAMERA.cx))
    assert np.abs(head.pixels[MIRRORED_LANDMARKS] * (-1, 1) + (511, 0) - upright.pixels).mean() < 0.7
    assert degrees_between(np.diag([-1, 1, 1]) @ head.rotation * (1, -1, 1), upright.rotation) < 2


@pytest.mark.parametrize("quarters", [1, 2, 3])
@pytest.mark.parametrize("is_tracked", [False, True])
def test_a_camera_on_its_side_or_upside_down_finds_the_same_face(estimator, photo, upright, quarters, is_tracked):
    camera = PHOTO_CAMERA
    for _ in range(quarters):
        camera = replace(camera, cx=camera.cy, cy=511 - camera.cx)
    tracker, frame = Tracker(estimator), Frame(color=np.rot90(photo, quarters), color_camera=camera)
    (head,) = [tracker.update(frame) for _ in range(20)][-1] if is_tracked else estimator.estimate(frame)
    assert degrees_between(head.rotation, about_axis(2, -quarters * np.pi / 2) @ upright.rotation) < 2


@pytest.mark.parametrize(
    "camera",
    [
        Camera(400, 400, 639.5, 359.5, 1280, 720),
        Camera(600, 600, 639.5, 359.5, 1280, 720, (-0.25, 0.06, 0, 0, 0)),
        Camera(500, 500, 639.5, 359.5, 1280, 720, (-0.01, 0.04, -0.04, 0.007), "equidistant"),
    ],
)
def test_the_pose_is_as_right_in_the_corner_of_a_wide_lens_as_at_the_centre(estimator, photo, upright, camera):
    turn = about_axis(1, 0.6) @ about_axis(0, -0.3)
    pixels = PHOTO_CAMERA.project(camera.all_rays() @ turn).astype(np.float32)
    head = only_head(estimator, cv2.remap(photo, pixels, None, cv2.INTER_LINEAR), camera)
    assert degrees_between(head.rotation, turn @ upright.rotation) < 3
    assert np.linalg.norm(head.position - turn @ upright.position) < 0.03 * upright.position[2]


@pytest.mark.parametrize("distance", [0.25, 0.6, 1.5, 3, 4.5])
def test_distance_is_metric_from_a_face_that_fills_the_image_to_one_20_pixels_high(estimator, distance):
    camera = Camera(500, 500, 319.5, 239.5, 640, 480)
    head = only_head(estimator, photo_at(estimator, camera, (0, -0.03, distance)), camera)
    assert head.position[2] == pytest.approx(distance, rel=0.15 if distance < 0.3 else 0.08)


@pytest.mark.parametrize(
    "convert",
    [
        lambda photo: photo[..., 0],
        lambda photo: photo[..., :1].astype(np.uint16) * 4,
        lambda photo: photo / 255,
        lambda photo: np.dstack([photo, photo[..., 0]]),
        lambda photo: photo // 8,
    ],
)
def test_grey_infrared_float_rgba_and_dim_images_give_the_same_face(estimator, photo, upright, convert):
    head = only_head(estimator, convert(photo))
    assert degrees_between(head.rotation, upright.rotation) < 4
    assert np.abs(head.pixels - upright.pixels).mean() < 1.5


def test_a_mask_leaves_the_pose_and_lowers_the_confidence_under_it(estimator, photo, upright):
    masked = cv2.fillConvexPoly(photo.copy(), upright.pixels[[*range(2, 15), 29]].astype(np.int32), (170, 200, 230))
    head = only_head(estimator, masked)
    assert degrees_between(head.rotation, upright.rotation) < 8
    assert head.landmark_confidence[48:60].mean() < 0.3 < 0.7 < head.landmark_confidence[36:48].mean()


def test_every_face_of_a_crowd_wider_than_one_search_tile_is_found_once(estimator, photo):
    assert len(estimator.estimate(Frame(color=np.tile(photo[20:220:2, 130:320:2], (3, 25, 1))))) == 75


def test_a_crowd_of_more_faces_than_mean_shift_has_seeds_is_found_whole(estimator, photo):
    tile = cv2.resize(photo[14:214, 126:326], (64, 64), interpolation=cv2.INTER_AREA)
    assert len(estimator.estimate(Frame(color=np.tile(tile, (20, 20, 1))))) == 400


def test_without_a_calibration_it_says_so_once_and_is_less_sure_of_the_distance(photo, upright, caplog):
    estimator = Estimator(inputs="color")
    with caplog.at_level(logging.WARNING):
        head, _ = (only_head(estimator, photo, None) for _ in range(2))
    assert ["no calibration" in message for message in caplog.messages] == [True]
    spreads = [np.sqrt(one.covariance[2, 2]) / one.position[2] for one in (upright, head)]
    assert spreads[0] < 0.12 < 0.24 < spreads[1]


@pytest.mark.parametrize("shape", [(1, 1), (3, 700, 3), (480, 640, 3)])
def test_blank_and_noisy_images_of_any_size_have_no_face(estimator, shape):
    for image in (np.zeros(shape, np.uint8), np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)):
        assert estimator.estimate(Frame(color=image)) == []


@pytest.mark.parametrize(("shape", "cause"), [((3, 48, 64), "rows of grey"), ((0, 5), "limit"), ((2, 9000), "limit")])
def test_what_is_not_a_picture_is_refused(shape, cause):
    with pytest.raises(InputError, match=cause):
        Frame(color=np.zeros(shape, np.uint8))


def test_a_face_is_tracked_without_lag_while_the_camera_turns(estimator, photo, upright):
    tracker, frame = Tracker(estimator), Frame(color=photo, color_camera=PHOTO_CAMERA)
    for number in range(30):
        turn = about_axis(1, 0.1 * np.sin(number / 5)) @ about_axis(2, number / 40)
        (head,) = tracker.update(panned(frame, turn))
        assert head.id == "h1"
        assert degrees_between(turn @ head.rotation, upright.rotation) < 3
        assert np.abs(PHOTO_CAMERA.project(turn @ head.position) - PHOTO_CAMERA.project(upright.position)).max() < 2.5

"""Calibrations, frames and units that would give a wrong pose without a word."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from tf2_msgs.msg import TFMessage

from helpers import sample_truth
from hough_pose.geometry.rotations import about_axis, rigid
from ros_helpers import (
    HEADS,
    LATCHED,
    answer,
    feed,
    image_of,
    info_of,
    is_healthy,
    place,
    start_camera,
    tf_of,
    warns,
)

POSITION = sample_truth()[0][0][1]


def test_a_rectified_topic_is_read_with_p(heard, driver, frames):
    camera, (images, infos) = frames[0].depth_camera, start_camera(driver, topic="camera/depth/image_rect_raw")
    lens = {"d": [-0.3, 0.1, 0.0, 0.0, 0.0], "p": np.c_[camera.matrix, np.zeros(3)].ravel()}
    info = info_of(replace(camera, fx=580, fy=580, cx=270), distortion_model="plumb_bob", **lens)
    assert np.linalg.norm(place(answer(heard, (infos, info), (images, image_of(frames[0].depth)))) - POSITION) < 0.008


@pytest.mark.parametrize(
    ("model", "terms"),
    [
        ("equidistant", [0.01, -0.02, 0.0, 0.0, 0.005, 0.0, 0.0, 0.0]),
        ("rational_polynomial", [0.1, 0.0, 0.0, 0.0, 0.0, 0.3, 0.0, 0.0, 0.02, 0.0, 0.0, 0.0, 0.05, 0.0]),
    ],
)
def test_orbbecs_fisheye_and_fourteen_terms_are_read(heard, driver, frames, model, terms):
    camera, (images, infos) = frames[0].depth_camera, start_camera(driver)
    bent = replace(camera, distortion=terms, distortion_model=model)
    depth = cv2.remap(frames[0].depth, camera.project(bent.all_rays()), None, cv2.INTER_NEAREST)
    message = answer(heard, (infos, info_of(camera, d=terms, distortion_model=model)), (images, image_of(depth)))
    assert np.linalg.norm(place(message) - POSITION) < 0.008


def test_a_second_camera_on_the_same_topics_is_ignored_and_named(heard, driver, frames):
    (images, infos), camera = start_camera(driver, qos=30), frames[0].depth_camera

    def send(stamp):
        infos.publish(info_of(camera, "left"))
        infos.publish(info_of(replace(camera, fx=200, fy=200), "right"))
        for name in ("left", "right"):
            images.publish(image_of(frames[0].depth, stamp, frame_id=name))

    feed(heard, send, until=lambda: heard[HEADS] and warns(heard, "using 'left', ignoring ['right']"))
    assert {message.header.frame_id for message in heard[HEADS]} == {"left"}
    assert max(np.linalg.norm(place(message) - POSITION) for message in heard[HEADS]) < 0.008
    assert len({head.id for message in heard[HEADS] for head in message.heads}) == 2


@pytest.mark.parametrize(
    ("infos_frame", "focal_lengths", "warning"),
    [("camera", (525, 420), "CameraInfo alternates"), ("other", (525,), "names the frame 'other'")],
)
def test_a_calibration_that_may_be_another_cameras_is_named(heard, driver, frames, infos_frame, focal_lengths, warning):
    images, infos = start_camera(driver)

    def send(stamp):
        for focal in focal_lengths:
            infos.publish(info_of(replace(frames[0].depth_camera, fx=focal), infos_frame))
            images.publish(image_of(frames[0].depth, stamp + focal / 1e5))

    feed(heard, send, until=lambda: warns(heard, warning))


@pytest.mark.parametrize(
    ("frame_id", "turn", "warning"),
    [
        ("head_camera", about_axis(1, 0.3), "its z axis points up in 'base_link'"),
        ("robot/camera_link/rgbd", None, "its name is that of a body link"),
        ("camera_link", about_axis(0, -np.pi / 2), None),
    ],
)
def test_a_frame_that_is_plainly_not_optical_is_named(heard, driver, frames, frame_id, turn, warning):
    if turn is not None:
        static = driver.create_publisher(TFMessage, "/tf_static", LATCHED)
        static.publish(tf_of("base_link", frame_id, rigid(turn, np.zeros(3))))
    images, infos = start_camera(driver)
    infos.publish(info_of(frames[0].depth_camera))
    feed(
        heard,
        lambda stamp: images.publish(image_of(frames[0].depth, stamp, frame_id=frame_id)),
        until=lambda: warns(heard, warning) if warning else is_healthy(heard),
    )

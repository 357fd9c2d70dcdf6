"""What drivers really send, through the real node."""

import time
from dataclasses import replace

import cv2
import numpy as np
import pytest
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, RegionOfInterest

from helpers import PHOTO_CAMERA, sample_truth
from hough_pose import Frame
from hough_pose_ros.presets import layouts, likeliest
from ros_helpers import (
    answer,
    compressed,
    eventually,
    every_color_encoding,
    image_of,
    info_of,
    place,
    rvl,
    start_camera,
    warns,
)

PARAMETERS = ["use_sim_time:=true"]


def assert_sample(message, within=0.008):
    assert np.linalg.norm(place(message) - sample_truth()[0][0][1]) < within


def test_depth_in_any_encoding_and_under_any_calibration(heard, driver, frames):
    (images, infos), depth, camera = start_camera(driver), frames[0].depth, frames[0].depth_camera
    metres = np.where(depth > 0, depth / 1000, np.resize([np.nan, np.inf], depth.shape)).astype(">f4")
    bent = replace(camera, distortion=(-0.3, 0.1, 0, 0, 0))
    region = RegionOfInterest(x_offset=40, y_offset=20, width=400, height=300)
    cases = [
        (info_of(camera), depth, "mono16"),
        (None, metres, "32FC1"),
        (None, depth.repeat(2, 0).repeat(2, 1), "16UC1"),
        (info_of(camera.resized(960, 720), binning_x=2, binning_y=2), depth, "16UC1"),
        (info_of(camera, roi=region), depth[20:320, 40:440], "16UC1"),
        (
            info_of(bent, d=bent.distortion, distortion_model="plumb_bob"),
            cv2.remap(depth, camera.project(bent.all_rays()), None, cv2.INTER_NEAREST),
            "16UC1",
        ),
    ]
    for number, (info, pixels, encoding) in enumerate(cases):
        if info:
            infos.publish(info)
            time.sleep(0.1)
        assert_sample(answer(heard, (images, image_of(pixels, 100 - 10 * number, encoding, padding=6))))  # time loops


def test_a_webcam_in_any_encoding_and_with_an_all_zero_calibration(heard, driver, photo, estimator):
    (expected,) = estimator.estimate(Frame(color=photo))
    images, infos = start_camera(driver, topic="image_raw")
    infos.publish(CameraInfo())
    for number, (name, message) in enumerate(every_color_encoding(photo).items()):
        (head,) = answer(heard, (images, message(10.0 * number))).heads
        assert np.abs(head.box - expected.box).max() < 5, name
    infos.publish(info_of(PHOTO_CAMERA))
    time.sleep(0.1)
    assert answer(heard, (images, message(500.0))).heads[0].pose.pose.position.z > 1.5 * head.pose.pose.position.z


def test_compressed_topics_are_taken_when_there_are_no_raw_ones(heard, driver, frames, photo):
    depth, terms = frames[0].depth, (10100.0, -1009.0)
    images, infos = start_camera(driver, 10, "depth/image/compressedDepth", CompressedImage, "depth/camera_info")
    infos.publish(info_of(frames[0].depth_camera))
    assert_sample(answer(heard, (images, compressed(depth, "16UC1; compressedDepth png"))))
    inverse_depth = np.where(depth > 0, terms[0] * 1000 / depth.clip(1) + terms[1], 0).astype(np.uint16)
    assert_sample(answer(heard, (images, compressed(inverse_depth, "32FC1; compressedDepth", 10, terms))))
    assert_sample(answer(heard, (images, rvl(depth, stamp=12))))
    assert_sample(answer(heard, (images, rvl(inverse_depth, "32FC1", terms, 14))))
    colors, _ = start_camera(driver, 10, "color/image/compressed", CompressedImage, "color/camera_info")
    assert (
        len(answer(heard, (colors, compressed(photo[:360, :480, ::-1], "rgb8; jpeg compressed bgr8", 20))).heads) == 1
    )


def test_auto_takes_a_driver_that_starts_later_and_then_its_successors(heard, driver, frames, photo):
    for number, topic in enumerate(("camera/camera/depth/image_rect_raw", "zed/zed_node/depth/depth_registered"), 1):
        images, infos = start_camera(driver, topic=topic)
        assert_sample(
            answer(heard, (infos, info_of(frames[0].depth_camera)), (images, image_of(frames[0].depth, number)))
        )
        driver.destroy_publisher(images)
        driver.destroy_publisher(infos)
    images, _ = start_camera(driver, topic="camera1/image_raw")
    assert answer(heard, (images, image_of(photo, 9, "rgb8", frame_id="webcam"))).header.frame_id == "webcam"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("camera/color/image_raw", "camera/depth/image_rect_raw"),
        ("camera/color/image_raw", "camera/depth/image_raw"),
        ("camera/camera/depth/image_rect_raw", "camera/camera/color/image_rect_raw"),
        ("zed/zed_node/depth/depth_registered", "zed/zed_node/rgb/image_rect_color"),
    ],
    ids=["older RealSense", "Orbbec", "D405", "ZED 5.0"],
)
def test_auto_takes_the_whole_of_a_camera_whose_streams_start_in_turn(heard, driver, first, second):
    earlier, later = (start_camera(driver, topic=topic) for topic in (first, second))
    assert [publisher.get_subscription_count() for publisher in (*earlier, *later)] == [1] * 4


def test_auto_does_not_guess_between_two_cameras(heard, driver):
    publishers = [driver.create_publisher(Image, topic, 1) for topic in ("oak/rgb/image_raw", "image_raw")]
    eventually(lambda: warns(heard, "several cameras (oak, webcam)"))
    assert not any(publisher.get_subscription_count() for publisher in publishers)


@pytest.mark.parametrize("layout", layouts(), ids=lambda layout: layout.preset)
def test_each_layout_is_told_from_the_others(layout):
    assert likeliest(layouts(), set(layout.topics.values()).__contains__) == [layout]

"""What drivers really send, through the real node."""

import time
from dataclasses import replace

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from hough_pose_ros.msg import HeadArray
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, RegionOfInterest
from tf2_msgs.msg import TFMessage

from helpers import PHOTO_CAMERA, sample_truth
from hough_pose import Frame
from hough_pose_ros.harness import running_node
from hough_pose_ros.presets import likeliest, presets
from ros_helpers import (
    DIAGNOSTICS,
    HEADS,
    LATCHED,
    answer,
    compressed,
    eventually,
    every_color_encoding,
    image_of,
    info_of,
    start_camera,
    statuses,
    tf_of,
    wait_for_subscribers,
    xyz,
)


@pytest.fixture
def heard(session):
    with running_node({HEADS: HeadArray, DIAGNOSTICS: DiagnosticArray}, "-p", "use_sim_time:=true") as messages:
        yield messages


def nearest(message):
    return min(message.heads, key=lambda head: head.pose.pose.position.z)


def assert_sample(message, within=0.008):
    assert np.linalg.norm(xyz(nearest(message).pose.pose.position) - sample_truth()[0][0][1]) < within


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
    colors, _ = start_camera(driver, 10, "color/image/compressed", CompressedImage, "color/camera_info")
    assert (
        len(answer(heard, (colors, compressed(photo[:360, :480, ::-1], "rgb8; jpeg compressed bgr8", 20))).heads) == 1
    )


def test_rgbd_waits_for_tf_and_keeps_its_frame_pixels_and_ids_when_either_stream_stops(heard, driver, rgbd):
    (depths, depth_infos), (colors, color_infos) = start_camera(driver), start_camera(driver, topic="color/image")
    depth_infos.publish(info_of(rgbd.depth_camera))
    color_infos.publish(info_of(rgbd.color_camera))

    def send(stamp, *names):
        messages = {
            "color": (colors, image_of(rgbd.color, stamp + 0.01, "rgb8", frame_id="rgb")),
            "depth": (depths, image_of(rgbd.depth, stamp)),
        }
        return answer(heard, *(messages[name] for name in names))

    without_tf = nearest(send(1.0, "color", "depth"))
    eventually(lambda: any("no TF links 'camera' and 'rgb'" in status.message for status in statuses(heard)))
    static = driver.create_publisher(TFMessage, "/tf_static", LATCHED)
    static.publish(tf_of("rgb", "camera", rgbd.color_from_depth))
    wait_for_subscribers(static)
    both = nearest(send(1.1, "color", "depth"))
    assert np.abs(both.box - without_tf.box).max() > 50
    for stamp, names in ((1.3, ["depth"]), (1.5, ["color"]), (1.6, ["color"]), (1.7, ["depth"])):
        message = send(stamp, *names)
        assert (message.header.frame_id, nearest(message).id) == ("camera", both.id)
        assert np.abs(nearest(message).box - both.box).max() < 35
        assert_sample(message, within=0.04)
    assert len(heard[HEADS]) == 6


def test_auto_takes_a_driver_that_starts_later_and_then_its_successors(heard, driver, frames, photo):
    for number, name in enumerate(("realsense", "zed"), 1):
        images, infos = start_camera(driver, topic=presets()[name]["depth"])
        assert_sample(
            answer(heard, (infos, info_of(frames[0].depth_camera)), (images, image_of(frames[0].depth, number)))
        )
        driver.destroy_publisher(images)
        driver.destroy_publisher(infos)
    images, _ = start_camera(driver, topic=presets()["webcam"]["color"])
    assert answer(heard, (images, image_of(photo, 9, "rgb8", frame_id="webcam"))).header.frame_id == "webcam"


def test_auto_does_not_guess_between_two_cameras(heard, driver):
    publishers = [driver.create_publisher(Image, presets()[name]["color"], 1) for name in ("oak", "webcam")]
    eventually(lambda: any("several cameras (oak, webcam)" in status.message for status in statuses(heard)))
    assert not any(publisher.get_subscription_count() for publisher in publishers)


@pytest.mark.parametrize("name", list(presets()))
def test_each_preset_is_told_from_the_others(name):
    assert likeliest(["depth", "color"], set(presets()[name].values()).__contains__) == [name]


def test_a_named_preset_with_depth_inputs_leaves_its_colour_alone(driver, frames):
    with running_node({HEADS: HeadArray}, "-p", "camera:=orbbec", "-p", "inputs:=depth") as heard:
        colors = driver.create_publisher(Image, "camera/color/image_raw", 1)
        images, infos = start_camera(driver, topic="camera/depth/image_raw")
        assert_sample(answer(heard, (infos, info_of(frames[0].depth_camera)), (images, image_of(frames[0].depth))))
        assert not colors.get_subscription_count()

"""The real node in another process, fed as drivers would feed it."""

import subprocess
import sys

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from hough_pose_ros.msg import HeadArray
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image

from hough_pose_ros.harness import running_node
from ros_helpers import (
    DIAGNOSTICS,
    HEADS,
    POSE,
    call,
    eventually,
    head_counts,
    image_of,
    info_of,
    start_camera,
    statuses,
    wait_for_subscribers,
)


@pytest.fixture
def heard(session):
    with running_node({POSE: PoseStamped, HEADS: HeadArray, DIAGNOSTICS: DiagnosticArray}) as messages:
        yield messages


def test_a_best_effort_camera_is_heard_and_so_is_a_reliable_one_after_it(heard, driver, frames):
    for count, qos in enumerate((qos_profile_sensor_data, 10), 1):
        images, infos = start_camera(driver, qos)
        infos.publish(info_of(frames[0].depth_camera))
        images.publish(image_of(frames[0].depth, count))
        eventually(lambda count=count: head_counts(heard) == [2] * count)
        driver.destroy_publisher(images)
        driver.destroy_publisher(infos)


def test_a_calibration_latched_before_the_node_started_is_used(driver, frames):
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    driver.create_publisher(CameraInfo, "depth/camera_info", latched).publish(info_of(frames[0].depth_camera))
    images = driver.create_publisher(Image, "depth/image", 10)
    with running_node({HEADS: HeadArray}) as heard:
        wait_for_subscribers(images)
        images.publish(image_of(frames[0].depth))
        eventually(lambda: head_counts(heard) == [2])


def test_the_node_says_what_it_waits_for_and_then_answers_the_frame_it_held(heard, driver, frames):
    driver.create_publisher(Image, "kinect/range", 10)
    expected = (
        "waiting for depth images on /depth/image or color images on /color/image; image topics seen: /kinect/range"
    )
    eventually(lambda: expected in [status.message for status in statuses(heard)])
    images, infos = start_camera(driver)
    images.publish(image_of(frames[0].depth))
    eventually(lambda: statuses(heard)[-1].message == "waiting for CameraInfo on /depth/camera_info")
    infos.publish(info_of(frames[0].depth_camera))
    eventually(lambda: head_counts(heard) == [2])


def test_malformed_messages_are_counted_and_an_empty_frame_repeats_no_pose(heard, driver, frames):
    images, infos = start_camera(driver)
    infos.publish(CameraInfo())
    infos.publish(info_of(frames[0].depth_camera))
    images.publish(image_of(frames[0].depth, 1.0, "bgr8"))
    images.publish(Image(encoding="16UC1", width=480, height=360, step=960))
    images.publish(image_of((frames[0].depth / 1000).astype(np.float32), 1.1, "32FC1"))
    images.publish(image_of(np.zeros_like(frames[0].depth), 1.2))
    eventually(lambda: head_counts(heard) == [2, 0])
    eventually(
        lambda: any(
            (one.key, one.value) == ("dropped_messages", "3") for status in statuses(heard) for one in status.values
        )
    )
    assert len(heard[POSE]) == 1


def test_the_score_threshold_changes_live_and_only_within_its_range(heard, driver, frames):
    images, infos = start_camera(driver)
    values = [Parameter("min_score", value=value).to_parameter_msg() for value in (1.0, 7.0, float("nan"))]
    results = call(driver, SetParameters, "/head_pose/set_parameters", parameters=values).results
    assert [result.successful for result in results] == [True, False, False]
    infos.publish(info_of(frames[0].depth_camera))
    images.publish(image_of(frames[0].depth))
    eventually(lambda: head_counts(heard) == [0])


@pytest.mark.parametrize(
    ("parameter", "cause"),
    [
        ("model:=nowhere", "nowhere/manifest.json"),
        ("device:=cuda:99", "device 'cuda:99'"),
        ("camera:=kinect", "one of auto, none, realsense"),
        ("threads:=0", "parameter 'threads'"),
    ],
)
def test_a_bad_parameter_stops_the_node_with_its_cause(parameter, cause):
    command = [sys.executable, "-m", "hough_pose_ros", "node", "--ros-args", "-p", parameter]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert cause in result.stderr
    assert "Traceback" not in result.stderr

"""The real node in another process, fed as drivers would feed it."""

import numpy as np
from geometry_msgs.msg import PoseStamped
from lifecycle_msgs.msg import Transition
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image

from ros_helpers import (
    HEADS,
    POSE,
    answer,
    call,
    change_state,
    eventually,
    feed,
    head_counts,
    image_of,
    info_of,
    restart,
    start_camera,
    statuses,
    warns,
)

TOPICS = {POSE: PoseStamped}


def test_a_best_effort_camera_is_heard_and_so_is_a_reliable_one_after_it(heard, driver, frames):
    for name, qos in {"best_effort": qos_profile_sensor_data, "reliable": 10}.items():
        images, infos = start_camera(driver, qos)

        def send(stamp, images=images, infos=infos, name=name):
            infos.publish(info_of(frames[0].depth_camera))
            images.publish(image_of(frames[0].depth, stamp, frame_id=name))

        feed(
            heard, send, until=lambda name=name: any(one.header.frame_id == name and one.heads for one in heard[HEADS])
        )
        driver.destroy_publisher(images)
        driver.destroy_publisher(infos)


def test_a_calibration_latched_before_the_node_subscribed_is_used(shared_node, driver, frames):
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    driver.create_publisher(CameraInfo, "depth/camera_info", latched).publish(info_of(frames[0].depth_camera))
    images, heard = driver.create_publisher(Image, "depth/image", 10), restart(driver, shared_node)
    feed(heard, lambda stamp: images.publish(image_of(frames[0].depth, stamp)), until=lambda: 2 in head_counts(heard))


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


def test_a_camera_that_stops_is_named(heard, driver, frames):
    images, infos = start_camera(driver)
    answer(heard, (infos, info_of(frames[0].depth_camera)), (images, image_of(frames[0].depth)))
    eventually(lambda: warns(heard, "waiting for depth images on /depth/image"))


def test_the_score_threshold_changes_live_to_any_number_in_its_range(heard, driver, frames):
    def set_scores(*values):
        parameters = [Parameter("min_score", value=value).to_parameter_msg() for value in values]
        results = call(driver, SetParameters, "/head_pose/set_parameters", parameters=parameters).results
        return [result.successful for result in results]

    images, infos = start_camera(driver)
    assert set_scores(1, 7.0, 7, float("nan"), True, "0.5", None) == [True] + [False] * 6
    assert not answer(heard, (infos, info_of(frames[0].depth_camera)), (images, image_of(frames[0].depth))).heads
    assert set_scores(0.5) == [True]
    assert answer(heard, (images, image_of(frames[0].depth, 5))).heads


def test_a_wrong_transition_is_refused_and_the_node_goes_on(heard, driver, frames):
    assert not any(
        change_state(driver, one) for one in (Transition.TRANSITION_ACTIVATE, Transition.TRANSITION_CLEANUP, 99)
    )
    images, infos = start_camera(driver)
    assert answer(heard, (infos, info_of(frames[0].depth_camera)), (images, image_of(frames[0].depth))).heads

"""The real node on a robot: TF frames, ROS4HRI, namespaces, the lifecycle and overload."""

import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from hough_pose_ros.msg import AttentionArray, HeadArray
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import GetState
from sensor_msgs.msg import Image, PointCloud2
from tf2_msgs.msg import TFMessage

from helpers import PHOTO_CAMERA, sample_truth
from hough_pose.geometry.rotations import about_axis, rigid
from hough_pose.sources.messages import seconds
from hough_pose.sources.panning import panned
from hough_pose_ros.harness import node_process, recording, running_node
from ros_helpers import (
    ATTENTION,
    DIAGNOSTICS,
    HEADS,
    LATCHED,
    answer,
    call,
    change_state,
    eventually,
    figure,
    head_counts,
    image_of,
    info_of,
    nearest,
    place,
    start_camera,
    tf_of,
    wait_for_subscribers,
    warns,
    xyz,
)


def test_a_still_person_keeps_id_and_place_while_the_camera_pans_at_90_degrees_a_second(driver, frames):
    mount, (rotation, position) = rigid(about_axis(0, -np.pi / 2), (0, 0.1, 1.2)), sample_truth()[0][0]
    expected, looked_at = (mount[:3] @ np.r_[point, 1] for point in (position, position + rotation[:, 0]))
    settings = ["-p", "fixed_frame:=odom", "-p", "target_frame:=odom", "-p", "attention_targets:=[door, screen]"]
    settings += ["-p", "attention_dwell:=0"]
    with running_node({HEADS: HeadArray, ATTENTION: AttentionArray}, *settings) as heard:
        static, moving = (driver.create_publisher(TFMessage, topic, LATCHED) for topic in ("/tf_static", "/tf"))
        static.publish(tf_of("odom", "mount", mount))
        static.publish(tf_of("odom", "screen", rigid(np.eye(3), looked_at)))
        static.publish(tf_of("odom", "door", rigid(np.eye(3), (5, 5, 1))))
        images, infos = start_camera(driver)
        wait_for_subscribers(static, moving)
        infos.publish(info_of(frames[0].depth_camera))

        def turn(stamp):
            return about_axis(1, np.radians(abs(90 * (stamp - 1) % 40 - 20) - 20))

        for number in range(24):
            stamp = 1 + number / 30
            for at in (stamp - 0.012, stamp + 0.008):  # TF runs on a clock of its own
                moving.publish(tf_of("mount", "camera", rigid(turn(at), np.zeros(3)), at))
            answer(heard, (images, image_of(panned(frames[0], turn(stamp)).depth, stamp)))
        eventually(lambda: len(heard[ATTENTION]) == 24)
    names = set()
    for message, attention in zip(heard[HEADS], heard[ATTENTION], strict=True):
        head = min(message.heads, key=lambda head: np.linalg.norm(xyz(head.pose.pose.position) - expected))
        names.add(head.id)
        assert message.header.frame_id == "odom"
        assert np.linalg.norm(xyz(head.pose.pose.position) - expected) < 0.02
        assert {one.id: one.target for one in attention.heads}[head.id] == "screen"
    assert len(names) == 1


def test_two_nodes_in_two_namespaces_share_no_id_or_frame(driver, frames):
    with (
        running_node({f"/left{HEADS}": HeadArray, "/tf": TFMessage}, "-r", "__ns:=/left") as heard,
        running_node({f"/right{HEADS}": HeadArray}, "-r", "__ns:=/right"),
    ):
        for side in ("left", "right"):
            images, infos = start_camera(driver, topic=f"{side}/depth/image")
            answer(heard, (infos, info_of(frames[0].depth_camera)), (images, image_of(frames[0].depth)), topic="/tf")
    children = {one.child_frame_id for message in heard["/tf"] for one in message.transforms}
    assert children == {f"{kind}_h{n}_{side}" for kind in ("face", "gaze") for n in "12" for side in ("left", "right")}


def test_a_lifecycle_manager_can_start_stop_and_restart_it_and_no_id_returns(driver, frames):
    def change(transition):
        assert change_state(driver, transition)
        return call(driver, GetState, "/head_pose/get_state").current_state.label

    heard = {HEADS: []}
    with (
        running_node({DIAGNOSTICS: DiagnosticArray}, "-p", "autostart:=false"),
        recording({HEADS: (HeadArray, heard[HEADS].append)}),
    ):
        for _ in range(2):
            assert [change(Transition.TRANSITION_CONFIGURE), change(Transition.TRANSITION_ACTIVATE)] == [
                "inactive",
                "active",
            ]
            images, infos = start_camera(driver)
            assert (
                len(answer(heard, (infos, info_of(frames[0].depth_camera)), (images, image_of(frames[0].depth))).heads)
                == 2
            )
            assert change(Transition.TRANSITION_DEACTIVATE) == "inactive"
            eventually(lambda images=images: not images.get_subscription_count())
            assert change(Transition.TRANSITION_CLEANUP) == "unconfigured"
        assert change(Transition.TRANSITION_UNCONFIGURED_SHUTDOWN) == "finalized"
    assert len({head.id for message in heard[HEADS] for head in message.heads}) == 4


def test_frames_that_pile_up_while_the_node_stalls_all_reach_it(driver, frames):
    """Only on a machine that is too busy to catch up does it skip some, and then it counts them."""
    heard = {HEADS: [], DIAGNOSTICS: []}
    topics = {HEADS: (HeadArray, heard[HEADS].append), DIAGNOSTICS: (DiagnosticArray, heard[DIAGNOSTICS].append)}
    with (
        recording(topics) as listener,
        node_process(listener, [HEADS], []) as node,
    ):
        images, infos = start_camera(driver, qos=30)
        answer(heard, (infos, info_of(frames[0].depth_camera)), (images, image_of(frames[0].depth)))
        node.send_signal(signal.SIGSTOP)
        for number in range(1, 13):
            images.publish(image_of(frames[0].depth, 1 + number / 30))
        node.send_signal(signal.SIGCONT)
        eventually(lambda: len(heard[HEADS]) + int(figure(heard, "skipped_frames") or 0) == 13)


def test_under_overload_it_skips_to_the_newest_frame_and_then_recovers(driver, photo):
    crowd = np.tile(photo[20:220:2, 130:320:2], (5, 8, 1))
    with running_node({HEADS: HeadArray, DIAGNOSTICS: DiagnosticArray}) as heard:
        images, infos = start_camera(driver, topic="color/image")
        infos.publish(info_of(PHOTO_CAMERA.resized(760, 500)))
        message = image_of(crowd, 0, "rgb8")
        for number in range(1, 301):
            message.header.stamp.nanosec = number * 10**6
            images.publish(message)
            time.sleep(0.003)
        eventually(lambda: heard[HEADS] and heard[HEADS][-1].header.stamp.nanosec == 300 * 10**6)
        eventually(lambda: int(figure(heard, "skipped_frames") or 0) > 0)
        stamps = [seconds(one.header.stamp) for one in heard[HEADS]]
        assert stamps == sorted(stamps) and len(stamps) < 300
        for number in range(5):
            answer(heard, (images, image_of(crowd * 0, 1 + number / 30, "rgb8")))
        assert head_counts(heard)[-5:] == [0] * 5


def test_rviz_gets_a_cloud_and_an_upright_frame(driver, frames):
    cloud, static = "/head_pose/cloud", "/tf_static"
    with running_node({cloud: PointCloud2, static: TFMessage}, "-p", "view_frame:=view") as heard:
        images, infos = start_camera(driver)
        message = answer(
            heard, (infos, info_of(frames[0].depth_camera)), (images, image_of(frames[0].depth)), topic=cloud
        )
        eventually(lambda: heard[static])
    points = np.frombuffer(message.data, "<f4").reshape(message.width, 3)
    assert np.linalg.norm(points - sample_truth()[0][0][1], axis=1).min() < 0.008
    assert [(one.header.frame_id, one.child_frame_id) for one in heard[static][0].transforms] == [("camera", "view")]


def test_a_named_preset_reads_its_older_layout_with_the_given_info_topic_scale_and_rectification(driver, frames):
    settings = ["camera:=realsense", "inputs:=depth", "depth_scale:=0.0002", "rectified:=none", "attention_angle:=30"]
    arguments = [*(word for one in settings for word in ("-p", one)), "-r", "depth/camera_info:=calibration"]
    with running_node({HEADS: HeadArray}, *arguments) as heard:
        colors = driver.create_publisher(Image, "camera/color/image_raw", 1)
        images, infos = start_camera(driver, topic="camera/depth/image_rect_raw", info_topic="calibration")
        info = info_of(frames[0].depth_camera, p=np.c_[np.diag([300.0, 300, 1]), np.zeros(3)].ravel())
        message = answer(heard, (infos, info), (images, image_of(frames[0].depth * 5)))
        assert np.linalg.norm(place(message) - sample_truth()[0][0][1]) < 0.008
        assert not colors.get_subscription_count()


def test_without_the_fixed_frame_tracking_goes_on_in_the_cameras_with_the_same_ids(driver, frames):
    with running_node({HEADS: HeadArray, DIAGNOSTICS: DiagnosticArray}, "-p", "fixed_frame:=odom") as heard:
        moving, (images, infos) = driver.create_publisher(TFMessage, "/tf", 100), start_camera(driver)
        infos.publish(info_of(frames[0].depth_camera))
        for number, metres in enumerate([None, None, 3, 3, None, None, None, 8, 8]):
            if metres:
                moving.publish(tf_of("odom", "camera", rigid(np.eye(3), (metres, 0, 0)), 1 + number / 10))
            answer(heard, (images, image_of(frames[0].depth, 1 + number / 10)))
        eventually(lambda: warns(heard, "tracking in the camera's frame: TF from 'odom' to 'camera' is 0.3 s older"))
    assert {(one.header.frame_id, nearest(one).id) for one in heard[HEADS]} == {("camera", nearest(heard[HEADS][0]).id)}
    assert max(np.linalg.norm(place(one) - sample_truth()[0][0][1]) for one in heard[HEADS]) < 0.008


@pytest.mark.parametrize(
    ("parameter", "cause"),
    [
        ("model:=nowhere", "nowhere/manifest.json"),
        (f"model:={'x' * 300}", "name too long"),
        ("device:=cuda:99", "device 'cuda:99'"),
        ("camera:=kinect", "one of auto, none, realsense"),
        ("threads:=0", "parameter 'threads'"),
        ("depth_scale:=1000", "from 1e-06 to 0.1"),
    ],
    ids=lambda text: text[:20],
)
def test_a_failure_at_the_start_stops_the_node_with_its_cause(parameter, cause):
    command = [sys.executable, "-m", "hough_pose_ros", "node", "--ros-args", "-p", parameter]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 1
    assert cause in result.stderr
    assert "Traceback" not in result.stderr

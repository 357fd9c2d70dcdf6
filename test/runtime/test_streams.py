"""Pairing and TF, on the message types that bags hold."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from hough_pose import Camera, Frame
from hough_pose.geometry.rotations import about_axis, from_euler, from_quaternion, inverse, quaternion, rigid
from hough_pose.outputs.bag import serialized_messages
from hough_pose.sources.bag import CAMERA_INFO, IMAGE, message_types
from hough_pose.sources.recording import Record
from hough_pose.sources.streams import Streams
from hough_pose.sources.transforms import Transforms

CAMERA = Camera(5, 5, 3.5, 3.5, 8, 8)
KINDS = {"image": IMAGE, "camera_info": CAMERA_INFO, "tf_static": "tf2_msgs/msg/TFMessage"}


def message(topic, stamp=0.0, shade=0, transform=None):
    frame = Frame(np.ones((8, 8), np.uint16), CAMERA, np.full((8, 8), shade, np.uint8), CAMERA, transform)
    data = dict(serialized_messages(Record("", frame)))[topic]
    made = message_types().deserialize_cdr(data, KINDS[topic.rpartition("/")[2]])
    header = made.transforms[0].header if topic == "/tf_static" else made.header
    header.stamp.sec, header.stamp.nanosec = divmod(round(stamp * 1e9), 10**9)
    return made


def run(events):
    """Events are arrival time, stream and stamp. Gives each frame's stamp, whether it has depth, and its colour's."""
    streams, captures = Streams(lambda *fault: pytest.fail(str(fault))), []
    for name in ("depth", "color"):
        getattr(streams, name).is_expected = True
        streams.add_info(name, message(f"/{name}/camera_info"))
    for now, name, stamp in [*sorted(events), (99, None, 0)]:
        while streams.deadline <= now:
            at = streams.deadline
            captures += iter(lambda at=at: streams.take(at), None)
        if name:
            streams.add_image(name, message(f"/{name}/image", stamp, round(stamp * 100)), now)
            captures += iter(lambda now=now: streams.take(now), None)
    frames = [capture.frame for capture in captures]
    return [
        (round(one.stamp * 100), one.depth is not None, one.color is not None and int(one.color[0, 0]))
        for one in frames
    ]


@pytest.mark.parametrize("delay", [-0.03, -0.001, 0.001, 0.03])
def test_each_depth_image_gets_the_nearest_colour_whichever_arrives_first(delay):
    stamps = np.arange(4, 80, 4) / 100
    events = [(at, "depth", at) for at in stamps] + [(at + delay, "color", at + 0.01) for at in stamps]
    assert run(events) == [(at, True, at + 1) for at in range(4, 80, 4)]


def test_faster_colour_makes_no_frames_of_its_own():
    events = [(at / 100, "depth", at / 100) for at in range(9, 99, 9)] + [
        (at / 100, "color", at / 100) for at in range(9, 91, 3)
    ]
    assert run(events) == [(at, True, at) for at in range(9, 99, 9)]


def test_colour_answers_every_frame_while_depth_is_silent_and_hands_back():
    stamps = range(4, 120, 4)
    events = [(at / 100, "depth", at / 100) for at in stamps if not 30 < at < 90]
    events += [(at / 100 + 0.001, "color", at / 100) for at in stamps]
    assert run(events) == [(at, not 30 < at < 90, at) for at in stamps]


def test_a_moment_that_colour_answered_is_not_answered_again_when_depth_begins():
    events = [(at / 100, "color", at / 100) for at in range(4, 80, 4)]
    events += [(at / 100 + 0.001, "depth", at / 100) for at in range(48, 80, 4)]
    assert run(events) == [(at, at > 48, at) for at in range(4, 80, 4)]


def test_stale_colour_is_not_paired():
    events = [(at / 100, "depth", at / 100) for at in range(4, 60, 4)] + [(0.04, "color", 0.04)]
    assert [color for *_, color in run(events)] == [4, 4] + [False] * 12


def link(parent, child, pose, stamp=0.0):
    (made,) = message("/tf_static", stamp, transform=inverse(pose)).transforms
    made.header.frame_id, made.child_frame_id = parent, child
    return made


def test_transforms_chain_through_a_common_ancestor_and_interpolate_but_never_extrapolate():
    rng, transforms = np.random.default_rng(0), Transforms()
    camera, lamp = (rigid(Rotation.random(random_state=seed).as_matrix(), rng.normal(size=3)) for seed in (1, 2))
    transforms.add([link("base", "/camera", camera), link("odom", "lamp", lamp)], is_static=True)
    transforms.add([link("odom", "base", rigid(about_axis(2, at), (at, 0, 0)), at) for at in (1.0, 1.1)], False)
    for stamp, at in {1.025: 1.025, 1.15: 1.1, 0.95: 1.0, 0: 1.1}.items():
        expected = np.linalg.inv(lamp) @ rigid(about_axis(2, at), (at, 0, 0)) @ camera
        np.testing.assert_allclose(transforms.lookup("lamp", "camera", stamp), expected, atol=1e-6)
    assert [transforms.is_due("lamp", "camera", stamp) for stamp in (1.05, 1.15, 9)] == [False, True, False]
    assert transforms.lookup("lamp", "elsewhere", 1) is None


@pytest.mark.parametrize(
    ("stamp", "cause"), [(4.3, "0.3 s older"), (3.5, "gap"), (1.05, "3.0 s ahead"), (3.05, ""), (2.95, "")]
)
def test_a_moving_transform_far_from_the_stamp_is_refused_with_the_cause(stamp, cause):
    transforms = Transforms()
    transforms.add([link("odom", "base", np.eye(4), at) for at in (1.0, 1.1, 3.0, 2.9, 4.0)], is_static=False)
    assert cause in transforms.fault("odom", "base", stamp)
    assert (transforms.lookup("odom", "base", stamp) is None) == bool(cause)


def test_a_loop_of_frames_and_a_broken_rotation_link_nothing():
    transforms, broken = Transforms(), link("a", "c", np.eye(4))
    broken.transform.rotation.w = float("nan")
    transforms.add([link("a", "b", np.eye(4)), link("b", "a", np.eye(4)), broken], is_static=True)
    assert transforms.lookup("a", "c", 0) is None


def test_rotations_agree_with_scipy_up_to_half_turns():
    half_turns = Rotation.from_rotvec(np.outer([np.pi, np.pi - 1e-4, 0], (0.6, 0, 0.8)))
    for rotation in [*Rotation.random(200, random_state=0), *half_turns]:
        matrix = rotation.as_matrix()
        np.testing.assert_allclose(Rotation.from_quat(quaternion(matrix)).as_matrix(), matrix, atol=1e-7)
        np.testing.assert_allclose(from_quaternion(*rotation.as_quat()), matrix, atol=1e-9)
        np.testing.assert_allclose(from_euler(rotation.as_euler("xyz")), matrix, atol=1e-7)

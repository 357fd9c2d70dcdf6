"""Feeds the real node at 30 Hz on loopback, and measures its delay, load and memory."""

from __future__ import annotations

import argparse
import itertools
import multiprocessing
import os
import socket
import time
from collections.abc import Sequence
from multiprocessing.synchronize import Event
from pathlib import Path

import numpy as np
from geometry_msgs.msg import PoseStamped, TransformStamped
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import serialize_message
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from hough_pose import Frame, InputError
from hough_pose.commands.bench import moving_frames
from hough_pose.outputs.bag import serialized_messages
from hough_pose.settings import INPUTS
from hough_pose.sources.messages import seconds
from hough_pose.sources.recording import Record
from hough_pose_ros.harness import node_process, recording
from hough_pose_ros.loopback import loopback_environment
from hough_pose_ros.msg import HeadArray
from hough_pose_ros.play import wait_until
from hough_pose_ros.session import ros_session
from hough_pose_ros.tf_listener import LATCHED

_RATE, _TF_RATE, _MOST_FRAMES, _MALFORMED = 30, 1000, 120, 1000
_KINDS = {"image": Image, "camera_info": CameraInfo, "tf_static": TFMessage}
_POSE, _HEADS = "/head_pose/pose", "/head_pose/heads"


def _camera(frames: Sequence[Frame], count: int, is_best_effort: bool, is_done: Event) -> None:
    """Publishes `count` frames, each stamped as it is sent, and then waits to be killed."""
    with ros_session():
        node = Node("hough_pose_soak_camera")
        moments = [dict(serialized_messages(Record("", frame))) for frame in frames]
        usual = qos_profile_sensor_data if is_best_effort else 10
        publishers = {
            topic: node.create_publisher(_KINDS[topic.rpartition("/")[2]], topic, LATCHED if "tf" in topic else usual)
            for topic in moments[0]
        }
        wait_until(lambda: all(one.get_subscription_count() for one in publishers.values()), 20)
        time.sleep(1)
        start = time.monotonic()
        for number, messages in zip(range(count), itertools.cycle(moments + moments[::-1]), strict=False):
            time.sleep(max(start + number / _RATE - time.monotonic(), 0))
            stamp = _stamp()
            for topic, data in messages.items():
                if "tf" not in topic:
                    publishers[topic].publish(b"".join((data[:4], stamp, data[12:])))  # a header begins with its stamp
                elif not number:
                    publishers[topic].publish(bytes(data))
        is_done.set()
        time.sleep(60)


def _busy_tf() -> None:
    with ros_session():
        publisher = Node("hough_pose_soak_tf").create_publisher(TFMessage, "/tf", 100)
        link = TransformStamped(header=Header(frame_id="base"), child_frame_id="wheel")
        data, start = serialize_message(TFMessage(transforms=[link])), time.monotonic()
        for number in itertools.count():
            time.sleep(max(start + number / _TF_RATE - time.monotonic(), 0))
            publisher.publish(b"".join((data[:8], _stamp(), data[16:])))


def _stamp() -> bytes:
    return np.array(divmod(time.time_ns(), 10**9), "<u4").tobytes()


def _load(process_id: int) -> tuple[float, float]:
    """Seconds of processor time, and resident megabytes."""
    fields = Path(f"/proc/{process_id}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), int(fields[21]) * os.sysconf(
        "SC_PAGESIZE"
    ) / 1e6


def _send_malformed(node: Node) -> None:
    publishers = [node.create_publisher(Image, topic, _MALFORMED) for topic in ("depth/image", "color/image")]
    wait_until(lambda: all(one.get_subscription_count() for one in publishers), 3)
    rng, header = np.random.default_rng(0), Header(stamp=Time(seconds=1).to_msg())
    for number in range(_MALFORMED):
        width, height, step = rng.integers(1, 20000, 3).tolist()
        encoding = str(rng.choice(["16UC1", "32FC1", "rgb8", "yuv422", "?"]))
        publishers[number % 2].publish(Image(header=header, width=width, height=height, step=step, encoding=encoding))
        time.sleep(0.002)
    for publisher in publishers:
        node.destroy_publisher(publisher)


def run(arguments: argparse.Namespace) -> None:
    if not arguments.stock:
        os.environ.update(loopback_environment())
    elif [name for _, name in socket.if_nameindex()] != ["lo"]:  # stock DDS announces itself to the whole network
        raise InputError(
            "--stock needs a network of its own: unshare -rn sh -c 'ip link set lo up; hough-pose soak ...'"
        )
    frames, half = (
        moving_frames(arguments, INPUTS[arguments.inputs], _MOST_FRAMES),
        round(arguments.minutes * 30 * _RATE),
    )
    spawner, memory, busy, watched = multiprocessing.get_context("spawn"), [], 0.0, 0.0
    delays: list[float] = []
    answers: list[None] = []
    callbacks = {
        _POSE: (PoseStamped, lambda pose: delays.append(time.time() - seconds(pose.header.stamp))),
        _HEADS: (HeadArray, lambda _: answers.append(None)),
    }
    options = ["-p", f"inputs:={arguments.inputs}", *["-p", "fixed_frame:=odom"] * arguments.busy_tf]
    if arguments.busy_tf:
        spawner.Process(target=_busy_tf, daemon=True).start()
    with ros_session(), recording(callbacks) as listener:
        if arguments.watch:
            listener.create_subscription(Image, "/head_pose/image", lambda _: None, 1, raw=True)
        started = time.monotonic()
        with node_process(listener, [_POSE], options) as node:
            print(f"ready after {time.monotonic() - started:.2f} s", flush=True)
            for is_first in (True, False):
                is_done, before = spawner.Event(), len(answers)
                camera = spawner.Process(
                    target=_camera, args=(frames, half, arguments.best_effort, is_done), daemon=True
                )
                camera.start()
                wait_until(lambda before=before: len(answers) > before, 30)  # type: ignore[misc]
                start, (used, _) = time.monotonic(), _load(node.pid)
                while not is_done.wait(1) and camera.is_alive():
                    memory.append(_load(node.pid)[1])
                busy, watched = busy + _load(node.pid)[0] - used, watched + time.monotonic() - start
                time.sleep(0.5)
                camera.kill()
                if is_first:
                    _send_malformed(listener)
    print(f"answered {len(answers)} of {2 * half} frames, around a killed camera and {_MALFORMED} malformed messages")
    if delays and memory:
        median, p99 = 1000 * np.percentile(delays, (50, 99))
        print(f"publish to pose: median {median:.1f} ms, p99 {p99:.1f} ms, over {len(delays)} poses")
        print(f"load: {100 * busy / watched:.1f}% of a core")
        print(f"resident: {memory[len(memory) // 10]:.0f} MB after a tenth of the run, {memory[-1]:.0f} MB at its end")

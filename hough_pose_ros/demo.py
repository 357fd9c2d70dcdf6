"""The main job in one command: files to a bag, the bag through the node, and the node's output on screen."""

from __future__ import annotations

import argparse
import math
import os
import tempfile
from pathlib import Path

from PIL import Image as Picture
from rclpy.node import Node
from sensor_msgs.msg import Image

from hough_pose.errors import InputError
from hough_pose.outputs.bag import write_bag
from hough_pose.outputs.files import new_output
from hough_pose.sources.messages import seconds
from hough_pose.sources.recording import open_recordings
from hough_pose_ros.harness import running_node
from hough_pose_ros.loopback import loopback_environment
from hough_pose_ros.msg import PersonArray
from hough_pose_ros.play import play, wait_until
from hough_pose_ros.session import ros_session

_MAXIMUM_COVERAGE = 1  # Pillow names it only from 9.1
_PEOPLE, _IMAGE = "/head_pose/people", "/head_pose/image"


def run(arguments: argparse.Namespace) -> None:
    os.environ.update(loopback_environment())
    with new_output(arguments.output, arguments.overwrite) as draft, tempfile.TemporaryDirectory() as scratch:
        bag = Path(scratch, "bag")
        count = write_bag(open_recordings(arguments.input)[0].records, bag, "mcap")
        with ros_session():
            with running_node({_PEOPLE: PersonArray, _IMAGE: Image}) as heard:
                play(Node("hough_pose_player"), bag)
                wait_until(lambda: all(len(messages) == count for messages in heard.values()), 3)
            _show(heard[_PEOPLE], heard[_IMAGE], draft)
        if not draft.exists():
            raise InputError("the demo was interrupted")
    print(f"The node answered {len(heard[_PEOPLE])} of {count} frames. Its annotated images are in {arguments.output}")


def _show(people: list[PersonArray], images: list[Image], animation: Path) -> None:
    if not images:
        raise InputError("the node answered no frame")
    _print_poses(people)
    pictures = (Picture.frombytes("RGB", (one.width, one.height), bytes(one.data)) for one in images)
    # The default palette would spend no colour on lines as thin as the axes.
    first, *others = (picture.quantize(128, method=_MAXIMUM_COVERAGE) for picture in pictures)
    first.save(animation, "GIF", save_all=True, append_images=others, duration=40, loop=0)


def _print_poses(messages: list[PersonArray]) -> None:
    print("stamp  id  score    x (m)    y (m)    z (m)    yaw  pitch   roll  (degrees from facing the camera)")
    for message in messages:
        for person in sorted(message.people, key=lambda person: person.head.id):
            head, at = person.head, person.head.pose.pose.position
            angles = "".join(f"{math.degrees(angle):7.1f}" for angle in (person.yaw, person.pitch, person.roll))
            place = "".join(f"{metres:9.3f}" for metres in (at.x, at.y, at.z))
            print(f"{seconds(message.header.stamp):5.2f} {head.id:>3} {head.score:6.2f}{place}{angles}")

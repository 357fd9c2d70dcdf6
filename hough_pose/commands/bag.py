"""Convert a Biwi sequence, images or a video to a rosbag2 that the node hears."""

from __future__ import annotations

import argparse
from contextlib import closing
from pathlib import Path

from hough_pose.commands.common import add_input_arguments, recordings_from
from hough_pose.commands.run import Run
from hough_pose.errors import InputError
from hough_pose.outputs.files import new_output, printable, writing
from hough_pose.settings import INPUTS
from hough_pose.sources.losses import Losses


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    output = parser.add_mutually_exclusive_group(required=True)
    output.add_argument("folder", type=Path, nargs="?", help="the bag to make, which must not exist")
    output.add_argument("-o", "--output", type=Path, help="the same, by name")
    parser.add_argument(
        "--storage", choices=("sqlite3", "mcap"), default="sqlite3",
        help="(default: sqlite3, which every ROS 2 plays; Humble needs a plug-in for mcap)",
    )  # fmt: skip


def run(arguments: argparse.Namespace) -> None:
    from hough_pose.outputs.bag import write_bag  # other commands need not wait for rosbags to load

    output = arguments.folder or arguments.output
    if output.exists():
        raise InputError(f"{output} already exists; choose another name")
    this_run = Run(Losses())
    recordings = recordings_from(arguments, INPUTS[arguments.inputs], with_truth=True, losses=this_run.losses)
    if len(recordings) > 1:
        raise InputError(f"{arguments.input} holds {len(recordings)} recordings; a bag takes one, so name that one")
    records = this_run.results(recordings, lambda recording: recording.records)
    with new_output(output) as draft, writing(output), closing(records):
        count = write_bag(records, draft, arguments.storage)
    print(f"{count} frames in {printable(output)}{this_run.losses.summary()}")
    this_run.check()

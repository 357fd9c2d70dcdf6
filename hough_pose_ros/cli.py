"""The `hough-pose` command. `node`, `play`, `demo` and `soak` need ROS."""

from __future__ import annotations

import argparse
import importlib
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from hough_pose.commands import bag, bench, estimate, report, view
from hough_pose.commands.common import add_input_arguments, add_overwrite_argument, positive, run_command
from hough_pose.errors import InputError


def _run_with_ros(module: str, arguments: argparse.Namespace) -> None:
    try:
        command = importlib.import_module(f"hough_pose_ros.{module}")
    except ModuleNotFoundError as error:
        if error.name == "rosbags":
            raise
        raise InputError(
            f"this command needs ROS 2 and the package's messages, and '{error.name}' is missing; "
            "source a workspace in which hough_pose_ros is built, or run `make setup` in its checkout"
        ) from error
    command.run(arguments)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("hough-pose", description="Head pose from depth and colour cameras.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND", dest="command")
    for name, module in {"estimate": estimate, "view": view, "report": report, "bag": bag, "bench": bench}.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.set_defaults(job=module.run)
        module.add_arguments(command)

    def ros_command(name: str, summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(job=partial(_run_with_ros, name))
        return command

    ros_command("node", "Run the head_pose node. Takes --ros-args as any node does.")

    play = ros_command("play", "Play a rosbag2 where `ros2 bag` is missing. Takes --ros-args for remapping.")
    play.add_argument("bag", type=Path)
    play.add_argument("--rate", type=positive(float), default=1.0, help="a multiple of the recorded speed")
    play.add_argument("--loop", action="store_true", help="start again at the end")
    play.add_argument(
        "--wait", type=float, default=10.0, help="the most seconds to wait for a subscriber (default: 10)"
    )

    demo = ros_command(
        "demo", "Play an input through the real node on loopback, print the poses and save an animation."
    )
    demo.add_argument("input", type=Path, help="anything that `estimate` takes")
    demo.add_argument("-o", "--output", type=Path, required=True, help="the .gif to write")
    add_overwrite_argument(demo)

    soak = ros_command("soak", "Feed the real node at 30 Hz on loopback, and measure its delay, load and memory.")
    add_input_arguments(soak)
    soak.add_argument("--minutes", type=positive(float), default=10.0, help="(default: 10)")
    soak.add_argument("--stock", action="store_true", help="with the middleware as a robot has it by default")
    soak.add_argument("--best-effort", action="store_true", help="with a camera that does not resend lost images")
    soak.add_argument("--watch", action="store_true", help="while something subscribes to the annotated image")
    soak.add_argument("--busy-tf", action="store_true", help="with a fixed frame, and unrelated TF at 1 kHz")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    words, parser = list(sys.argv[1:] if argv is None else argv), _parser()
    split = words.index("--ros-args") if "--ros-args" in words else len(words)
    arguments = parser.parse_args(words[:split], argparse.Namespace(ros_args=[parser.prog, *words[split:]]))
    if words[split:] and arguments.command not in ("node", "play"):
        parser.error("only node and play take --ros-args")
    return run_command(parser.prog, lambda: arguments.job(arguments))

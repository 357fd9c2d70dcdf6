"""Arguments and error handling that every command has."""

from __future__ import annotations

import argparse
import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from hough_pose.errors import InputError
from hough_pose.estimation.estimator import Estimator

Number = TypeVar("Number", int, float)


def positive(kind: Callable[[str], Number]) -> Callable[[str], Number]:
    def number(text: str) -> Number:
        if not 0 < (value := kind(text)) < math.inf:
            raise argparse.ArgumentTypeError(f"must be more than 0, not {text}")
        return value

    return number


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input", type=Path, help="a Biwi sequence or root, a depth image or a folder of them, or a rosbag2"
    )
    parser.add_argument("--camera", type=Path, help="the intrinsics of depth images (default: camera.json beside them)")
    parser.add_argument("--topic", help="the depth topic of a bag that has several")


def add_estimator_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="a model folder (default: the shipped model)")
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda or cuda:N (default: auto)")
    parser.add_argument("--threads", type=positive(int), default=1, help="for each network on the CPU (default: 1)")


def add_overwrite_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace the output if it exists")


def estimator_from(arguments: argparse.Namespace) -> Estimator:
    return Estimator(arguments.model, arguments.device, arguments.threads)


def run_command(program: str, command: Callable[[], None]) -> int:
    """The exit status. Faults that the user can mend get one line and no traceback."""
    try:
        command()
    except (InputError, OSError) as error:
        print(f"{program}: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0

"""Arguments and error handling that every command has."""

from __future__ import annotations

import argparse
import logging
import math
import sys
from collections.abc import Callable, Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import cv2

from hough_pose.errors import InputError
from hough_pose.estimation.estimator import Estimator
from hough_pose.settings import INPUTS, Settings
from hough_pose.sources.recording import Reading, Recording, open_recordings

Number = TypeVar("Number", int, float)


def positive(kind: Callable[[str], Number]) -> Callable[[str], Number]:
    def number(text: str) -> Number:
        if not 0 < (value := kind(text)) < math.inf:
            raise argparse.ArgumentTypeError(f"must be more than 0, not {text}")
        return value

    return number


def add_input_arguments(parser: argparse.ArgumentParser, several: bool = False) -> None:
    parser.add_argument(
        "input", type=Path, nargs="+" if several else None,
        help="an image, a video, a ROS bag, a folder of any of these, Biwi's folders, or a webcam such as /dev/video0",
    )  # fmt: skip
    parser.add_argument(
        "--camera", type=Path,
        help="a camera.json or ROS's calibration YAML (default: camera.json beside the input, or a bag's CameraInfo)",
    )  # fmt: skip
    parser.add_argument(
        "--topic", action="append", default=[], help="an image topic of a bag that has several; may be repeated"
    )
    add_inputs_argument(parser)


def add_inputs_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--inputs", choices=INPUTS, default="auto", help="use only one kind of image (default: auto)")


def reading_from(arguments: argparse.Namespace, modalities: Iterable[str], **more: Any) -> Reading:
    return Reading(tuple(modalities), arguments.camera, arguments.topic, **more)


def recordings_from(arguments: argparse.Namespace, modalities: Iterable[str], **more: Any) -> list[Recording]:
    return open_recordings(arguments.input, reading_from(arguments, modalities, **more))


def add_estimator_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="a model folder (default: the shipped model)")
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda or cuda:N (default: auto)")
    parser.add_argument("--threads", type=positive(int), default=1, help="for each network on the CPU (default: 1)")


def add_overwrite_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace the output if it exists")


def settings_from(arguments: argparse.Namespace) -> Settings:
    """Each option that has a setting's name."""
    given = {one.name: getattr(arguments, one.name, None) for one in fields(Settings)}
    return Settings(**{name: value for name, value in given.items() if value is not None})


def estimator_from(arguments: argparse.Namespace) -> Estimator:
    return Estimator.from_settings(settings_from(arguments))


def run_command(program: str, command: Callable[[], None]) -> int:
    """The exit status. Faults that the user can mend get one line and no traceback."""
    logging.basicConfig(format=f"{program}: %(message)s")
    cv2.setNumThreads(1)  # its threads cost more than they save on crops this small
    try:
        command()
    except BrokenPipeError:  # a reader such as `head` has had enough
        sys.stdout = None
    except ModuleNotFoundError as error:  # on a robot, pip's packages are installed one by one
        print(f"{program}: error: this needs the Python package '{error.name}'", file=sys.stderr)
        return 1
    except (InputError, OSError) as error:
        print(f"{program}: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0

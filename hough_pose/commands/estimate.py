"""Find the heads in photos, depth images, videos, bags, Biwi folders or a webcam."""

from __future__ import annotations

import argparse
import sys
from contextlib import closing
from pathlib import Path

from hough_pose.commands.common import add_overwrite_argument
from hough_pose.commands.finding import Finding, add_finding_arguments
from hough_pose.outputs.files import check_apart
from hough_pose.outputs.writers import KINDS, open_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, action="append", default=[],
        help=f"{KINDS}; may be repeated (default: JSON lines on standard output)",
    )  # fmt: skip
    parser.add_argument(
        "--labels", type=Path, metavar="FOLDER",
        help="a new folder for the frames and a model-labelled labels.jsonl, to correct and fine-tune on",
    )  # fmt: skip
    add_finding_arguments(parser)
    add_overwrite_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    outputs = [*arguments.output, *filter(None, [arguments.labels])]
    finding = Finding(arguments, shows_progress=bool(outputs) or not sys.stdout.isatty())
    check_apart(outputs, [*arguments.input, *(file for one in finding.recordings for file in one.files)])
    with (
        open_outputs(arguments.output, arguments.overwrite, arguments.labels) as write,
        closing(finding.results()) as results,
    ):
        for record, result in results:
            write(record, result)
    print(finding.summary(), file=sys.stderr)
    finding.check()

"""Find the heads in photos, depth images, a video, a bag or a Biwi folder."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path

from hough_pose.commands.common import (
    add_estimator_arguments,
    add_input_arguments,
    add_overwrite_argument,
    estimator_from,
    recordings_from,
)
from hough_pose.errors import InputError
from hough_pose.head import Head
from hough_pose.outputs.files import new_output
from hough_pose.outputs.tables import Csv, JsonLines
from hough_pose.outputs.video import CODECS, Video
from hough_pose.sources.recording import Record
from hough_pose.tracking.tracker import Tracker

_GPU_BATCH = 8
_TABLES: dict[str, type[JsonLines | Csv]] = {".jsonl": JsonLines, ".csv": Csv}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument(
        "-o", "--output", type=Path, action="append", default=[],
        help="a .jsonl, .csv, .mp4 or .avi file; may be repeated (default: JSON lines on standard output)",
    )  # fmt: skip
    parser.add_argument(
        "--track", action=argparse.BooleanOptionalAction,
        help="follow heads and give them ids (default: for videos, bags and Biwi sequences, but not for loose images)",
    )  # fmt: skip
    add_estimator_arguments(parser)
    add_overwrite_argument(parser)


def _open_writer(stack: ExitStack, path: Path, overwrite: bool) -> JsonLines | Csv | Video:
    suffix = path.suffix.lower()
    if suffix not in (*_TABLES, *CODECS):
        raise InputError(f"{path}: an output's name must end in one of {', '.join([*_TABLES, *CODECS])}")
    draft = stack.enter_context(new_output(path, overwrite))
    if suffix in CODECS:
        return stack.enter_context(closing(Video(draft)))
    return _TABLES[suffix](stack.enter_context(draft.open("w", encoding="utf-8", newline="")))


def _tracked(tracker: Tracker, records: Iterator[Record]) -> Iterator[tuple[Record, list[Head]]]:
    tracker.reset()
    for record in records:
        record.frame.world_from_camera = record.results_from_frame
        yield record, tracker.update(record.frame)


def _each_alone(tracker: Tracker, records: Iterator[Record]) -> Iterator[tuple[Record, list[Head]]]:
    while batch := list(islice(records, 1 if tracker.estimator.device == "cpu" else _GPU_BATCH)):
        yield from zip(batch, tracker.estimator.estimate_batch([record.frame for record in batch]), strict=True)


def run(arguments: argparse.Namespace) -> None:
    tracker = Tracker(estimator_from(arguments))
    recordings = recordings_from(arguments, tracker.estimator.finders)
    frame_count = head_count = 0
    with ExitStack() as stack:
        writers = [_open_writer(stack, path, arguments.overwrite) for path in arguments.output] or [
            JsonLines(sys.stdout)
        ]
        for recording in recordings:
            is_tracked = recording.is_sequence if arguments.track is None else arguments.track
            for record, heads in (_tracked if is_tracked else _each_alone)(tracker, recording.records):
                frame_count, head_count = frame_count + 1, head_count + len(heads)
                for writer in writers:
                    writer.write(record, heads)
    print(f"{head_count} heads in {frame_count} frames", file=sys.stderr)

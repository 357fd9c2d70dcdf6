"""Find the heads in photos, depth images, videos, bags, Biwi folders or a webcam."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path

from hough_pose.commands.common import (
    add_estimator_arguments,
    add_input_arguments,
    add_overwrite_argument,
    estimator_from,
    reading_from,
)
from hough_pose.commands.depth_units import DepthUnits
from hough_pose.commands.run import Run
from hough_pose.errors import InputError, naming
from hough_pose.estimation.estimator import DEFAULT_MIN_SCORE, Estimator
from hough_pose.head import Head
from hough_pose.outputs.files import check_apart
from hough_pose.outputs.writers import KINDS, open_outputs
from hough_pose.sources.losses import Losses
from hough_pose.sources.recording import Reading, Record, Recording, open_recordings
from hough_pose.tracking.tracker import Tracker

_GPU_BATCH = 8

Found = Iterator[tuple[Record, list[Head]]]


def score(text: str) -> float:
    if not 0 < (value := float(text)) <= 1:
        raise argparse.ArgumentTypeError(f"must be more than 0 and at most 1, not {text}")
    return value


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser, several=True)
    parser.add_argument(
        "-o", "--output", type=Path, action="append", default=[],
        help=f"{KINDS}; may be repeated (default: JSON lines on standard output)",
    )  # fmt: skip
    parser.add_argument(
        "--track", action=argparse.BooleanOptionalAction,
        help="follow heads and give them ids (default: for everything but loose images)",
    )  # fmt: skip
    parser.add_argument(
        "--min-score", type=score, default=DEFAULT_MIN_SCORE, help="drop heads that score less (default: %(default)s)"
    )
    add_estimator_arguments(parser)
    add_overwrite_argument(parser)


def _tracked(tracker: Tracker, records: Iterator[Record], losses: Losses) -> Found:
    tracker.reset()
    for record in records:
        record.frame.world_from_camera = record.results_from_frame
        with losses.skipping(), naming(f"{record.source}, frame {record.name}"):
            yield record, tracker.update(record.frame)


def _each_alone(estimator: Estimator, records: Iterator[Record], losses: Losses, size: int) -> Found:
    while batch := list(islice(records, size)):
        try:
            yield from zip(batch, estimator.estimate_batch([record.frame for record in batch]), strict=True)
        except InputError as error:
            if len(batch) > 1:
                yield from _each_alone(estimator, iter(batch), losses, 1)
            else:
                losses.skip(InputError(f"{batch[0].source}, frame {batch[0].name}: {error}"))


def _found(tracker: Tracker, track: bool | None, losses: Losses, recording: Recording) -> Found:
    estimator, units = tracker.estimator, DepthUnits(tracker.estimator)
    if recording.is_sequence if track is None else track:
        results = _tracked(tracker, recording.records, losses)
    else:
        results = _each_alone(estimator, recording.records, losses, 1 if estimator.device == "cpu" else _GPU_BATCH)
    for record, heads in results:
        if not heads:
            units.check_empty(record)
        yield record, heads


def _open_inputs(paths: Sequence[Path], how: Reading, this_run: Run) -> list[Recording]:
    """A mistyped name stops the run before it starts. An input that cannot be used leaves the others their turn."""
    if missing := [str(path) for path in paths if not path.exists()]:
        raise InputError(f"{', '.join(missing)}: no such file or folder")
    recordings = []
    for path in paths:
        try:
            recordings += open_recordings(path, how)
        except (InputError, OSError) as error:
            this_run.fail(error)
    return recordings


def run(arguments: argparse.Namespace) -> None:
    tracker, losses = Tracker(estimator_from(arguments)), Losses()
    tracker.estimator.min_score = arguments.min_score
    this_run = Run(losses, shows_progress=bool(arguments.output) or not sys.stdout.isatty())
    recordings = _open_inputs(
        arguments.input, reading_from(arguments, tracker.estimator.finders, losses=losses), this_run
    )
    check_apart(arguments.output, [*arguments.input, *(file for one in recordings for file in one.files)])
    head_count, results = 0, this_run.results(recordings, partial(_found, tracker, arguments.track, losses))
    with open_outputs(arguments.output, arguments.overwrite) as write, closing(results):
        for record, heads in results:
            head_count += len(heads)
            write(record, heads)
    print(f"{head_count} heads in {this_run.frames} frames{losses.summary()}", file=sys.stderr)
    this_run.check()

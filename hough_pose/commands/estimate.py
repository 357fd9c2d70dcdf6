"""Find the heads in photos, depth images, videos, bags, Biwi folders or a webcam."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from hough_pose.commands.common import (
    add_estimator_arguments,
    add_input_arguments,
    add_overwrite_argument,
    reading_from,
    settings_from,
)
from hough_pose.commands.depth_units import DepthUnits
from hough_pose.commands.run import Run
from hough_pose.errors import InputError, naming
from hough_pose.outputs.files import check_apart
from hough_pose.outputs.writers import KINDS, open_outputs
from hough_pose.pipeline import Observation, Pipeline, Result
from hough_pose.settings import Settings
from hough_pose.sources.losses import Losses
from hough_pose.sources.recording import Reading, Record, Recording, open_recordings
from hough_pose.sources.targets import read_targets

_GPU_BATCH = 8

Targets = Mapping[str, np.ndarray]
Found = Iterator[tuple[Record, Result]]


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
        "--min-score", type=score, default=Settings.min_score, help="drop heads that score less (default: %(default)s)"
    )
    parser.add_argument("--targets", type=Path, help="a YAML file of places that people may look at: `name: [x, y, z]`")
    parser.add_argument(
        "--attention-angle", type=float, default=Settings.attention_angle,
        help="degrees within which a head faces a target or the camera (default: %(default)s)",
    )  # fmt: skip
    parser.add_argument(
        "--attention-dwell", type=float, default=Settings.attention_dwell,
        help="seconds for which a look must hold to start or end (default: %(default)s)",
    )  # fmt: skip
    add_estimator_arguments(parser)
    add_overwrite_argument(parser)


def _observed(record: Record, targets: Targets) -> Observation:
    return Observation(record.frame, record.results_from_frame, targets=targets)


def _tracked(pipeline: Pipeline, targets: Targets, records: Iterator[Record], losses: Losses) -> Found:
    pipeline.reset()
    for record in records:
        with losses.skipping(), naming(f"{record.source}, frame {record.name}"):
            yield record, pipeline.track(_observed(record, targets))


def _each_alone(pipeline: Pipeline, targets: Targets, records: Iterator[Record], losses: Losses, size: int) -> Found:
    while batch := list(islice(records, size)):
        try:
            yield from zip(batch, pipeline.estimate([_observed(record, targets) for record in batch]), strict=True)
        except InputError as error:
            if len(batch) > 1:
                yield from _each_alone(pipeline, targets, iter(batch), losses, 1)
            else:
                losses.skip(InputError(f"{batch[0].source}, frame {batch[0].name}: {error}"))


def _found(pipeline: Pipeline, targets: Targets, track: bool | None, losses: Losses, recording: Recording) -> Found:
    units = DepthUnits(pipeline.estimator)
    if recording.is_sequence if track is None else track:
        results = _tracked(pipeline, targets, recording.records, losses)
    else:
        results = _each_alone(
            pipeline, targets, recording.records, losses, 1 if pipeline.estimator.device == "cpu" else _GPU_BATCH
        )
    for record, result in results:
        if not result.heads:
            units.check_empty(record)
        yield record, result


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
    pipeline, losses = Pipeline(settings_from(arguments)), Losses()
    targets = read_targets(arguments.targets) if arguments.targets else {}
    this_run = Run(losses, shows_progress=bool(arguments.output) or not sys.stdout.isatty())
    recordings = _open_inputs(
        arguments.input, reading_from(arguments, pipeline.estimator.detectors, losses=losses), this_run
    )
    check_apart(arguments.output, [*arguments.input, *(file for one in recordings for file in one.files)])
    head_count, results = 0, this_run.results(recordings, partial(_found, pipeline, targets, arguments.track, losses))
    with open_outputs(arguments.output, arguments.overwrite) as write, closing(results):
        for record, result in results:
            head_count += len(result.heads)
            write(record, result)
    print(f"{head_count} heads in {this_run.frames} frames{losses.summary()}", file=sys.stderr)
    this_run.check()

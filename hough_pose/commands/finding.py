"""What `estimate` and `view` share: their options, and the way from the inputs to each frame's result."""

from __future__ import annotations

import argparse
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import fields
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from hough_pose.commands.common import (
    add_estimator_arguments,
    add_input_arguments,
    reading_from,
    settings_from,
)
from hough_pose.commands.depth_units import DepthUnits
from hough_pose.commands.run import Run
from hough_pose.errors import InputError, naming
from hough_pose.pipeline import Observation, Pipeline, Result
from hough_pose.settings import Settings
from hough_pose.sources.losses import Losses
from hough_pose.sources.recording import Reading, Record, Recording, open_recordings
from hough_pose.sources.targets import read_targets

_GPU_BATCH = 8
_AS_OPTIONS = ("eyes", "remember_seconds", "attention_angle", "eye_contact_angle", "attention_dwell")

Targets = Mapping[str, np.ndarray]
Found = Iterator[tuple[Record, Result]]


def score(text: str) -> float:
    if not 0 < (value := float(text)) <= 1:
        raise argparse.ArgumentTypeError(f"must be more than 0 and at most 1, not {text}")
    return value


def add_finding_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser, several=True)
    parser.add_argument(
        "--track", action=argparse.BooleanOptionalAction,
        help="follow heads and give them ids (default: for everything but loose images)",
    )  # fmt: skip
    parser.add_argument(
        "--min-score", type=score, default=Settings.min_score, help="drop heads that score less (default: %(default)s)"
    )
    parser.add_argument("--targets", type=Path, help="a YAML file of places that people may look at: `name: [x, y, z]`")
    for one in (one for one in fields(Settings) if one.name in _AS_OPTIONS):
        kind: dict[str, Any] = {"action": argparse.BooleanOptionalAction} if one.default is True else {"type": float}
        meaning = one.metadata["description"]
        text = f"{meaning[0].lower()}{meaning[1:]} (default: {str(one.default).lower()})"
        parser.add_argument(f"--{one.name.replace('_', '-')}", help=text, **kind)
    add_estimator_arguments(parser)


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


class Finding:
    def __init__(self, arguments: argparse.Namespace, shows_progress: bool) -> None:
        pipeline, losses = Pipeline(settings_from(arguments)), Losses()
        targets = read_targets(arguments.targets) if arguments.targets else {}
        self._run, self._heads = Run(losses, shows_progress), 0
        self._process = partial(_found, pipeline, targets, arguments.track, losses)
        how = reading_from(arguments, pipeline.estimator.detectors, losses=losses)
        self.recordings = _open_inputs(arguments.input, how, self._run)

    def results(self) -> Generator[tuple[Record, Result], None, None]:
        with closing(self._run.results(self.recordings, self._process)) as results:
            for record, result in results:
                self._heads += len(result.heads)
                yield record, result

    def summary(self) -> str:
        return f"{self._heads} heads in {self._run.frames} frames{self._run.losses.summary()}"

    def check(self) -> None:
        """Raises if an input was lost in whole or in part."""
        self._run.check()

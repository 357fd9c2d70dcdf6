"""Time the library on a recording, from array in to heads out."""

from __future__ import annotations

import argparse
import itertools
import time

import numpy as np

from hough_pose.commands.common import add_estimator_arguments, add_input_arguments, estimator_from, positive
from hough_pose.sources.recording import open_recordings
from hough_pose.tracking.tracker import Tracker

_WARM_UP_FRAMES = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument("--frames", type=positive(int), default=600, help="the most to time (default: 600)")
    add_estimator_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    records = open_recordings(arguments.input, arguments.camera, arguments.topic)[0].records
    frames = [record.frame for record in itertools.islice(records, arguments.frames)]
    estimator = estimator_from(arguments)
    for frame in frames[:_WARM_UP_FRAMES]:
        estimator.estimate(frame)
    print(f"{len(frames)} frames on {estimator.device} with {arguments.threads} thread(s); times in ms")
    print(f"{'':<18}{'mean':>8}{'median':>8}{'p99':>8}{'heads':>8}")
    for name, find_heads in (("each frame alone", estimator.estimate), ("tracked", Tracker(estimator).update)):
        times, heads = [], 0
        for frame in frames:
            start = time.perf_counter()
            heads += len(find_heads(frame))
            times.append(1000 * (time.perf_counter() - start))
        figures = (np.mean(times), *np.percentile(times, (50, 99)), heads / len(frames))
        print(f"{name:<18}" + "".join(f"{figure:8.2f}" for figure in figures))

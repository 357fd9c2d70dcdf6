"""Time the library on a recording, from array in to heads out, in turns with MediaPipe if asked."""

from __future__ import annotations

import argparse
import itertools
import json
import math
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hough_pose import Estimator, Frame, InputError, Tracker
from hough_pose.commands.common import (
    add_estimator_arguments,
    add_input_arguments,
    estimator_from,
    positive,
    recordings_from,
)
from hough_pose.geometry.resample import as_rgb
from hough_pose.geometry.rotations import about_axis
from hough_pose.sources.panning import panned

Row = Sequence[float]  # of one frame: seconds, heads, and seconds inside the networks
Passes = dict[str, Callable[[], list[Row]]]

_SHORTEST_SEQUENCE, _PANNED_FRAMES, _ROUNDS = 30, 120, 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument("--frames", type=positive(int), default=600, help="the most to time (default: 600)")
    parser.add_argument("--peer", type=Path, metavar="PYTHON", help="an interpreter that has MediaPipe")
    parser.add_argument("--peer-model", type=Path, metavar="TASK", help="the .task file of MediaPipe's Face Landmarker")
    add_estimator_arguments(parser)


def moving_frames(arguments: argparse.Namespace, modalities: Sequence[str], most: int) -> list[Frame]:
    """An input of a few frames becomes a sequence in which the camera sways, by up to 13 degrees a second."""
    records = recordings_from(arguments, modalities)[0].records
    frames = [record.frame for record in itertools.islice(records, max(most, _SHORTEST_SEQUENCE))]
    if not frames:
        raise InputError(f"{arguments.input} has no frames")
    if len(frames) >= _SHORTEST_SEQUENCE:
        return frames[:most]
    phases = (2 * math.pi * number / _PANNED_FRAMES for number in range(min(most, _PANNED_FRAMES)))
    turns = (about_axis(1, 0.1 * math.sin(phase)) @ about_axis(0, 0.05 * math.sin(2 * phase)) for phase in phases)
    return [replace(panned(frames[0], turn), stamp=number / 30) for number, turn in enumerate(turns)]


def _time_ours(estimator: Estimator, frames: Sequence[Frame], is_tracked: bool) -> list[Row]:
    find_heads, rows = Tracker(estimator).update if is_tracked else estimator.estimate, []
    estimator.estimate(frames[0])
    for frame in frames:
        inside, start = estimator.network_seconds, time.perf_counter()
        heads = find_heads(frame)
        rows.append((time.perf_counter() - start, len(heads), estimator.network_seconds - inside))
    return list(rows)


@contextmanager
def _peer(python: Path, model: Path | None, images: Sequence[np.ndarray]) -> Iterator[Passes]:
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "log").open("w+") as log:
        np.save(path := Path(scratch, "frames.npy"), np.array(images))
        command: list[str | Path] = [python, "-I", Path(__file__).with_name("mediapipe_script.py"), path, model or ""]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True) as process:

            def read_answer() -> list[Any]:
                assert process.stdout
                if not (line := process.stdout.readline()):
                    cause = Path(log.name).read_text().strip().rpartition("\n")[2]
                    raise InputError(f"{python} could not run MediaPipe: {cause}")
                return list(json.loads(line))

            def time_pass(name: str, mode: str) -> list[Row]:
                print(json.dumps([name, mode]), file=process.stdin, flush=True)
                return read_answer()

            if not (names := read_answer()):
                raise InputError(f"the MediaPipe of {python} has no Face Mesh, so it needs --peer-model")
            yield {f"{name}, {mode}": partial(time_pass, name, mode) for name in names for mode in ("still", "video")}


def run(arguments: argparse.Namespace) -> None:
    if arguments.peer_model and not arguments.peer:
        raise InputError("--peer-model needs --peer, an interpreter that has MediaPipe")
    estimator = estimator_from(arguments)
    frames = moving_frames(arguments, list(estimator.detectors), arguments.frames)
    kinds = {
        "depth": [replace(frame, color=None) for frame in frames if frame.depth is not None],
        "colour": [replace(frame, depth=None) for frame in frames if frame.color is not None],
        "RGB-D": [frame for frame in frames if frame.depth is not None and frame.color is not None],
    }
    passes: Passes = {
        f"{kind}, {mode}": partial(_time_ours, estimator, some, mode == "tracked")
        for kind, some in kinds.items()
        for mode in ("each frame alone", "tracked")
        if some
    }
    with ExitStack() as stack:
        if arguments.peer:
            if not (images := [as_rgb(frame.color) for frame in frames if frame.color is not None]):
                raise InputError(f"MediaPipe needs colour, and none is read from {arguments.input}")
            alike = [image for image in images if image.shape == images[0].shape]
            passes |= stack.enter_context(_peer(arguments.peer, arguments.peer_model, alike))
        rounds = [{name: time_pass() for name, time_pass in passes.items()} for _ in range(_ROUNDS)]

    print(f"{len(frames)} frames on {estimator.device} with {arguments.threads} thread(s); times in ms")
    print(f"{'':<26}{'mean':>8}{'median':>8}{'p99':>8}{'heads':>8}{'outside the networks':>22}")
    for name in passes:
        seconds, heads, inside = np.concatenate([one[name] for one in rounds]).T
        figures = (1000 * seconds.mean(), *np.percentile(1000 * seconds, (50, 99)), heads.mean())
        outside = f"{1000 * (seconds - inside).mean():22.2f}" if inside.any() else ""
        print(f"{name:<26}" + "".join(f"{figure:8.2f}" for figure in figures) + outside)

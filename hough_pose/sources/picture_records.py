"""Recordings made of image files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from hough_pose.errors import InputError, naming
from hough_pose.sources.calibration import Cameras
from hough_pose.sources.images import DEPTH_WORD, Picture, is_named, read_pages
from hough_pose.sources.pairing import INFRARED_HINT, Pair, pair_pictures, time_in_name
from hough_pose.sources.record import Reading, Record, Recording

_FRAME_PERIOD = 1 / 30  # seconds, for images that tell no time


def picture_recordings(path: Path, pictures: Sequence[Picture], how: Reading, is_sequence: bool) -> list[Recording]:
    """`path` is their folder or the one file. An animation is a recording of its own, as a video is."""
    folder = path if path.is_dir() else path.parent
    pairs = pair_pictures(folder, pictures, how)
    cameras = _cameras(folder, pairs, how)
    stills = [pair for pair in pairs if not pair.lead.is_animation]
    groups = [(path, stills, is_sequence)] if stills else []
    groups += [(pair.lead.path, [pair], True) for pair in pairs if pair.lead.is_animation]
    files = [one.path for one in pictures]
    return [
        Recording(_records(folder, some, cameras, how, is_timed), is_timed, source, files)
        for source, some, is_timed in groups
    ]


def _cameras(folder: Path, pairs: Sequence[Pair], how: Reading) -> Cameras:
    depth = pairs[0].depth
    try:
        return how.cameras(folder, needs_depth=bool(depth and depth.is_deep))
    except InputError as error:
        if depth and not is_named(depth.path, DEPTH_WORD) and not how.camera_file:
            raise InputError(f"{error}. {INFRARED_HINT}") from error
        raise


def _records(folder: Path, pairs: Sequence[Pair], cameras: Cameras, how: Reading, is_timed: bool) -> Iterator[Record]:
    times = [time_in_name(pair.lead.path) if is_timed or pair.depth else None for pair in pairs]
    has_times, clock = None not in times, 0.0 if pairs[0].lead.is_animation else _FRAME_PERIOD
    expected = None if any(pair.lead.has_frames for pair in pairs) else len(pairs)
    for pair, time in zip(pairs, times, strict=True):
        start, seconds = time if has_times and time is not None else clock, 0.0
        # The fault of a lone file is the run's error, and not one skipped frame among good ones.
        with how.losses.skipping() if len(pairs) > 1 else nullcontext():
            for record, period in _pages(folder, pair, cameras):
                record.frame.stamp, seconds = round(start + seconds, 9), seconds + period
                yield replace(record, expected=expected)
        clock += seconds or _FRAME_PERIOD


def _pages(folder: Path, pair: Pair, cameras: Cameras) -> Iterator[tuple[Record, float]]:
    """Each page's record, and the seconds until the next."""
    path, count = pair.lead.path, 0
    name = path.relative_to(folder).as_posix()
    depths = read_pages(pair.depth.path, as_depth=True) if pair.depth else ()
    colors = read_pages(pair.color.path, as_depth=False) if pair.color else ()
    try:
        for depth, color in zip_longest(depths, colors):
            if pair.depth and not depth:
                raise InputError(f"{path}: it has fewer pages than its colour image")
            with naming(path):
                frame = cameras.frame(depth and depth.pixels, color and color.pixels)
            record = Record(f"{name}:{count}" if pair.lead.has_frames else name, frame)
            record.stored_size, count = color and color.stored_size, count + 1
            yield record, (color and color.seconds) or _FRAME_PERIOD
    except InputError as error:
        if count:
            raise InputError(f"{error}; only its first {count} frames were read") from error
        raise

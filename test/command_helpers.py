"""Runs `hough-pose` in this process, and makes the files that it is given."""

import csv
import io
import json
import logging
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import asdict
from fractions import Fraction
from functools import cache
from typing import NamedTuple
from unittest import mock

import av
from PIL import Image

from hough_pose import Estimator
from hough_pose.sources.losses import Losses
from hough_pose.sources.recording import Reading, open_recordings
from hough_pose_ros.cli import main

_estimator = cache(Estimator)  # loading the networks takes longer than most of these runs


class Result(NamedTuple):
    status: int
    out: str
    said: str  # standard error, with the log

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


def hough_pose(*words, is_terminal=False):
    out, err = io.StringIO(), mock.Mock(io.StringIO, wraps=io.StringIO(), encoding="utf-8")
    err.isatty = lambda: is_terminal
    log, handler = logging.getLogger("hough_pose"), logging.StreamHandler(err)
    log.addHandler(handler)
    try:
        with redirect_stdout(out), redirect_stderr(err), mock.patch("hough_pose.commands.common.Estimator", _estimator):
            return Result(main([str(word) for word in words]), out.getvalue(), err.getvalue())
    finally:
        log.removeHandler(handler)


def records_of(path, **how):
    recordings = open_recordings(path, Reading(losses=Losses(), **how))
    return [record for recording in recordings for record in recording.records]


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def cut(path, share=0.5):
    content = path.read_bytes()
    path.write_bytes(content[: int(len(content) * share)])


def rig_of(frame):
    between = frame.color_from_depth
    return {
        "depth": asdict(frame.depth_camera),
        "color": asdict(frame.color_camera),
        "color_from_depth": {"rotation": between[:3, :3].tolist(), "translation": between[:3, 3].tolist()},
    }


def write_rgbd(folder, frame, pairs=(("0_depth.png", "0_color.png"),)):
    for names in pairs:
        for name, image in zip(names, (frame.depth, frame.color), strict=True):
            if name:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                Image.fromarray(image).save(folder / name, compress_level=1)
    (folder / "camera.json").write_text(json.dumps(rig_of(frame)))
    return folder


def write_video(path, images, codec="libx264", milliseconds=None, prepare=None, **options):
    """At 30 Hz, or at the given times, with a key frame in every ten."""
    with av.open(str(path), "w", options=options) as file:
        stream = file.add_stream(codec, 30)
        context = stream.codec_context
        (context.height, context.width), context.gop_size = images[0].shape[:2], 10
        context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        context.time_base = Fraction(1, 1000 if milliseconds else 30)
        if prepare:
            prepare(stream)
        for tick, image in zip(milliseconds or range(len(images)), images, strict=True):
            frame = av.VideoFrame.from_ndarray(image, "rgb24")
            frame.pts, frame.time_base = tick, context.time_base
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return path

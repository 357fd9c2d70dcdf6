"""An annotated video of a recording."""

from __future__ import annotations

from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image, ImageOps

from hough_pose.errors import InputError
from hough_pose.outputs.drawing import annotate
from hough_pose.pipeline import Result
from hough_pose.sources.record import Record

# H.264 plays everywhere. The options are each encoder's fastest, since encoding would otherwise outlast estimation.
_H264 = "libx264", {"preset": "ultrafast", "crf": "21", "colorspace": "smpte170m"}
_CODECS = {
    **dict.fromkeys((".mp4", ".m4v", ".mov", ".mkv", ".ts", ".flv"), _H264),
    ".webm": ("libvpx-vp9", {"deadline": "realtime", "cpu-used": "8", "crf": "30", "b": "0"}),
    ".avi": ("mjpeg", {"qmax": "4"}),
}
_OTHER_OPTIONS = {"qmax": "4"}  # for a container's own codec, whose default of 200 kbit/s smears faces
_TICK = Fraction(1, 90_000)  # seconds, as in MPEG
_FRAMES_FOR_A_RATE, _USUAL_RATE = 8, 30.0
_LONGEST_PAUSE = 60  # seconds between stamps; more is a jump of the clock


class Video:
    """Each frame is shown at its own time, or in a container of fixed rate at the nearest time to it."""

    def __init__(self, path: Path) -> None:
        try:
            self._file = av.open(str(path.absolute()), "w")
        except ValueError:
            raise InputError("FFmpeg knows no video by this ending") from None
        self._codec, self._options = _CODECS.get(path.suffix.lower(), (self._file.default_video_codec, _OTHER_OPTIONS))
        if self._file.format.no_file or self._codec == "none":  # sound, a playlist or single pictures
            raise InputError("this ending is not that of a video file")
        self._stream: av.VideoStream | None = None
        self._reformatter = VideoReformatter()
        self._held: list[tuple[np.ndarray, float]] = []  # each image, and the seconds since the one before
        self._last: tuple[str, float] | None = None
        self._seconds, self._tick = 0.0, -1

    def write(self, record: Record, result: Result) -> None:
        stamp = record.frame.stamp or 0
        step = stamp - self._last[1] if self._last and self._last[0] == record.source else 0
        self._held.append((annotate(record.frame, result.in_frame), step if 0 < step <= _LONGEST_PAUSE else 0))
        self._last = record.source, stamp
        if self._stream or len(self._held) > _FRAMES_FOR_A_RATE:
            self._flush()

    def _open(self) -> av.VideoStream:
        steps = [step for _, step in self._held if step > 0.002]
        rate = Fraction(str(round(1 / np.median(steps) if steps else _USUAL_RATE, 2)))
        stream = self._file.add_stream(self._codec, rate, self._options)
        assert isinstance(stream, av.VideoStream)
        context = stream.codec_context
        context.height, context.width = (side + side % 2 for side in self._held[0][0].shape[:2])  # for 4:2:0
        context.pix_fmt = next(iter(context.codec.video_formats or ()), av.VideoFormat("yuv420p")).name
        context.time_base = 1 / rate if self._codec not in ("libx264", "libvpx-vp9") else _TICK
        context.thread_type = "AUTO"
        return stream

    def _flush(self) -> None:
        try:
            stream = self._stream = self._stream or self._open()
            for image, step in self._held:
                self._file.mux(stream.encode(self._frame(stream.codec_context, image, step)))
        except OSError:
            raise
        except (av.FFmpegError, ValueError) as error:
            raise InputError(f"{self._codec} cannot encode this size or rate; try .mp4 ({error})") from error
        self._held.clear()

    def _frame(self, context: av.VideoCodecContext, image: np.ndarray, step: float) -> av.VideoFrame:
        height, width = image.shape[:2]
        if (width + width % 2, height + height % 2) != (context.width, context.height):
            image = np.asarray(ImageOps.pad(Image.fromarray(image), (context.width, context.height)))
        elif width % 2 or height % 2:
            image = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        frame = self._reformatter.reformat(av.VideoFrame.from_ndarray(image, "rgb24"), format=context.pix_fmt)
        self._seconds += step or (self._tick >= 0) / float(context.framerate or _USUAL_RATE)
        self._tick = max(round(self._seconds / float(context.time_base or _TICK)), self._tick + 1)
        frame.pts, frame.time_base = self._tick, context.time_base
        return frame

    def finish(self) -> None:
        self._flush()
        assert self._stream
        self._file.mux(self._stream.encode(None))
        self._file.close()

    def close(self) -> None:
        with suppress(av.FFmpegError):  # an unfinished file is thrown away
            self._file.close()

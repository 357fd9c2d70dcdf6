"""Video files and webcams, through PyAV."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from hough_pose.errors import InputError, naming
from hough_pose.geometry.camera import check_image_size
from hough_pose.sources.calibration import Cameras
from hough_pose.sources.losses import Losses
from hough_pose.sources.record import Record

_USUAL_RATE = 30.0
_SHORTFALL = 1.5  # frames by which a whole video may miss its stated length, through rounding
_STILL_BRANDS = ("heic", "heix", "mif1", "avif")  # FFmpeg would give one tile of such a photo
_TEXT_CODECS = ("ansi", "bintext", "xbin", "idf")  # FFmpeg draws text files as video
_OPTIONS = {
    "protocol_whitelist": "file",  # a playlist must not reach the network
    "fflags": "+sortdts",  # an AVI is read by its index, which keeps the times right after a damaged stretch
}
# Before version 19, PyAV refuses a file whose title is not UTF-8.
_ANY_METADATA: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}


@contextmanager
def _opened(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    is_webcam = path.is_char_device()
    try:
        with av.open(str(path.absolute()), "r", "v4l2" if is_webcam else None, None, _OPTIONS, **_ANY_METADATA) as file:
            if file.metadata.get("major_brand") in _STILL_BRANDS:
                raise InputError("this kind of photo cannot be read; convert it to JPEG")
            streams = [one for one in file.streams.video if _is_footage(one)]
            if not streams:
                raise InputError("not a readable image, video or bag: it holds no video")
            yield file, streams[0]
    except av.FFmpegError as error:
        raise InputError(
            f"not a readable {'webcam' if is_webcam else 'image, video or bag'}: {error.strerror}"
        ) from error


def _is_footage(stream: av.VideoStream) -> bool:
    is_cover = stream.disposition & av.stream.Disposition.attached_pic
    return not is_cover and stream.codec_context is not None and stream.codec_context.name not in _TEXT_CODECS


def is_video(path: Path) -> bool:
    try:
        with _opened(path):
            return True
    except InputError:
        return False


def read_video(path: Path, cameras: Cameras, losses: Losses) -> Iterator[Record]:
    """Upright frames at their true times. A damaged video gives its good frames, and then raises."""
    with naming(path), _opened(path) as (file, stream):
        check_image_size(stream.codec_context.width or 1, stream.codec_context.height or 1)
        rate = float(stream.guessed_rate or stream.average_rate or _USUAL_RATE)
        expected = stream.frames or round((file.duration or 0) / av.time_base * rate) or None
        # A calibration describes the stored pixels, whatever their shape.
        stretch = 1.0 if cameras.color or cameras.depth else float(stream.sample_aspect_ratio or 1)
        decoder, reformatter = _Decoder(file, stream), VideoReformatter()
        count, number, stamp, is_webcam = 0, -1, -1 / rate, path.is_char_device()
        for image, seconds in decoder:
            if is_webcam and decoder.met_damage:  # USB drops a frame's packets now and then, and a webcam has no end
                decoder.met_damage = False
                losses.skip(InputError(f"{path}: a damaged frame after frame {number}"))
            stamp = seconds if seconds is not None and seconds > stamp else stamp + 1 / rate
            number = max(number + 1, round(stamp * rate) * decoder.met_damage)
            check_image_size(width := round(image.width * stretch), image.height)
            rgb = reformatter.reformat(image, width, image.height, "rgb24", threads=1).to_ndarray()
            count += 1
            yield Record(str(number), cameras.frame(None, _upright(rgb, image), round(stamp, 6)), expected=expected)
        # A varying rate or an edit list also gives fewer frames than expected, so that alone proves nothing.
        is_short = count < (expected or 0) and path.is_file()
        if decoder.met_damage or (is_short and (decoder.ended_early(rate) or _has_damaged_container(path))):
            total = f"{'about ' * (not stream.frames)}{expected}" if is_short else "an unknown number of"
            raise InputError(f"the video is damaged or cut short: {count} of {total} frames were read")


class _Decoder:
    """Gives each sound frame with its seconds. Those from any damage to the next key frame are left out."""

    def __init__(self, file: InputContainer, stream: av.VideoStream) -> None:
        self.met_damage = False
        self._file, self._stream, self._last_tick = file, stream, 0
        stream.codec_context.thread_type = "AUTO"

    def __iter__(self) -> Iterator[tuple[av.VideoFrame, float | None]]:
        is_avi = self._file.format.name == "avi"  # it stores only the order of decoding, which B-frames lag behind
        is_smeared, start = (
            False,
            None if is_avi and self._stream.codec_context.has_b_frames else self._stream.start_time,
        )
        for packet in self._packets():
            try:
                images = self._stream.decode(packet)
            except av.FFmpegError:
                images, is_smeared, self.met_damage = [], True, True
            for image in images:
                is_smeared = image.is_corrupt or (is_smeared and not image.key_frame)
                self.met_damage |= is_smeared
                tick = image.dts if is_avi else image.pts
                start = tick if start is None else start
                if not is_smeared:
                    yield image, None if tick is None or start is None else self._seconds(tick - start)

    def _packets(self) -> Iterator[av.Packet | None]:
        is_torn = False
        try:
            for packet in self._file.demux(self._stream):
                is_torn = packet.is_corrupt or (is_torn and not packet.is_keyframe)
                self.met_damage |= is_torn
                self._last_tick = max(self._last_tick, (packet.pts or packet.dts or 0) + (packet.duration or 0))
                if packet.size and not is_torn:
                    yield packet
        except av.FFmpegError:
            self.met_damage = True
        yield None  # the decoder gives up the frames that it holds

    def _seconds(self, ticks: int) -> float:
        return ticks * float(self._stream.time_base or 0)

    def ended_early(self, rate: float) -> bool:
        """Whether the packets stop before the end that the container's index states."""
        # FFmpeg shortens the duration of a truncated AVI, whose ticks are its frames.
        length = self._stream.frames if self._file.format.name == "avi" else self._stream.duration or 0
        missing = self._seconds((self._stream.start_time or 0) + length - self._last_tick)
        return bool(self._stream.frames) and missing * rate > _SHORTFALL


def _has_damaged_container(path: Path) -> bool:
    """Some demuxers step over damage and only log it. The log can deadlock a threaded decoder, hence a second pass."""
    level = av.logging.get_level()
    av.logging.set_level(av.logging.ERROR)
    av.logging.set_skip_repeated(False)  # or a second file's same fault would be missed
    try:
        with av.logging.Capture() as log, _opened(path) as (file, stream):
            for _ in file.demux(stream):
                pass
            return any(author == file.format.name for _, author, _ in log)
    finally:
        av.logging.set_level(level)


def _upright(rgb: np.ndarray, image: av.VideoFrame) -> np.ndarray:
    """Turned and mirrored as a player shows it."""
    if (matrix := image.side_data.get("DISPLAYMATRIX")) is None:
        return rgb
    a, b, _, c, d, *_ = np.frombuffer(bytes(matrix), np.int32).tolist()  # x' = ax + cy and y' = bx + dy
    if abs(b) > abs(a):
        rgb, a, d = cv2.transpose(rgb), c, b
    return rgb if min(a, d) >= 0 else cv2.flip(rgb, -1 if max(a, d) < 0 else int(a < 0))

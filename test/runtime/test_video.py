import itertools
import os
import re
import signal
import struct
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from command_helpers import cut, hough_pose, records_of, rows_of, write_video
from hough_pose import InputError
from hough_pose.outputs.tables import Csv
from hough_pose.sources.recording import open_recordings

CODECS = {"mp4": "libx264", "mkv": "libx264", "mts": "libx264", "avi": "mjpeg", "wmv": "wmv2", "mpg": "mpeg2video"}


@pytest.fixture(scope="module")
def images(photo):
    """Each differs from the others, so that a frame tells its own number."""
    small = cv2.resize(photo, (128, 96), interpolation=cv2.INTER_AREA)
    return [np.roll(np.roll(small, 2 * number, 1), 7 * number**2, 0) for number in range(60)]


def number_of(record, images):
    return int(np.argmin([cv2.norm(record.frame.color, image, cv2.NORM_L1) for image in images]))


def zero_a_tenth(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2 : len(content) // 2 + len(content) // 10] = bytes(len(content) // 10)
    path.write_bytes(content)


@pytest.mark.parametrize(("suffix", "codec"), [*CODECS.items(), ("avi", "libx264"), ("h264", "libx264")])
def test_every_container_gives_all_its_frames_in_order_and_on_time(tmp_path, images, suffix, codec):
    records = records_of(write_video(tmp_path / f"a clip: 100%d.{suffix}", images[:20], codec))
    assert [number_of(record, images) for record in records] == list(range(20))
    assert [record.frame.stamp for record in records] == pytest.approx(np.arange(20) / 30, abs=0.001)


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_a_varying_rate_keeps_its_times_in_the_table_and_the_annotated_copy(tmp_path, images, suffix):
    times = [0, 33, 66, 100, 200, 300, 333, 900, 933, 966, 1000, 1100]
    clip = write_video(tmp_path / f"clip.{suffix}", images[:12], milliseconds=times)
    assert hough_pose("estimate", clip, "-o", tmp_path / f"out.{suffix}", "-o", tmp_path / "out.csv").status == 0
    assert [round(1000 * float(row["stamp"])) for row in rows_of(tmp_path / "out.csv")] == times
    assert [round(1000 * record.frame.stamp) for record in records_of(tmp_path / f"out.{suffix}")] == times


def test_frames_that_an_editor_trimmed_away_are_not_missed(tmp_path, images):
    times = [33 * (number - 25) for number in range(40)]  # an edit list hides those before zero
    assert len(records_of(write_video(tmp_path / "trimmed.mp4", images[:40], milliseconds=times))) == 15


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((0, 1, -1, 0), lambda image: np.rot90(image, -1)),  # a phone held upright
        ((0, -1, 1, 0), np.rot90),
        ((-1, 0, 0, -1), lambda image: np.rot90(image, 2)),
        ((-1, 0, 0, 1), np.fliplr),
    ],
)
def test_the_rotation_flag_is_applied(tmp_path, images, matrix, shown):
    clip = write_video(tmp_path / "clip.mp4", images[:1])
    (plain,), content = records_of(clip), bytearray(clip.read_bytes())
    a, b, c, d = (value << 16 for value in matrix)
    struct.pack_into(">5i", content, content.rindex(b"tkhd") + 44, a, b, 0, c, d)
    clip.write_bytes(content)
    np.testing.assert_array_equal(records_of(clip)[0].frame.color, shown(plain.frame.color))


def test_a_camcorders_wide_pixels_are_made_square(tmp_path, images):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    assert records_of(write_video(tmp_path / "clip.mp4", images[:1], prepare=widen))[0].frame.color.shape == (
        96,
        192,
        3,
    )


def test_a_title_that_is_not_utf_8_does_no_harm(tmp_path, images):
    clip = write_video(
        tmp_path / "a.avi", images[:2], "mjpeg", prepare=lambda one: one.container.metadata.update(title="cafX")
    )
    clip.write_bytes(clip.read_bytes().replace(b"cafX", b"caf\xe9"))
    assert len(records_of(clip)) == 2


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [*itertools.product(["mp4", "avi", "mkv"], [cut, zero_a_tenth]), ("wmv", zero_a_tenth), ("mts", zero_a_tenth)],
)
def test_a_damaged_video_gives_its_good_frames_and_then_says_how_many(tmp_path, images, suffix, damage):
    options = {"movflags": "faststart"} if suffix == "mp4" else {}
    damage(clip := write_video(tmp_path / f"clip.{suffix}", images, CODECS[suffix], **options))
    records = []
    with pytest.raises(InputError, match="damaged or cut short") as caught:
        records.extend(open_recordings(clip)[0].records)
    assert re.search(rf"{len(records)} of (about )?60 frames", str(caught.value))
    assert len(records) >= 10
    if damage is zero_a_tenth:
        assert records[-1].frame.stamp == pytest.approx(59 / 30, abs=0.001)
    if suffix in ("mp4", "avi"):
        assert [int(record.name) for record in records] == [number_of(record, images) for record in records]


def test_a_video_that_ends_early_keeps_its_outputs_and_fails_the_run(tmp_path, images):
    cut(clip := write_video(tmp_path / "clip.avi", images[:12], "mjpeg"), 0.7)
    result = hough_pose("estimate", clip, "-o", tmp_path / "heads.csv")
    frames = {row["frame"] for row in rows_of(tmp_path / "heads.csv")}
    assert result.status == 1 and f"{len(frames)} of 12 frames" in result.said
    assert hough_pose("bag", clip, tmp_path / "bag").status == 1
    assert len(records_of(tmp_path / "bag")) == len(frames) > 3


def test_a_folder_of_videos_makes_one_table_and_names_the_broken_one(tmp_path, images):
    for name in ("p10.mp4", "p2.wmv", "p3.mp4"):
        write_video(tmp_path / name, images[:2], CODECS[name[-3:]])
    cut(tmp_path / "p3.mp4")
    result = hough_pose("estimate", tmp_path)
    assert [Path(line["source"]).name for line in result.lines] == ["p2.wmv"] * 2 + ["p10.mp4"] * 2
    assert result.status == 1 and "p3.mp4: not a readable" in result.said


def test_text_is_not_taken_for_a_video(tmp_path):
    (tmp_path / "notes.txt").write_text("what we did today\n" * 200)
    with pytest.raises(InputError, match=r"notes\.txt: not a readable"):
        records_of(tmp_path / "notes.txt")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_webcam_is_read_until_it_is_stopped_and_its_outputs_are_kept(tmp_path, monkeypatch, number):
    real_open, formats = av.open, []

    def endless_camera(name, mode, container, *_, **__):
        formats.append(container)
        return real_open("testsrc=size=64x48:rate=10", format="lavfi")

    def write_and_stop(self, record, heads):
        real_write(self, record, heads)
        if record.name == "2":
            os.kill(os.getpid(), number)

    real_write = Csv.write
    monkeypatch.setattr(av, "open", endless_camera)
    monkeypatch.setattr(Csv, "write", write_and_stop)
    assert hough_pose("estimate", os.devnull, "-o", tmp_path / "heads.csv").status == 0
    assert formats == ["v4l2"]
    assert {row["stamp"] for row in rows_of(tmp_path / "heads.csv")} == {"0.0", "0.1", "0.2"}


def test_a_device_that_is_no_webcam_is_named():
    with pytest.raises(InputError, match="null: not a readable webcam"):
        records_of(Path(os.devnull))

import os
import resource
import shutil
import signal
from contextlib import contextmanager
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from command_helpers import hough_pose, records_of, rows_of, write_video
from helpers import PHOTO, SAMPLE
from hough_pose import Frame
from hough_pose.outputs.drawing import annotate
from hough_pose.outputs.files import new_output


@contextmanager
def room_for(size):
    """Writing past this many bytes fails, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("in/clip.mp4", "in/clip.mp4"),
        ("in/clip.mp4", "in/../in/clip.mp4"),
        ("link.mp4", "in/clip.mp4"),
        ("in", "in/clip.mp4"),
        ("in", "in/photo.png"),
        ("in", "in"),
        ("in/photo.png", "in"),
    ],
)
def test_an_output_that_would_replace_an_input_is_refused(tmp_path, source, output):
    (tmp_path / "in").mkdir()
    (tmp_path / "link.mp4").symlink_to(write_video(tmp_path / "in/clip.mp4", [np.zeros((32, 32, 3), np.uint8)]))
    Image.new("RGB", (32, 32)).save(tmp_path / "in/photo.png")
    before = contents(tmp_path)
    result = hough_pose("estimate", tmp_path / source, "-o", tmp_path / output, "--overwrite")
    assert result.status == 1 and "the input" in result.said
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["out.mp4", "out.avi", "out.mkv", "out.jsonl", "out.png"])
def test_a_full_disk_fails_the_run_and_keeps_every_old_output(tmp_path, name):
    for old in (name, "small.csv"):
        (tmp_path / old).write_text("old")
    before = contents(tmp_path)
    with room_for(2000):
        result = hough_pose("estimate", PHOTO, "-o", tmp_path / name, "-o", tmp_path / "small.csv", "--overwrite")
    assert result.status == 1 and f"{tmp_path / name} cannot be written" in result.said
    assert contents(tmp_path) == before


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_full_disk_leaves_no_bag(tmp_path, storage):
    with room_for(100_000):
        result = hough_pose("bag", SAMPLE, tmp_path / "new/bag", "--storage", storage)
    assert result.status == 1 and "new/bag cannot be written" in result.said
    assert contents(tmp_path) == {}


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_nothing_behind(tmp_path, number):
    before = signal.signal(number, signal.SIG_DFL)  # nohup would have it ignored
    with pytest.raises(SystemExit) as ending, new_output(tmp_path / "new/heads.csv") as draft:
        draft.write_text("half")
        os.kill(os.getpid(), number)
    assert signal.signal(number, before) == signal.SIG_DFL
    assert (ending.value.code, contents(tmp_path)) == (128 + number, {})


@pytest.mark.parametrize("names", [["a.json"], ["a.xlsx"], ["a.wav"], ["a.jpg"], ["a.m3u8"], ["a.csv", "a.csv"]])
def test_an_output_that_cannot_be_made_is_refused_before_the_work(tmp_path, names):
    result = hough_pose("estimate", PHOTO, *(f"--output={tmp_path / name}" for name in names))
    assert result.status == 1 and "output is" in result.said
    assert contents(tmp_path) == {}


def test_videos_of_any_container_hold_every_frame_whatever_its_size(tmp_path):
    (photos := tmp_path / "photos").mkdir()
    for number, size in enumerate([(65, 49), (65, 49), (40, 90)]):
        Image.new("RGB", size, (200, 60, 30)).save(photos / f"{number}.png")
    outputs = [tmp_path / f"out.{suffix}" for suffix in ("mp4", "avi", "webm", "MOV", "wmv", "mpg", "gif")]
    assert hough_pose("estimate", photos, *(f"--output={path}" for path in outputs)).status == 0
    for path in outputs:
        colors = [record.frame.color[25, 33] for record in records_of(path)]
        np.testing.assert_allclose(
            colors, [(200, 60, 30)] * 3, atol=40 if path.suffix == ".gif" else 6, err_msg=path.name
        )


def test_photos_get_annotated_pngs(tmp_path, estimator, photo):
    assert hough_pose("estimate", PHOTO, "-o", tmp_path / "one.png").status == 0
    drawn = annotate(frame := Frame(color=photo), estimator.estimate(frame))
    np.testing.assert_array_equal(Image.open(tmp_path / "one.png"), drawn)

    (photos := tmp_path / "photos").mkdir()
    shutil.copy(PHOTO, photos / "a.jpg")
    Image.new("RGB", (32, 32)).save(photos / "a.png")
    write_video(photos / "clip.mp4", [np.zeros((32, 32, 3), np.uint8)])
    assert hough_pose("estimate", photos, "-o", tmp_path / "all").status == 0
    assert sorted(path.name for path in (tmp_path / "all").iterdir()) == ["a.png", "a_2.png", "clip_000000.png"]
    np.testing.assert_array_equal(Image.open(tmp_path / "all/a.png"), drawn)
    assert "name a folder" in hough_pose("estimate", photos, "-o", tmp_path / "many.png").said


def test_a_name_that_is_not_utf_8_is_escaped_and_a_source_stays_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "=1+1").mkdir()
    shutil.copy(PHOTO, os.fsdecode(b"=1+1/caf\xe9.jpg"))
    assert hough_pose("estimate", "=1+1", "-o", "out.csv").status == 0
    assert [(row["source"], row["frame"]) for row in rows_of(tmp_path / "out.csv")] == [("'=1+1", r"caf\xe9.jpg")]
    assert hough_pose("estimate", "=1+1").lines[0]["frame"] == r"caf\xe9.jpg"


def test_labels_stay_whole_in_every_corner_make_room_for_each_other_and_grow_with_the_picture(estimator, photo):
    (head,) = estimator.estimate(Frame(color=photo))

    def label_size(side, *boxes):
        heads = [replace(head, id="h12", box=np.array(box, float), pixels=None, lfw_points=None) for box in boxes]
        image = annotate(Frame(color=np.full((side, side, 3), 128, np.uint8)), heads)
        return cv2.boundingRect((image.max(2) == 0).astype(np.uint8))[2:]

    whole = label_size(400, (200, 200, 230, 230))
    assert whole[1] > 10
    assert {label_size(400, (x, y, x + 30, y + 30)) for x in (0, 369) for y in (0, 369)} == {whole}
    assert label_size(400, (200, 200, 230, 230), (220, 200, 250, 230))[1] > 2 * whole[1] + 30
    assert label_size(2560, (900, 900, 1200, 1200))[1] > 3 * whole[1]

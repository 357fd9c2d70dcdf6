import csv
import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

from command_helpers import hough_pose, rows_of
from helpers import PHOTO, ROOT, SAMPLE, sample_truth
from hough_pose import Tracker
from hough_pose.commands import progress
from hough_pose.sources.bag import message_types, open_bag
from hough_pose.sources.biwi import BiwiSequence
from hough_pose_ros.cli import main


def run(*words):
    return main([str(word) for word in words])


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_estimate_writes_what_the_tracker_finds_in_every_format(biwi, tmp_path, estimator):
    assert run("estimate", biwi, *(f"--output={tmp_path}/heads.{kind}" for kind in ("jsonl", "CSV", "mp4"))) == 0
    sequence, tracker = BiwiSequence(biwi), Tracker(estimator)
    rows = csv.DictReader((tmp_path / "heads.CSV").read_text().splitlines())
    for number, line, row in zip(sequence.numbers, lines_of(tmp_path / "heads.jsonl"), rows, strict=True):
        (head,), (written,) = tracker.update(sequence.frame(number, ("depth", "color"))), line["heads"]
        assert line["frame"] == row["frame"] == f"frame_{number:05d}_depth.bin"
        assert written["id"] == row["id"] == head.id
        for name in ("position", "rotation", "centre", "landmarks", "covariance"):
            np.testing.assert_allclose(written[name], getattr(head, name), atol=1e-5)
        assert [float(row[axis]) for axis in "xyz"] == pytest.approx(head.position, abs=1e-6)
    assert cv2.VideoCapture(str(tmp_path / "heads.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == 4


def test_ids_are_not_shared_between_the_sequences_of_a_root(biwi, capsys):
    shutil.copytree(biwi, biwi.with_name("02"))
    assert run("estimate", biwi.parent) == 0
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert {(line["frame"][:2], line["heads"][0]["id"]) for line in lines} == {("01", "h1"), ("02", "h2")}


def test_depth_images_go_in_natural_order_and_their_names_stay_text_in_csv(tmp_path, frames):
    shutil.copy(SAMPLE / "camera.json", tmp_path)
    Image.fromarray(frames[0].depth).save(tmp_path / "=A10.PNG")
    Image.fromarray(np.zeros((360, 480), np.float32)).save(tmp_path / "=A2.tiff")
    Image.new("RGB", (8, 8)).save(tmp_path / "photo.png")
    assert run("estimate", tmp_path, "-o", tmp_path / "heads.csv") == 0
    rows = csv.DictReader((tmp_path / "heads.csv").read_text().splitlines())
    assert [(row["frame"], bool(row["x"])) for row in rows] == [("'=A2.tiff", False), *[("'=A10.PNG", True)] * 2]


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_bag_holds_the_whole_sequence_and_gives_the_same_heads(biwi, tmp_path, storage):
    assert run("bag", biwi, tmp_path / "bag", "--storage", storage) == 0
    with open_bag(tmp_path / "bag") as reader:
        counts = {connection.topic: connection.msgcount for connection in reader.connections}
        last = {one.topic: message_types().deserialize_cdr(data, one.msgtype) for one, _, data in reader.messages()}
    per_frame = ["/depth/image", "/depth/camera_info", "/color/image", "/color/camera_info", "/ground_truth/pose"]
    assert counts == dict.fromkeys(per_frame, 4) | {"/tf_static": 1}
    assert last["/tf_static"].transforms[0].transform.translation.x == pytest.approx(0.025)
    assert last["/ground_truth/pose"].pose.position.z == pytest.approx(sample_truth()[3][0][1][2])

    for source in (biwi, tmp_path / "bag"):
        assert run("estimate", source, "-o", tmp_path / f"{source.name}.jsonl") == 0
    for from_files, from_bag in zip(lines_of(tmp_path / "01.jsonl"), lines_of(tmp_path / "bag.jsonl"), strict=True):
        assert from_bag["heads"][0]["position"] == pytest.approx(from_files["heads"][0]["position"], abs=1e-5)


@pytest.mark.parametrize("command", ["estimate", "bag"])
def test_a_damaged_biwi_frame_is_named_and_skipped(biwi, tmp_path, command):
    damaged = biwi / "frame_00005_depth.bin"
    damaged.write_bytes(damaged.read_bytes()[:5000])
    result = hough_pose(command, biwi, "--output", tmp_path / "heads.jsonl")
    assert result.status == 0
    assert "frame_00005_depth.bin: the file is truncated" in result.said
    assert "3 frames" in result.out + result.said and "1 bad image skipped" in result.out + result.said


def test_several_inputs_make_one_table_and_a_useless_one_loses_none_of_the_others(biwi, tmp_path):
    (tmp_path / "broken.mp4").write_bytes(b"no video")
    result = hough_pose("estimate", biwi, tmp_path / "broken.mp4", PHOTO, "-o", tmp_path / "heads.csv")
    assert result.status == 1 and "broken.mp4: not a readable" in result.said
    assert [row["source"] for row in rows_of(tmp_path / "heads.csv")] == [str(biwi)] * 4 + [str(PHOTO)]
    result = hough_pose("estimate", biwi, tmp_path / "mistyped")
    assert (result.status, result.lines) == (1, [])


def test_json_has_every_field_of_a_head(estimator, frames):
    head = estimator.estimate(frames[0])[0]
    written = hough_pose("estimate", SAMPLE / "000_depth.png").lines[0]["heads"][0]
    assert {name for name in dir(head) if name[0] != "_" and not callable(getattr(head, name))} <= set(written)
    assert written["middle"] == pytest.approx(head.middle, abs=1e-6)


def test_min_score_drops_heads(estimator, frames):
    best, second = (head.score for head in estimator.estimate(frames[0]))
    result = hough_pose("estimate", SAMPLE / "000_depth.png", "--min-score", (best + second) / 2)
    assert [head["score"] for head in result.lines[0]["heads"]] == [best]
    with pytest.raises(SystemExit):
        hough_pose("estimate", SAMPLE, "--min-score", 50)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_long_work_shows_a_progress_bar_on_a_terminal(biwi, tmp_path, monkeypatch, is_terminal):
    monkeypatch.setattr(progress, "PATIENCE", 0)
    result = hough_pose("estimate", biwi, "-o", tmp_path / "heads.csv", is_terminal=is_terminal)
    assert ("0/4" in result.said) == is_terminal


def test_photos_and_tables_do_not_wait_for_the_libraries_of_other_formats():
    script = (
        f"import sys, hough_pose_ros.cli as cli; cli.main(['estimate', {str(PHOTO.parent)!r}]); print(*sys.modules)"
    )
    output = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    loaded = set(output.splitlines()[-1].split())
    assert "PIL" in loaded and not loaded & {"av", "tqdm", "rosbags"}


def test_an_existing_output_is_replaced_only_when_asked(biwi, tmp_path):
    output = tmp_path / "heads.jsonl"
    output.write_text("mine")
    assert run("estimate", biwi, "-o", output) == run("bag", biwi, output) == 1
    assert output.read_text() == "mine"
    assert run("estimate", biwi, "-o", output, "--overwrite") == 0
    assert len(lines_of(output)) == 4


def test_inputs_that_cannot_be_used_say_why(biwi, tmp_path, capsys):
    shutil.copy(SAMPLE / "000_depth.png", tmp_path)
    for source, cause in {
        tmp_path / "nowhere": "no such file",
        tmp_path / "000_depth.png": "camera.json: the calibration is missing",
        biwi / "depth.cal": "not a readable image",
    }.items():
        assert run("estimate", source) == 1
        assert cause in capsys.readouterr().err


def test_bench_times_both_modes(capsys):
    assert run("bench", SAMPLE, "--frames", 5) == 0
    assert [line.split()[-2] for line in capsys.readouterr().out.splitlines()[2:]] == ["2.00", "2.00"]

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from helpers import PHOTO_CAMERA, SAMPLE, degrees_between, nearest_first, sample_truth
from hough_pose import Estimator, Frame, InputError
from hough_pose.models.manifest import Model
from hough_pose.sources.recording import Record
from hough_pose_ros.cli import main as hough_pose
from hough_pose_train.cli import main
from hough_pose_train.data.dataset import Dataset
from hough_pose_train.data.own import OwnRecording, write_own
from hough_pose_train.training.checkpoint import checkpoint_path, load_checkpoint


@pytest.fixture
def own(biwi, tmp_path):
    assert hough_pose(["bag", str(biwi), str(tmp_path / "bag")]) == 0
    assert main(["convert", str(tmp_path / "bag"), f"--out={tmp_path}/own"]) == 0
    return tmp_path / "own"


def test_a_bag_s_true_poses_become_labels_for_depth_and_for_colour(own, frames):
    recording = OwnRecording(own)
    (rotation, position), view = sample_truth()[2][0], recording[2]
    np.testing.assert_allclose(view.heads["position"][0], position, atol=1e-4)
    assert degrees_between(view.heads["rotation"][0], rotation) < 0.01 and np.isnan(view.heads["landmarks"]).all()
    face = list(recording.photos())[2].read().faces[0]
    face_centre = position + rotation @ (-0.03, 0, -0.03) - (0.025, 0, 0)
    np.testing.assert_allclose(face["face_centre"], frames[0].depth_camera.project(face_centre), atol=0.1)
    assert face["size"] == pytest.approx(0.18 * 525 / face_centre[2], rel=0.03)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"depth": "a.png", "heads": [{"postion": [0, 0, 1]}]}', "no label postion"),
        ('{"depth": "a.png", "heads": [{"position": [0, 0, 900]}]}', "in metres"),
        ('{"depth": "a.png", "heads": [{"pixels": [[1, 2]]}]}', "68 or 70"),
        ('{"depth": "a.png", "heads": [{"position": [null, 0, 1]}]}', "position must be finite"),
        ('{"depth": "a.png", "heads": [{"position": [NaN, 0, 1]}]}', "position must be finite"),
        ('{"depth": "a.png", "heads": [{"rotation": [0, 0, 0, 0, 0, 0, 0, 0, 0]}]}', "unit vectors"),
        ('{"depth": "a.png", "heads": [{"rotation": [1, 0, 0, 0, 1, 0, 0, 0, -1]}]}', "right-handed"),
        ('{"depth": "a.png", "heads": [{"quaternion": [10, 20, 30, 1]}]}', "length 1"),
        ('{"color": "a.png", "heads": [{"box": [179, 50, 93, 128]}]}', "x0, y0, x1, y1"),
        ('{"color": "a.png", "heads": [{"pose_class": 45}]}', "pose_class is one of"),
        (json.dumps({"depth": "a", "heads": [{"position": [0, 0, 1], "landmarks": [[0, 0, 1e3]] * 70}]}), "in metres"),
        ('{"heads": []}', "names no"),
        ("depth,x,y,z", "not a JSON object"),
    ],
)
def test_a_bad_label_names_its_line(tmp_path, line, cause):
    (tmp_path / "labels.jsonl").write_text('{"color": "a.jpg", "heads": []}\r\n\r\n' + line, "utf-8-sig")
    with pytest.raises(InputError, match=f"line 3.*{cause}"):
        OwnRecording(tmp_path)


def test_fine_tuning_keeps_the_other_modality_the_landmarks_and_the_record(own, tmp_path, frames, estimator):
    lines = [json.loads(line) for line in (own / "labels.jsonl").read_text().splitlines()]
    del lines[0]["heads"][0]["rotation"]
    (own / "labels.jsonl").write_text("\n".join(map(json.dumps, lines)))
    command = ["train", "depth", f"--data={own}", f"--out={tmp_path}/run"]
    command += ["--set=stages.refine.batch_size=8", "--set=stages.search.batch_size=4"]
    assert main([*command, "--init=shipped", "--stage=search", "--minutes=0.02"]) == 0
    assert main([*command, "--minutes=0.04"]) == 0, "a run is extended without naming its start again"
    tuned = Estimator(tmp_path / "run/model")
    assert tuned.model.modalities["color"] == estimator.model.modalities["color"]
    before, after = (nearest_first(one.estimate(frames[9]))[0] for one in (estimator, tuned))
    assert np.abs(after.landmarks - before.landmarks).max() < 0.01
    assert "own recordings" in (tuned.model.folder / "README.md").read_text()
    assert json.loads((tmp_path / "run/run-data.json").read_text())["own_frames"] == 4
    (events,) = (tmp_path / "run/tensorboard/refine").iterdir()
    assert b"loss/rotation" in events.read_bytes() and b"PNG" in events.read_bytes()


def test_two_processes_train_one_colour_model_from_boxes_and_points(tmp_path, photo, astronaut):
    Image.fromarray(photo).save(tmp_path / "a.jpg")
    heads = [{"box": astronaut.box.tolist()}], [{"pixels": astronaut.pixels.tolist()}]
    (tmp_path / "labels.jsonl").write_text("\n".join(json.dumps({"color": "a.jpg", "heads": one}) for one in heads))
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    command += [f"--master-port={20000 + os.getpid() % 9999}", "-m", "hough_pose_train", "train", "color"]
    command += [f"--data={tmp_path}", f"--out={tmp_path}/run", "--init=shipped", "--stage=refine", "--minutes=0.05"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    subprocess.run(
        [*command, "--set=device=cpu", "--set=stages.refine.batch_size=4"], env=environment, check=True, timeout=200
    )
    state = load_checkpoint(checkpoint_path(tmp_path / "run", "refine"))
    assert state["history"][-1]["examples"] == 2 * 4 * state["step"] > 0
    (head,) = Estimator(tmp_path / "run/model").estimate(Frame(color=photo, color_camera=PHOTO_CAMERA))
    assert np.abs(head.pixels - astronaut.pixels).mean() < 1.5


def write_pairs(folder, relabel=list):
    """The sample's first frames, each with both people's labels, after `relabel`."""
    folder.mkdir(parents=True)
    shutil.copy(SAMPLE / "camera.json", folder)
    lines = []
    for number, truth in enumerate(sample_truth()[:4]):
        shutil.copy(SAMPLE / (name := f"{number:03d}_depth.png"), folder)
        heads = [{"rotation": rotation.tolist(), "position": position.tolist()} for rotation, position in truth]
        lines.append(json.dumps({"depth": name, "heads": relabel(heads)}))
    (folder / "labels.jsonl").write_text("\n".join(lines))
    return folder


def evaluated(root):
    assert main(["evaluate", f"--data={root}", f"--out={root}-report"]) == 0
    return json.loads((root.with_name(f"{root.name}-report") / "report.json").read_text())


def test_every_labelled_head_is_scored_against_the_nearest_in_folders_at_any_depth(tmp_path):
    write_pairs(tmp_path / "data/top")
    for index in range(2):
        write_pairs(tmp_path / f"data/a/b/{index}", lambda heads, index=index: [heads[index]])
    counts = {
        name: (one["heads"], one["missed"], one["false_heads"]) for name, one in evaluated(tmp_path / "data").items()
    }
    assert counts == {"data/top": (8, 0, 0), "data/a/b/0": (4, 0, 4), "data/a/b/1": (4, 0, 4)}


def test_boxes_and_pixels_are_scored_without_a_pose(tmp_path, photo, astronaut):
    (folder := tmp_path / "own").mkdir()
    Image.fromarray(photo).save(folder / "a.png")
    heads = (
        [{"box": astronaut.box.tolist()}, {"box": [0, 0, 50, 50]}],
        [{"pixels": (astronaut.pixels + (3, 0)).tolist()}],
    )
    (folder / "labels.jsonl").write_text("\n".join(json.dumps({"color": "a.png", "heads": one}) for one in heads))
    figures = evaluated(folder)["own"]
    assert (figures["heads"], figures["found"], figures["false_heads"]) == (3, 2, 0)
    assert figures["landmark_error_px"] == pytest.approx(3, abs=0.4)


def test_depth_frames_that_lack_a_position_are_counted(tmp_path, caplog):
    write_pairs(tmp_path / "whole")
    write_pairs(tmp_path / "partly", lambda heads: [heads[0], {"rotation": heads[1]["rotation"]}])
    assert Dataset(tmp_path).summary["own_frames"] == 4
    assert ["partly: 4 depth frames are left out" in message for message in caplog.messages] == [True]


def test_depth_in_another_unit_is_trained_on_in_millimetres(tmp_path):
    folder = write_pairs(tmp_path / "own")
    expected = OwnRecording(folder)[0].depth
    Image.fromarray(expected * 5).save(folder / "000_depth.png")
    camera = json.loads((folder / "camera.json").read_text())
    (folder / "camera.json").write_text(json.dumps(camera | {"depth_scale": 0.0002}))
    np.testing.assert_array_equal(OwnRecording(folder)[0].depth, expected)


def test_a_model_outputs_the_landmarks_that_it_learnt_from_own_labels(tmp_path):
    folder = write_pairs(tmp_path / "own", lambda heads: [one | {"landmarks": [one["position"]] * 70} for one in heads])
    sizes = ["--set=stages.refine.batch_size=4", "--set=stages.search.batch_size=2"]
    small = ["--set=stages.refine.int8=false", "--set=stages.search.int8=false"]
    assert main(["train", "depth", f"--data={folder}", f"--out={tmp_path}/run", "--minutes=0.01", *sizes, *small]) == 0
    assert "shape" in Model.open(tmp_path / "run/model").modalities["depth"]["refine"].outputs


def test_poses_that_cannot_be_true_are_skipped_and_counted(frames, tmp_path):
    rotation, position = sample_truth()[0][0]
    records = [Record(str(n), frames[0], (rotation, position * factor)) for n, factor in enumerate((1, np.nan, -1))]
    assert write_own(records, tmp_path / "own") == (1, 2)
    assert len(OwnRecording(tmp_path / "own").overviews) == 1

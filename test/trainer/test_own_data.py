import json
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from helpers import PHOTO_CAMERA, degrees_between, nearest_first, sample_truth
from hough_pose import Estimator, Frame, InputError
from hough_pose_ros.cli import main as hough_pose
from hough_pose_train.cli import main
from hough_pose_train.data.own import OwnRecording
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
    anchor = position + rotation @ (-0.03, 0, -0.03) - (0.025, 0, 0)
    np.testing.assert_allclose(face["anchor"], frames[0].depth_camera.project(anchor), atol=0.1)
    assert face["size"] == pytest.approx(0.18 * 525 / anchor[2], rel=0.03)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"depth": "a.png", "heads": [{"postion": [0, 0, 1]}]}', "no label postion"),
        ('{"depth": "a.png", "heads": [{"position": [0, 0, 900]}]}', "in metres"),
        ('{"depth": "a.png", "heads": [{"pixels": [[1, 2]]}]}', "68 or 70"),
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
    command = ["train", "depth", "--init=shipped", f"--data={own}", f"--out={tmp_path}/run", "--minutes=0.04"]
    assert main([*command, "--set=stages.refine.batch_size=8", "--set=stages.search.batch_size=4"]) == 0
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

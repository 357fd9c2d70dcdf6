"""The eye and appearance stages: their rendered data, their training, and model-labelled folders."""

import json

import numpy as np
import pytest
from numpy.random import default_rng

from command_helpers import hough_pose
from helpers import PHOTO, REAL_DATA, SAMPLE, needs_real_data
from hough_pose import Estimator, Frame
from hough_pose.geometry.eye import IRIS
from hough_pose.geometry.resample import as_grey
from hough_pose_train.cli import main
from hough_pose_train.data.eye_shards import lid_gap
from hough_pose_train.data.own import OwnRecording
from hough_pose_train.data.pictures import Pictures
from hough_pose_train.evaluation.eyes import blinks
from hough_pose_train.evaluation.own import own_figures
from hough_pose_train.synthesis.eye import rendered
from hough_pose_train.tasks.eyes import EyeTask, real_gaze


@pytest.mark.parametrize("gaze", [(0.4, 0), (-0.3, 0.15)])
def test_a_rendered_iris_lies_where_its_label_and_its_gaze_say(eye, gaze):
    image, label = eye
    drawn = [rendered(default_rng(seed), image, label["points"], np.zeros(2), np.array(gaze)) for seed in range(20)]
    mean = label.copy()
    mean["points"], mean["gaze"] = np.mean([one.points for one in drawn], 0), gaze
    np.testing.assert_allclose(real_gaze(mean), gaze, atol=0.04)
    x, y = np.rint(mean["points"][IRIS]).astype(int)
    assert np.mean([as_grey(one.image)[y] for one in drawn], 0)[30:58].argmin() + 30 == pytest.approx(x, abs=3)


def test_a_shut_eye_has_no_gap(eye):
    image, label = eye
    assert lid_gap(rendered(default_rng(0), image, label["points"], np.zeros(2), np.zeros(2), 1).points) < 1e-4


def test_the_shipped_network_reads_the_examples_as_they_are_labelled(face_shards, estimator):
    rng, pictures, network = default_rng(0), Pictures(face_shards), estimator._attributes[0][1]._network
    examples = [one for one in (EyeTask().example(rng, pictures) for _ in range(150)) if one["gaze_weight"]]
    batch = {name: np.array([one[name] for one in examples]) for name in examples[0]}
    outputs = network(image=batch["image"], facing=batch["facing"].astype("f4"))
    assert np.median(np.linalg.norm(outputs["points"] - batch["true_points"], axis=2)[:, IRIS]) < 0.001
    assert np.median(np.linalg.norm(outputs["gaze"] - batch["true_gaze"], axis=1)) < 0.2


@pytest.mark.parametrize("stage", ["eyes", "appearance"])
def test_a_stage_fine_tunes_alone_and_leaves_the_others_as_they_are(face_shards, tmp_path, photo, estimator, stage):
    options = f"--data={face_shards}", f"--out={tmp_path}", "--init=shipped", "--minutes=0.01"
    assert main(["train", stage, *options, f"--set=stages.{stage}.batch_size=8"]) == 0
    tuned = Estimator(tmp_path / "model")
    before, after = (one.model.modalities["color"] for one in (estimator, tuned))
    assert [name for name in before if before[name] != after[name]] == [stage]
    assert tuned.estimate(Frame(color=photo))[0].looks_by == "eyes"


@pytest.mark.parametrize("source", [PHOTO, SAMPLE / "000_depth.png"])
def test_estimate_writes_a_folder_that_the_trainer_reads_as_model_labelled(tmp_path, estimator, source):
    assert hough_pose("estimate", source, "--labels", tmp_path / "own").status == 0
    assert json.loads((tmp_path / "own/labels.jsonl").read_text())["labelled_by"] == "model"
    figures = own_figures(estimator, OwnRecording(tmp_path / "own"))
    assert figures["found"] == figures["heads"] > 0 and figures["model_labelled_frames"] == 1
    assert figures["landmark_error_px"] < 0.01
    assert "already exists" in hough_pose("estimate", source, "--labels", tmp_path / "own", "--overwrite").said


@needs_real_data
def test_real_blinks_are_found(estimator):
    figures = blinks(estimator, REAL_DATA / "clips/blinks.mp4")
    assert figures["found"] >= 0.9 * figures["blinks"] > 0

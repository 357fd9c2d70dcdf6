import json
import shutil

import numpy as np
import pytest
import torch
from torch.nn import functional

from helpers import PHOTO_CAMERA, degrees_between, sample_truth, write_biwi
from hough_pose import Estimator, Frame
from hough_pose.detection.detections import LFW_POINTS, NOBODY
from hough_pose.detection.detector import CameraImage, SearchOptions
from hough_pose.detection.paper import PaperColorDetector, PaperDepthDetector
from hough_pose.geometry import paper_patches as paper
from hough_pose.geometry.face import CENTRE
from hough_pose.networks import build_network
from hough_pose_train.cli import main
from hough_pose_train.evaluation.paper_protocols import biwi_splits
from hough_pose_train.tasks.paper import PaperColorTask, _angles
from hough_pose_train.training.optimizer import Nesterov

SMALL = ["--set=stages.patches.arguments={kernels: 4, units: 8}", "--set=stages.patches.batch_size=8", "--minutes=0.01"]


def test_the_networks_have_the_paper_s_sizes():
    with torch.device("meta"):
        depth, color = (build_network(name, {}) for name in ("paper_depth", "paper_color"))
    assert round(sum(value.numel() for value in depth.parameters()) / 1e6, 1) == 35.7
    assert color.connected.weight.shape == (2048, 48, 4, 4)


@pytest.mark.parametrize("name", ["paper_depth", "paper_color"])
def test_one_pass_over_an_image_equals_its_patches_at_stride_4(name):
    torch.manual_seed(0)
    network = build_network(name, {"kernels": 6, "units": 16})
    side, image = network.patch, network.example_inputs()["image"][:1] * 100
    dense = network.eval()(image)["votes"][0]
    assert dense.shape[1:] == (3, 5)
    for row, column in np.ndindex(3, 5):
        patch = image[:, 4 * row : 4 * row + side, 4 * column : 4 * column + side]
        torch.testing.assert_close(
            network.train()(patch)["votes"].flatten(), dense[:, row, column], atol=1e-4, rtol=1e-4
        )


def test_the_response_normalisation_is_krizhevsky_s_and_so_is_its_gradient():
    features, pull = (torch.rand(2, 48, 3, 3) * 100).requires_grad_(), torch.randn(2, 48, 3, 3)
    expected = functional.local_response_norm(features, 5, alpha=5e-4, beta=0.75, k=2)  # torch divides alpha by 5
    ours = build_network("paper_color", {}).normalise_responses(features)
    torch.testing.assert_close(ours, expected)
    torch.testing.assert_close(*(torch.autograd.grad(one, features, pull) for one in (ours, expected)))


def test_background_patches_and_missing_targets_teach_only_what_is_known():
    votes, targets = torch.ones(2, 26, 1, 1, requires_grad=True), torch.full((2, 20), torch.nan)
    targets[0, :18] = 3
    batch = {"is_foreground": torch.tensor([1.0, 0]), "targets": targets, "pose_class": torch.tensor([2, torch.nan])}
    losses = PaperColorTask(regression=0.5).losses({"votes": votes}, batch)
    sum(losses.values()).backward()
    assert losses["regression"].item() == pytest.approx(0.5 * (18 * 2**2 / 2) / 2)
    assert (votes.grad[..., 0, 0] != 0).tolist() == [[True] * 19 + [False] * 2 + [True] * 5, [True] + [False] * 25]


def test_the_rate_decays_and_the_momentum_rises_as_in_the_paper():
    optimizer, seen = Nesterov(build_network("paper_color", {"kernels": 2, "units": 2}), 0.0005), []
    for step, progress in ((0, 0), (250, 1.5 / 1500), (10**5, 0.5)):
        optimizer.step(0.01, step, progress)
        seen += [optimizer.state_dict()[0]["param_groups"][0][key] for key in ("lr", "momentum")]
    assert seen == pytest.approx([0.01, 0.5, 0.01 * 0.998, 0.75, 0.01 * 0.998**750, 0.95])


def oracle(patch, votes_at):
    """A network that gives every patch the votes that a function has for its centre and that pixel's value."""

    def network(image):
        rows, columns = (np.arange(0, side - patch + 1, 4) + patch // 2 for side in image.shape[1:3])
        centres = np.dstack(np.meshgrid(columns, rows))
        return {"votes": votes_at(centres, image[0, centres[..., 1], centres[..., 0]]).transpose(2, 0, 1)[None]}

    return network


def test_right_depth_votes_give_the_true_pose_despite_wild_ones(frames):
    (rotation, position), rng = sample_truth()[0][0], np.random.default_rng(0)
    depth = frames[0].depth.copy()
    depth[0, 0] = 1000  # so that the pass starts at the image's corner
    camera, centre = paper.at_biwi_focal(depth, frames[0].depth_camera)[1], position + rotation @ CENTRE
    angles = _angles(np.array([(rotation,)], [("rotation", "f4", (3, 3))]))

    def votes_at(centres, ranges):
        offsets = centre - camera.rays(centres - 50) * ranges
        logits = np.where(np.linalg.norm(offsets, axis=2) < 0.12, 6, 4)  # 0.998 and 0.982
        offsets += rng.normal(0, 0.08, offsets.shape) * (rng.random(ranges.shape) < 0.2)
        return np.dstack([logits, offsets / paper.OFFSET_UNIT, np.broadcast_to(angles, offsets.shape)])

    detector = PaperDepthDetector(oracle(100, votes_at), 0.99, 10)
    found = detector.detect(CameraImage(depth, frames[0].depth_camera), NOBODY, SearchOptions())
    assert np.linalg.norm(found.position - position) < 0.002 and degrees_between(found.rotation[0], rotation) < 0.01


def test_right_colour_votes_give_the_points_the_class_and_a_fitted_pose(photo, astronaut):
    def votes_at(centres, _):
        offsets = (astronaut.lfw_points - centres[:, :, None]) / paper.POINT_UNIT
        logits = np.where(np.linalg.norm(offsets.mean(2), axis=2) < 3, 6, 4)
        return np.dstack(
            [logits, offsets.reshape(*logits.shape, 20), np.broadcast_to(np.eye(5)[3], (*logits.shape, 5))]
        )

    found = PaperColorDetector(oracle(40, votes_at), 0.99, 10).detect(
        CameraImage(photo, PHOTO_CAMERA), NOBODY, SearchOptions()
    )
    pixels = PHOTO_CAMERA.project(found.points[0, LFW_POINTS] @ found.rotation[0].T + found.position)
    np.testing.assert_allclose(pixels, astronaut.lfw_points, atol=0.01)
    assert found.class_chances.argmax() == 3 and degrees_between(found.rotation[0], astronaut.rotation) < 20
    assert found.position[0, 2] == pytest.approx(astronaut.position[2], rel=0.12)
    detector = PaperColorDetector(oracle(40, votes_at), 0.99, 10, class_shares=(1, 1, 1, 6, 0.9))
    assert (
        detector.detect(CameraImage(photo, PHOTO_CAMERA), NOBODY, SearchOptions()).class_chances.argmax() == 4
    )  # 3 is merely common


def test_no_person_is_on_both_sides_of_a_biwi_split():
    splits = biwi_splits([f"{number:02d}" for number in range(1, 25)], 50)
    for tested in splits:
        twins = [
            (first in tested) + (second in tested)
            for first, second in (("02", "21"), ("03", "15"), ("05", "18"), ("07", "22"))
        ]
        assert 1 not in twins and len(tested) == 2 + twins.count(2)
    assert len(set(map(tuple, splits[:5]))) == 5


def report_of(folder, name):
    assert (folder / f"{name}.png").stat().st_size and "| Paper |" in (folder / f"{name}.md").read_text()
    return json.loads((folder / f"{name}.json").read_text())


def test_the_biwi_protocol_takes_any_model_and_trains_without_the_test_people(tmp_path, frames, capsys):
    for name in ("01", "02", "04", "21"):
        write_biwi(tmp_path / "biwi" / name, frames[:1])
    command = ["protocol", "biwi", f"--data={tmp_path}/biwi"]
    assert main([*command, f"--out={tmp_path}/shipped"]) == 0
    report = report_of(tmp_path / "shipped", "biwi")
    assert len(report["splits"]) == 5 and report["all"]["Missed"]["mean"] == 0
    assert report["all"]["Centre (mm)"]["mean"] < 6 and report["all"]["Within 20° (%)"]["mean"] == 100

    assert main([*command, f"--out={tmp_path}/paper", "--recipe=paper-depth", "--splits=1", *SMALL]) == 0
    model, tested = (
        tmp_path / "paper/split0/model",
        report_of(tmp_path / "paper", "biwi")["splits"][0]["tested"].split(),
    )
    training = Estimator(model).model.modalities["depth"]["patches"].training
    assert training["history"][0]["data"]["biwi_frames"] == 4 - len(tested)
    assert main([*command, f"--out={tmp_path}/leak", f"--model={model}"]) == 1
    assert "may have trained on" in capsys.readouterr().err


def test_the_lfw_and_cofw_protocols_and_a_paper_model_in_the_estimator(photo_sets, tmp_path, photo):
    for name in ("lfw", "cofw"):
        assert main(["protocol", name, f"--data={photo_sets}", f"--out={tmp_path}"]) == 0
        assert report_of(tmp_path, name)["all"]["Point error (%)"]["mean"] < 2
    root = shutil.copytree(photo_sets / "lfw", tmp_path / "lfw")
    always = ["--set=stages.patches.settings={threshold: 0.0, least_votes: 1}", "--splits=2"]
    assert (
        main(["protocol", "lfw", f"--data={root}", f"--out={tmp_path}/paper", "--recipe=paper-color", *SMALL, *always])
        == 0
    )
    assert [one["tested"] for one in report_of(tmp_path / "paper", "lfw")["splits"]] == ["fold 0", "fold 1"]
    head = Estimator(tmp_path / "paper/fold1/model").estimate(Frame(color=photo[:120, :120]))[0]
    assert head.lfw_points.shape == (10, 2) and head.landmarks is None and head.covariance is None

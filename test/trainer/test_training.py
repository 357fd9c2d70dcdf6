import json

import numpy as np
import pytest
import torch

from helpers import write_biwi
from hough_pose import Estimator
from hough_pose.geometry.crop import FACE_PLANE, OFFSETS
from hough_pose.networks import build_network
from hough_pose_train.cli import main
from hough_pose_train.data.dataset import Dataset
from hough_pose_train.tasks.depth_refine import DepthRefineTask
from hough_pose_train.tasks.depth_search import DepthSearchTask
from hough_pose_train.training.batches import Batches
from hough_pose_train.training.checkpoint import checkpoint_path, load_checkpoint
from hough_pose_train.training.muon import MatrixMuon
from hough_pose_train.training.optimizer import Muon


def batch_of(task, folder, size):
    return {
        key: torch.from_numpy(value) for key, value in next(iter(Batches(task, Dataset(folder), size, (0,)))).items()
    }


def losses_of(task, network, batch):
    return task.losses(network(*(batch[name] for name in network.example_inputs())), batch)


@pytest.mark.parametrize(
    ("name", "task", "term"),
    [("depth_search", DepthSearchTask(), "offset"), ("depth_refine", DepthRefineTask(), "rotation")],
)
def test_each_network_learns_a_batch(biwi, name, task, term):
    torch.manual_seed(0)
    network, batch, history = build_network(name, {}).to(memory_format=torch.channels_last), batch_of(task, biwi, 6), []
    optimizer = Muon(network, 0)
    for step in range(80):
        losses = losses_of(task, network, batch)
        network.zero_grad()
        sum(losses.values()).backward()
        optimizer.step(0.002, 100 + step, step / 80)
        history.append(losses[term].item())
    assert history[-1] < 0.6 * history[0]


def test_missing_targets_get_no_gradient(biwi):
    network = build_network("depth_refine", {})
    sum(losses_of(DepthRefineTask(), network, batch_of(DepthRefineTask(), biwi, 4)).values()).backward()
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())
    assert not network.describe.weight.grad[: 4 * 70].any(), "Biwi has no landmarks"


def test_augmented_labels_stay_on_the_face(biwi):
    """Mirrored or not, the labelled sellion lies on the cropped surface and the labelled frame is right-handed."""
    batch = batch_of(DepthRefineTask(), biwi, 40)
    batch = {key: value[batch["true_position"][:, 0].isfinite()] for key, value in batch.items()}
    assert 20 < len(batch["depth"]) < 40, "some are negatives"
    np.testing.assert_allclose(torch.linalg.det(batch["true_rotation"]), 1, atol=1e-3)
    gaps = []
    for depth, distance, (x, y, z) in zip(
        *(batch[key].numpy() for key in ("depth", "distance", "true_position")), strict=True
    ):
        column, row = (
            2 * np.abs(OFFSETS - offset * (distance - FACE_PLANE) / (distance + z)).argmin() for offset in (x, y)
        )
        gaps.append(abs(depth[row, column] - distance - z))
    assert np.median(gaps) < 0.01


@pytest.fixture(scope="module")
def run(tmp_path_factory, frames):
    """A short run on a Biwi root, in a folder that already exists."""
    data, out = tmp_path_factory.mktemp("biwi"), tmp_path_factory.mktemp("run")
    write_biwi(data / "01", frames[:3])
    command = ["train", "depth", f"--data={data}", f"--out={out}", "--set=stages.refine.batch_size=8"]
    assert main([*command, "--minutes=0.05"]) == 0
    return command, out


def test_a_run_leaves_a_model_that_loads_and_says_how_it_was_made(run, frames):
    estimator = Estimator(run[1] / "model")
    estimator.min_score = 0
    assert {path.suffix for path in estimator.model.folder.iterdir()} == {".onnx", ".safetensors", ".json", ".md"}
    assert "3 biwi frames" in (estimator.model.folder / "README.md").read_text()
    assert not any(b"hough_pose/networks" in path.read_bytes() for path in estimator.model.folder.iterdir())
    start = Estimator().search(frames[0]).heads[0].proposals()
    (found,) = estimator.describe(frames[0], estimator.follow(frames[0], start, 0).heads)
    assert np.linalg.det(found.rotation) == pytest.approx(1, abs=1e-4)
    assert found.landmarks is None, "a model that never saw landmarks must not output any"


def test_a_longer_time_box_resumes_the_run(run):
    command, out = run
    before = load_checkpoint(checkpoint_path(out, "refine"))
    assert main([*command, "--minutes=0.15", "--stage=refine"]) == 0
    after = load_checkpoint(checkpoint_path(out, "refine"))
    assert after["step"] > before["step"]
    assert after["history"][0]["examples"] == 8 * after["step"]
    assert json.loads((out / "refine-losses.jsonl").read_text().splitlines()[-1])["step"] == after["step"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--set=stages.refine.batchsize=4"], "batchsize"),
        (["--set=minutes=soon"], "soon"),
        (["--set=stages.refine.batch_size=0"], "batch_size"),
        (["--set=stages.search.arguments.width=4"], "width"),
        (["--set=modality=Depth"], "modality 'Depth'"),
        (["--set=stages.refine.optimizer=adam"], "no optimizer 'adam'"),
        (["--set=stages.search.loss_weights.offset=2"], "no weights"),
        (["--init=nowhere"], "nowhere/manifest.json"),
        (["--stage=refin"], "no stage refin"),
        (["--set=device=cuda:99"], "is not there"),
    ],
)
def test_a_mistake_in_the_recipe_is_named(biwi, tmp_path, capsys, options, cause):
    assert main(["train", "depth", f"--data={biwi}", f"--out={tmp_path}/run", *options]) == 1
    assert cause in capsys.readouterr().err


def test_a_model_that_the_run_did_not_make_is_not_replaced(biwi, tmp_path, capsys):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/manifest.json").write_text("mine")
    assert main(["train", "depth", f"--data={biwi}", f"--out={tmp_path}", "--minutes=0.01"]) == 1
    assert "would be replaced" in capsys.readouterr().err


def test_a_finished_run_is_left_alone_and_cannot_change_its_start(run, biwi, capsys):
    command, out = run
    before = (out / "run-data.json").read_bytes(), (out / "run-recipe.yaml").read_bytes()
    assert main([*command, "--minutes=0.01", f"--data={biwi}"]) == 0
    assert "minutes are spent" in capsys.readouterr().out
    assert main([*command, "--minutes=1", "--init=shipped"]) == 1
    assert "began from random weights" in capsys.readouterr().err
    assert main([*command, "--minutes=1", "--set=stages.refine.arguments.widths=[8,8,8,8]"]) == 1
    assert before == ((out / "run-data.json").read_bytes(), (out / "run-recipe.yaml").read_bytes())


@pytest.mark.parametrize("shape", [(8, 20), (20, 8)])
def test_muon_takes_the_steps_of_torch_s_own(shape):
    torch.manual_seed(0)
    ours, theirs = (start := torch.randn(shape)).clone(), start.clone()
    optimizers = MatrixMuon([ours], 0.1), torch.optim.Muon([theirs], 0.1, 0.1, 0.9, adjust_lr_fn="match_rms_adamw")
    optimizers[0].param_groups[0]["lr"] = 0.1
    for _ in range(3):
        ours.grad = theirs.grad = torch.randn(shape)
        for optimizer in optimizers:
            optimizer.step()
    assert (ours - theirs).norm() < 0.05 * (theirs - start).norm()

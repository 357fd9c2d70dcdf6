"""The CUDA paths: on torch's fake tensors, which have only devices, types and shapes, and on a card if there is one."""

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.autograd.function import BackwardCFunction

from hough_pose.backends.torch_runner import TorchRunner
from hough_pose.models.manifest import Model
from hough_pose.networks import build_network
from hough_pose_train.cli import main
from hough_pose_train.data import open_data
from hough_pose_train.tasks.task import Varying, constant
from hough_pose_train.training.batches import Batches, stage_task
from hough_pose_train.training.recipe import load_recipe

RECIPES = {name: load_recipe(name) for name in ("depth", "color", "eyes", "appearance", "paper-depth", "paper-color")}
SHIPPED = Model.open()


@pytest.fixture
def folder_for(biwi, photo_sets, face_shards):
    return lambda name: biwi if "depth" in name else photo_sets if "color" in name else face_shards


@pytest.fixture
def fake_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda.amp.common, "amp_definitely_not_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda *_, **__: True)
    constant.cache_clear()
    yield FakeTensorMode(allow_non_fake_inputs=True)
    constant.cache_clear()


def on_gpu(tensor):
    return torch.empty(tensor.shape, dtype=tensor.dtype, device="cuda", requires_grad=tensor.requires_grad)


def moved_to_gpu(network):
    """Only what `to` would move, so a tensor that a network holds in any other way stays behind and is caught."""
    for module in network.modules():
        module._parameters = {name: one if one is None else on_gpu(one) for name, one in module._parameters.items()}
        module._buffers = {name: one if one is None else on_gpu(one) for name, one in module._buffers.items()}
    return network


def own_gradients(loss):
    """The nodes whose backward pass we wrote. Autograd's engine needs a card, and its own nodes cast by themselves."""
    nodes, seen = [loss.grad_fn], set()
    while nodes:
        if (node := nodes.pop()) is not None and node not in seen:
            seen.add(node)
            nodes += [parent for parent, _ in node.next_functions]
    return [node for node in seen if isinstance(node, BackwardCFunction)]


@pytest.mark.parametrize(("recipe", "name"), [(key, name) for key, one in RECIPES.items() for name in one.stages])
def test_a_training_step_keeps_its_devices_and_types_on_a_fake_gpu(fake_gpu, folder_for, recipe, name):
    stage = RECIPES[recipe].stages[name]
    task, network = stage_task(stage.network, stage.task), build_network(stage.network, stage.arguments)
    examples = next(iter(Batches(task, open_data(RECIPES[recipe].modality, folder_for(recipe)), 2, (0,))))
    examples, inputs = {key: torch.from_numpy(one) for key, one in examples.items()}, list(network.example_inputs())
    with fake_gpu:
        batch = {key: on_gpu(one) for key, one in examples.items()}
        batch = task.vary(batch) if isinstance(task, Varying) else batch
        with torch.autocast("cuda", torch.bfloat16):
            outputs = moved_to_gpu(network)(*(batch[key] for key in inputs))
        loss = torch.stack(list(task.losses(outputs, batch).values())).sum()
        assert (loss.device.type, loss.dtype) == ("cuda", torch.float32)
        for node in own_gradients(loss):
            (gradient,) = node._input_metadata
            assert {one.dtype for one in node.saved_tensors} == {gradient.dtype}
            assert node.apply(torch.empty(gradient.shape, dtype=gradient.dtype, device="cuda"))[0].is_cuda


@pytest.mark.parametrize("stage", [one for stages in SHIPPED.modalities.values() for one in stages.values()])
def test_half_precision_inference_keeps_its_devices_and_types_on_a_fake_gpu(fake_gpu, stage):
    runner = TorchRunner(SHIPPED, stage, "cpu")
    inputs, runner._is_half = runner._network.example_inputs(), True
    with fake_gpu:
        moved_to_gpu(runner._network)
        row, shapes = runner._forward({name: on_gpu(one) for name, one in inputs.items()})
    assert (row.device.type, row.dtype, list(shapes)) == ("cuda", torch.float32, stage.outputs)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
@pytest.mark.parametrize("recipe", RECIPES)
def test_each_recipe_trains_on_cuda(folder_for, tmp_path, recipe):
    options = f"--data={folder_for(recipe)}", f"--out={tmp_path}/run", "--minutes=0.2", "--set=device=cuda"
    assert main(["train", recipe, *options]) == 0
    for path in (tmp_path / "run").glob("*-losses.jsonl"):
        assert "NaN" not in path.read_text()

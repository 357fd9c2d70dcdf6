"""Writes a network as an ONNX graph."""

from __future__ import annotations

import copy
import logging
import warnings
from collections.abc import Sequence
from itertools import pairwise

import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from torch.nn.utils.fusion import fuse_conv_bn_eval

from hough_pose.networks.layers import Network
from hough_pose.networks.quarter_turns import TurnedConv

_OPSET = 18
_IR_VERSION = 8  # the oldest that holds the opset, for the ONNX Runtime builds on older robots


class _Chosen(torch.nn.Module):
    def __init__(self, network: Network, outputs: Sequence[str]) -> None:
        super().__init__()
        self.network, self.names = network, outputs

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        outputs = self.network(*inputs)
        return tuple(outputs[name] for name in self.names)


def _with_plain_convolutions(network: Network) -> Network:
    """The exporter folds a batch norm only if nothing else asks for its input's size."""
    network = copy.deepcopy(network).eval()
    layers = list(network.named_modules())
    for (name, layer), (next_name, next_layer) in pairwise(layers):
        if isinstance(layer, torch.nn.Conv2d) and isinstance(next_layer, torch.nn.BatchNorm2d):
            network.set_submodule(name, fuse_conv_bn_eval(layer, next_layer))
            network.set_submodule(next_name, torch.nn.Identity())
    for name, layer in layers:
        if isinstance(layer, TurnedConv):
            network.set_submodule(name, layer.as_plain_conv())
    return network


def to_onnx(network: Network, outputs: Sequence[str]) -> bytes:
    network = _with_plain_convolutions(network)
    inputs = network.example_inputs()
    sizes = [torch.export.Dim(f"size{axis}", min=1 + (axis > 0), max=4096) for axis in range(3)]
    shapes = tuple(
        {axis: sizes[axis] if multiple == 1 else multiple * sizes[axis] for axis, multiple in axes.items()}
        for axes in network.free_axes().values()
    )
    for talkative in ("torch.onnx", "onnxscript"):
        logging.getLogger(talkative).setLevel(logging.ERROR)
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # about the exporter's own internals
        program = torch.onnx.export(
            _Chosen(network, outputs).eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_shapes=(shapes,),
            opset_version=_OPSET,
            verbose=False,
        )
    assert program is not None
    # The metadata holds stack traces, with the paths of the machine that exported.
    ClearMetadataAndDocStringPass()(program.model)
    proto = program.model_proto
    proto.ir_version = _IR_VERSION
    for value in (*proto.graph.input, *proto.graph.output, *proto.graph.value_info, *proto.graph.initializer):
        value.ClearField("metadata_props")
    content: bytes = proto.SerializeToString()
    return content

"""Makes a graph's convolutions 8-bit, which halves their time on a CPU."""

from __future__ import annotations

import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization

# With how many of their inputs are feature maps. The last four are what `doubled` exports as.
_BETWEEN_CONVOLUTIONS = {"Relu": 1, "Add": 2, "Transpose": 1, "Unsqueeze": 1, "Expand": 1, "Reshape": 1}


class _Reader(quantization.CalibrationDataReader):
    def __init__(self, batches: Sequence[dict[str, np.ndarray]]) -> None:
        self._batches = iter(batches)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._batches, None)


def _trunk(graph: onnx.GraphProto) -> list[str]:
    """The first convolution reads fine differences and the voting ones write them, so those stay floats."""
    first, read = next(node for node in graph.node if node.op_type == "Conv"), set[str]()
    for node in reversed(graph.node):
        if node.op_type in ("Conv", "Relu") or (node.op_type in _BETWEEN_CONVOLUTIONS and node.output[0] in read):
            read.update(node.input)
    maps, chosen = {first.output[0]}, []
    for node in graph.node:
        inputs = node.input[: _BETWEEN_CONVOLUTIONS.get(node.op_type, 0)]
        is_inner = node.op_type == "Conv" and node is not first
        if (node.op_type == "Relu" or node.output[0] in read) and (is_inner or (inputs and maps.issuperset(inputs))):
            maps.add(node.output[0])
            chosen.append(node.name)
    return chosen


def quantised(content: bytes, batches: Sequence[dict[str, np.ndarray]]) -> bytes:
    """The batches set each feature map's range."""
    model = onnx.load_from_string(content)
    logging.disable(logging.WARNING)  # its advice is for graphs that were not optimised
    try:
        with tempfile.TemporaryDirectory() as scratch:
            quantization.quantize_static(
                model,
                path := Path(scratch, "int8.onnx"),
                _Reader(batches),
                op_types_to_quantize=["Conv", *_BETWEEN_CONVOLUTIONS],
                nodes_to_quantize=_trunk(model.graph),
                per_channel=True,
                reduce_range=True,  # full 8-bit weights overflow on processors without VNNI
                activation_type=quantization.QuantType.QUInt8,
                extra_options={"CalibMovingAverage": True},  # the rare largest values would waste the steps
            )
            return path.read_bytes()
    finally:
        logging.disable(logging.NOTSET)

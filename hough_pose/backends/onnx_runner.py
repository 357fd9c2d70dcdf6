"""The CPU back end."""

from __future__ import annotations

import onnxruntime

from hough_pose.backends.runner import Arrays, Runner
from hough_pose.models.manifest import Model, Stage


class OnnxRunner(Runner):
    def __init__(self, model: Model, stage: Stage, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.enable_cpu_mem_arena = False
        # Idle threads would otherwise spin between frames, on a computer that the robot shares.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        model.read(stage, "onnx")  # only to check it: a session that is given bytes keeps a copy of them
        path = str(model.folder / stage.files["onnx"])
        self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self._outputs = stage.outputs

    def _run(self, inputs: Arrays) -> Arrays:
        return dict(zip(self._outputs, self._session.run(self._outputs, inputs), strict=True))

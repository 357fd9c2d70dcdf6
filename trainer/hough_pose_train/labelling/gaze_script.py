"""Runs OpenVINO's gaze-estimation-adas-0002: `python gaze_script.py MODEL.xml IN.npz OUT.npz`.

It runs in MediaPipe's environment, and imports nothing of ours.
"""

import sys

import numpy as np


def main(model: str, source: str, target: str) -> None:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # OpenVINO then reports nothing
    import openvino

    options = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": "f32"}
    network, inputs = openvino.Core().compile_model(model, "CPU", options), dict(np.load(source))
    rows = range(len(inputs["head_pose_angles"]))
    gaze = [network({name: values[[row]].astype(np.float32) for name, values in inputs.items()})[0] for row in rows]
    np.savez(target, gaze=np.reshape(gaze, (-1, 3)))


if __name__ == "__main__":
    main(*sys.argv[1:])

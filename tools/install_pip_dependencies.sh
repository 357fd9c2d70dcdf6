#!/usr/bin/env bash
# Installs what rosdep has no key for, and leaves the system's NumPy alone: cv_bridge is built against it.
# Arguments go to pip.
set -euo pipefail
numpy=$(python3 -c 'import numpy; print(numpy.__version__)')
# ONNX Runtime asks for a NumPy just past Humble's and runs well without it. Inference needs none of its other wishes.
python3 -m pip install --quiet --no-deps 'onnxruntime>=1.16'
python3 -m pip install 'av>=17' 'msgspec>=0.18' 'rosbags>=0.11.9' 'tqdm>=4.60' "numpy==$numpy" "$@"

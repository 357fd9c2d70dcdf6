"""Trains, exports and evaluates the models that hough_pose runs."""

import hough_pose.backends  # noqa: F401  It switches ONNX Runtime's telemetry off, so it must be imported first.

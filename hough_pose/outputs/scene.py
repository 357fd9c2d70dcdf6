"""Frames and heads for Rerun's viewer: the annotated image, a 3-D scene, and plots of each person's angles."""

from __future__ import annotations

import math
import os
from pathlib import Path

import cv2
import numpy as np

from hough_pose.errors import InputError
from hough_pose.geometry.rotations import quaternion, transformed
from hough_pose.head import Head
from hough_pose.outputs.drawing import AXIS_COLORS, GAZE_COLOR, LANDMARK_COLOR, activity, annotate, thinned_cloud
from hough_pose.pipeline import Result
from hough_pose.sources.record import Record

# Rerun's analytics have no switch but this and the user's own settings file. A viewer that we start inherits it.
os.environ["CI"] = "1"
os.environ.pop("FORCE_RERUN_ANALYTICS", None)

try:
    import rerun as rr
    from rerun import blueprint
except ModuleNotFoundError as error:
    raise InputError("the viewer needs Rerun: install hough_pose_ros[view], or the package rerun-sdk") from error

_LONGEST_SIDE, _QUALITY = 1280, 80  # of the JPEG pictures
_CLOUD_PERIOD = 0.09  # seconds; the cloud is most of the data
_SKULL = (0.095, 0.075, 0.11)  # metres from its centre
_AXIS_LENGTH, _GAZE_LENGTH = 0.15, 0.6
_SERIES = {
    "yaw": (86, 180, 233), "pitch": (230, 120, 40), "roll": (0, 180, 130),
    "gaze yaw": (190, 225, 250), "gaze pitch": (250, 205, 160),
}  # fmt: skip


class Scene:
    """Recordings follow each other on one timeline."""

    def __init__(self, target: Path | str) -> None:
        """`target` is an .rrd file to write, or a viewer's address."""
        self._stream = rr.RecordingStream("hough-pose")
        above = blueprint.Horizontal(
            blueprint.Spatial2DView(origin="image", name="Image"), blueprint.Spatial3DView(origin="scene", name="Scene")
        )
        below = blueprint.Horizontal(
            blueprint.TimeSeriesView(origin="angles", name="Degrees from the line of sight"),
            blueprint.TextLogView(origin="events", name="Events"),
            column_shares=[2, 1],
        )
        layout = blueprint.Blueprint(blueprint.Vertical(above, below, row_shares=[3, 2]), collapse_panels=True)
        if isinstance(target, Path):
            self._stream.save(target, layout)
        else:
            self._stream.connect_grpc(target, default_blueprint=layout)
        self._stream.log("scene", rr.ViewCoordinates.RDF, static=True)
        self._source, self._stamp, self._time, self._cloud_at = "", 0.0, -1 / 30, -math.inf
        self._named: set[str] = set()
        self._plotted: set[str] = set()

    def write(self, record: Record, result: Result) -> None:
        frame, log = record.frame, self._stream.log
        step = (frame.stamp or 0) - self._stamp
        self._time += step if record.source == self._source and step > 0 else 1 / 30
        self._source, self._stamp = record.source, frame.stamp or 0
        self._stream.set_time("time", duration=self._time)

        image = annotate(frame, result.in_frame)
        if (scale := _LONGEST_SIDE / max(image.shape)) < 1:
            image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        _, jpeg = cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])
        log("image", rr.EncodedImage(contents=jpeg.tobytes(), media_type="image/jpeg"))
        if self._time - self._cloud_at > _CLOUD_PERIOD:
            self._cloud_at, cloud = self._time, transformed(thinned_cloud(frame), record.results_from_frame)
            log("scene/cloud", rr.Points3D(cloud, colors=(130, 135, 145), radii=rr.Radius.ui_points(0.8)))
        self._write_heads(list(result.heads))
        self._write_angles(list(result.heads))
        for event in result.events:
            log("events", rr.TextLog(f"{event.id} {event.kind} {event.target}".strip()))

    def _write_heads(self, heads: list[Head]) -> None:
        log = self._stream.log
        skulls = rr.Ellipsoids3D(
            half_sizes=np.tile(_SKULL, (len(heads), 1)),
            centers=np.reshape([head.middle for head in heads], (-1, 3)),
            quaternions=np.reshape([quaternion(head.rotation) for head in heads], (-1, 4)),
            labels=[f"{head.id} {activity(head)}".strip() for head in heads],
            colors=(140, 180, 230),
        )
        log("scene/heads", skulls)
        rays = [
            (head.position, axis * _AXIS_LENGTH, color)
            for head in heads
            for axis, color in zip(head.rotation.T, AXIS_COLORS, strict=True)
        ]
        rays += [(head.position, head.gaze * _GAZE_LENGTH, GAZE_COLOR) for head in heads if head.gaze is not None]
        origins, vectors, colors = np.array(rays).reshape(-1, 3, 3).swapaxes(0, 1)
        log("scene/rays", rr.Arrows3D(origins=origins, vectors=vectors, colors=colors.astype(np.uint8), radii=0.003))
        points = [head.landmarks for head in heads if head.landmarks is not None and head.face_visible]
        log("scene/landmarks", rr.Points3D(np.reshape(points, (-1, 3)), colors=LANDMARK_COLOR, radii=0.002))

    def _write_angles(self, heads: list[Head]) -> None:
        angles = {
            head.id: np.r_[head.angles, [math.nan] * 2 if (gaze := head.gaze_angles) is None else gaze]
            for head in heads
            if head.id
        }
        for name in angles.keys() - self._named:
            lines = rr.SeriesLines(colors=list(_SERIES.values()), names=[f"{name} {one}" for one in _SERIES])
            self._stream.log(["angles", name], lines, static=True)
        for name in self._plotted - angles.keys():  # or their lines would join across the gap
            self._stream.log(["angles", name], rr.Scalars([math.nan] * len(_SERIES)))
        for name, values in angles.items():
            self._stream.log(["angles", name], rr.Scalars(np.degrees(values)))
        self._plotted = set(angles)
        self._named |= self._plotted

    def flush(self) -> None:
        """Waits until the file or the viewer has everything."""
        try:
            self._stream.flush()
        except RuntimeError as error:
            raise OSError(str(error)) from error

    def close(self) -> None:
        self._stream.disconnect()

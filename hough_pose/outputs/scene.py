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
_LABEL_HEIGHT = 0.17  # metres above the skull's centre
_ANGLES = ("yaw", "pitch", "roll")
_PALETTE = ((86, 180, 233), (230, 159, 0), (0, 190, 140), (204, 121, 167), (240, 228, 66), (213, 94, 0))  # Okabe-Ito


def _layout() -> blueprint.Blueprint:
    eye = blueprint.EyeControls3D(position=(0.55, -0.35, 0.1), look_target=(0, 0, 1.1), eye_up=(0, -1, 0))
    above = blueprint.Horizontal(
        blueprint.Spatial2DView(origin="image", name="Image"),
        blueprint.Spatial3DView(origin="scene", name="Scene", eye_controls=eye, line_grid=False),
    )
    below = blueprint.Horizontal(
        *(blueprint.TimeSeriesView(origin=name, name=f"{name.title()}, in degrees") for name in _ANGLES),
        blueprint.TextLogView(origin="events", name="Events"),
    )
    return blueprint.Blueprint(blueprint.Vertical(above, below, row_shares=[2, 1]), collapse_panels=True)


class Scene:
    """Recordings follow each other on one timeline."""

    def __init__(self, target: Path | str) -> None:
        """`target` is an .rrd file to write, or a viewer's address."""
        self._stream = rr.RecordingStream("hough-pose")
        if isinstance(target, Path):
            self._stream.save(target, _layout())
        else:
            self._stream.connect_grpc(target, default_blueprint=_layout())
        self._stream.log("scene", rr.ViewCoordinates.RDF, static=True)
        self._source, self._stamp, self._time, self._cloud_at = "", 0.0, -1 / 30, -math.inf
        self._colors = {"": _PALETTE[0]}  # by id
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
            colors=(tints := np.array([self._color(head.id) for head in heads], np.uint8).reshape(-1, 3)),
        )
        log("scene/heads", skulls)
        above = np.reshape([head.middle + _LABEL_HEIGHT * head.rotation[:, 2] for head in heads], (-1, 3))
        labels = [f"{head.id} {activity(head)}".strip() for head in heads]
        log("scene/labels", rr.Points3D(above, labels=labels, colors=tints, radii=0))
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

    def _color(self, name: str) -> tuple[int, int, int]:
        """A person's, in the scene and the plots alike. Their gaze is plotted paler."""
        if name not in self._colors:
            self._colors[name] = color = _PALETTE[(len(self._colors) - 1) % len(_PALETTE)]
            colors = [color, tuple((part + 255) // 2 for part in color)]
            lines = rr.SeriesLines(colors=colors, names=[name, f"{name} gaze"], widths=[2, 1])
            for angle in _ANGLES:
                self._stream.log([angle, name], lines, static=True)
        return self._colors[name]

    def _write_angles(self, heads: list[Head]) -> None:
        # Someone who has just gone gets NaN, or their lines would join across the gap.
        angles = {name: np.full((3, 2), math.nan) for name in self._plotted | {head.id for head in heads} - {""}}
        for head in (tracked := [head for head in heads if head.id]):
            angles[head.id][:, 0] = head.angles
            angles[head.id][:2, 1] = math.nan if (gaze := head.gaze_angles) is None else gaze
        for name, table in angles.items():
            for angle, values in zip(_ANGLES, np.degrees(table), strict=True):
                self._stream.log([angle, name], rr.Scalars(values[: 1 if angle == "roll" else 2]))
        self._plotted = {head.id for head in tracked}

    def flush(self) -> None:
        """Waits until the file or the viewer has everything."""
        try:
            self._stream.flush()
        except RuntimeError as error:
            raise OSError(str(error)) from error

    def close(self) -> None:
        self._stream.disconnect()

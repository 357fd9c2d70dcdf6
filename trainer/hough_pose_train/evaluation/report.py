"""Runs every protocol that fits the data under some folders."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from tqdm import tqdm

from hough_pose import Estimator, InputError, Tracker
from hough_pose.sources.biwi import BiwiSequence, is_biwi_depth
from hough_pose.sources.images import CAMERA_FILE
from hough_pose_train.data.shards import Shard, find_shards, is_held_out
from hough_pose_train.data.view import View
from hough_pose_train.evaluation import plots, synthetic
from hough_pose_train.evaluation.biwi import score_sequence
from hough_pose_train.evaluation.noise import noise_figures
from hough_pose_train.evaluation.recordings import RECORDINGS, Figures, frames_in

Results = Iterator[tuple[str, Figures]]
_NOISE_FRAMES = 150


def evaluate(estimator: Estimator, roots: Sequence[Path], output: Path) -> None:
    """Prints the figures as they come, and writes them and the plots to a new folder."""
    output.mkdir()
    report = {}
    for root in roots:
        if not root.is_dir():
            raise InputError(f"{root}: no such folder")
    for name, figures in _results(estimator, [root.resolve() for root in roots], output):
        report[name] = {
            key: value if isinstance(value, int) else round(float(value), 3) for key, value in figures.items()
        }
        print(name, *(f"  {key:<36}{value:>9g}" for key, value in report[name].items()), sep="\n", flush=True)
    if not report:
        known = ", ".join(RECORDINGS)
        raise InputError(f"no Biwi sequence, held-out scenes or recording ({known}) under {', '.join(map(str, roots))}")
    (output / "report.json").write_text(json.dumps(report, indent=2) + "\n")


def _results(estimator: Estimator, roots: Sequence[Path], output: Path) -> Results:
    for root in roots:
        paths = [root, *sorted(root.glob("*")), *sorted(root.glob("*/*"))]
        for folder in filter(Path.is_dir, paths):
            yield from _real(estimator, folder, folder.relative_to(root.parent).as_posix())
    shards = [Shard(folder) for root in roots for folder in find_shards(root) if is_held_out(folder)]
    if shards:
        yield from _synthetic(estimator, [shard[index] for shard in shards for index in range(len(shard))], output)


def _real(estimator: Estimator, folder: Path, name: str) -> Results:
    if any(map(is_biwi_depth, folder.iterdir())):
        sequence = BiwiSequence(folder)
        yield f"{name}, each frame alone", score_sequence(estimator.estimate, sequence)
        yield f"{name}, tracked", score_sequence(Tracker(estimator).update, sequence)
    elif folder.name in RECORDINGS:
        protocol, sensor = RECORDINGS[folder.name]
        frames = (frame for camera in folder.rglob(CAMERA_FILE) for _, frame in frames_in(camera.parent))
        noise = noise_figures(frame.depth for frame in frames if frame.depth is not None)
        yield f"{name} ({sensor})", protocol(estimator, folder) | noise


def _synthetic(estimator: Estimator, views: Sequence[View], output: Path) -> Results:
    cases: dict[str, list[synthetic.Case]] = defaultdict(list)
    for view in tqdm(views, "scenes", leave=False, disable=None):
        cases[view.sensor] += synthetic.cases_in(estimator, view)
    for sensor, some in cases.items():
        depths = [view.depth for view in views if view.sensor == sensor]
        yield f"synthetic ({sensor})", synthetic.figures(some, len(depths)) | noise_figures(depths[:_NOISE_FRAMES])
    plots.save_curves(cases, output / "errors.png")
    plots.save_worst_cases([case for some in cases.values() for case in some], output / "worst.png")

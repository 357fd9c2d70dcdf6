"""Runs every protocol that fits the data under some folders."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from hough_pose import Estimator, InputError, Tracker
from hough_pose.sources.biwi import BiwiSequence, is_biwi_depth
from hough_pose.sources.images import CAMERA_FILE
from hough_pose_train.data.own import LABELS_FILE, OwnRecording
from hough_pose_train.data.photo_sets import find_photos
from hough_pose_train.data.shards import Shard, find_shards, is_held_out
from hough_pose_train.data.view import View
from hough_pose_train.evaluation import eyes, identities, plots, synthetic
from hough_pose_train.evaluation.clips import CLIPS
from hough_pose_train.evaluation.hard_faces import covered_faces, rolled_faces, tall_faces
from hough_pose_train.evaluation.modality_ablation import modality_ablation
from hough_pose_train.evaluation.noise import noise_figures
from hough_pose_train.evaluation.own import own_figures
from hough_pose_train.evaluation.photos import PHOTO_PROTOCOLS
from hough_pose_train.evaluation.poses import answers, pose_figures, posed_frames
from hough_pose_train.evaluation.recordings import RECORDINGS, Figures, frames_in, still_head
from hough_pose_train.evaluation.tracking import tracking_figures
from hough_pose_train.synthesis.pack import Pack

Results = Iterator[tuple[str, Figures]]
_NOISE_FRAMES, _TRACKED_SEQUENCES = 150, 10
_BOTH = ("depth", "color")
_BIOID, _GI4E = ("bioid", "BioID_*.eye", eyes.bioid), ("gi4e", "[0-9][0-9][0-9]_image_labels.txt", eyes.gi4e)


def evaluate(estimator: Estimator, roots: Sequence[Path], output: Path, is_validation: bool = False) -> None:
    """Prints the figures as they come, and writes them and the plots to a new folder.

    `is_validation` scores only the photos that thresholds are chosen on, and none whose figures are reported.
    """
    output.mkdir()
    report = {}
    for root in roots:
        if not root.exists():
            raise InputError(f"{root}: no such folder")
    roots = [root.resolve() for root in roots]
    for name, figures in _photos(estimator, roots, True) if is_validation else _results(estimator, roots, output):
        report[name] = {
            key: value if isinstance(value, int) else round(float(value), 3) for key, value in figures.items()
        }
        print(name, *(f"  {key:<40}{value:>9g}" for key, value in report[name].items()), sep="\n", flush=True)
    if not report:
        known = ", ".join(RECORDINGS)
        raise InputError(
            f"no Biwi sequence, labels.jsonl, held-out set or recording ({known}) under {', '.join(map(str, roots))}"
        )
    (output / "report.json").write_text(json.dumps(report, indent=2) + "\n")


def _results(estimator: Estimator, roots: Sequence[Path], output: Path) -> Results:
    clips = CLIPS | eyes.EYE_CLIPS if _reads_eyes(estimator) else CLIPS
    for root in roots:
        if root.is_file():
            yield "rendered sequences", tracking_figures(estimator, Pack(root), _TRACKED_SEQUENCES)
        paths = [root, *sorted(root.rglob("*"))]
        for folder in filter(Path.is_dir, paths):
            name = folder.relative_to(root.parent).as_posix()
            if (folder / LABELS_FILE).exists():
                yield name, own_figures(estimator, OwnRecording(folder))
            elif "depth" in estimator.detectors:
                yield from _recorded(estimator, folder, name)
        for path in paths:
            if "color" in estimator.detectors and path.name in clips and path.parent.name in ("clips", "stills"):
                yield path.relative_to(root.parent).as_posix(), clips[path.name](estimator, path)
    yield from _photos(estimator, roots, False)
    shards = [Shard(folder) for root in roots for folder in find_shards(root) if is_held_out(folder)]
    if shards and "depth" in estimator.detectors:
        yield from _synthetic(estimator, [shard[index] for shard in shards for index in range(len(shard))], output)


def _photos(estimator: Estimator, roots: Sequence[Path], is_validation: bool) -> Results:
    if "color" not in estimator.detectors:
        return
    sets, split = defaultdict(list), "validation" if is_validation else "held out"
    for photo in (photos := [photo for root in roots for photo in find_photos(root)]):
        if photo.is_validation if is_validation else photo.is_held_out:
            sets[photo.source].append(photo)
    # One part of 300W-LP has no rotations.
    sets["300w_lp"] = [photo for photo in sets["300w_lp"] if np.isfinite(photo.read_faces()["rotation"]).all()]
    for source, protocol in PHOTO_PROTOCOLS.items():
        if sets[source]:
            yield f"{source}, {split}", protocol(estimator, sets[source])
    if posed := sets[source := "300w_lp" if is_validation else "aflw2000"]:
        if sets["objects"]:
            yield f"{source} half covered, {split}", covered_faces(estimator, posed, sets["objects"])
        yield f"{source} at any roll, {split}", rolled_faces(estimator, posed)
        yield f"{source} taller than the frame, {split}", tall_faces(estimator, posed)
    # The appearance network trains on none of its people, so all ten count.
    sitters = [photo for photo in photos if photo.source == "pointing04" and not is_validation]
    if (turns := identities.taking_turns(estimator, sitters))["pairs"]:
        yield "pointing04 taking turns, all people", turns
    if not _reads_eyes(estimator):
        return
    if sets["300w"]:
        yield f"300w with open eyes, {split}", eyes.open_eyes(estimator, sets["300w"])
        yield f"300w with rendered eyes, {split}", eyes.rendered_gaze(estimator, sets["300w"])
    name, pattern, irises = _BIOID if is_validation else _GI4E
    if labels := sorted(path for root in roots for path in root.rglob(pattern)):
        yield f"{name}, {split}", irises(estimator, labels)


def _reads_eyes(estimator: Estimator) -> bool:
    return "color" in estimator.detectors and "eyes" in estimator.model.modalities["color"]


def _recorded(estimator: Estimator, folder: Path, name: str) -> Results:
    is_biwi = any(map(is_biwi_depth, folder.iterdir()))
    if not is_biwi and folder.name not in RECORDINGS:
        return
    has_color = "color" in estimator.detectors and any(
        path.stem.endswith(("_rgb", "_color")) for path in folder.rglob("*")
    )
    if is_biwi:
        sequence = BiwiSequence(folder)
        yield f"{name}, each frame alone", pose_figures(answers(estimator.estimate, posed_frames(sequence)))
        if len(estimator.model.modalities["depth"]) > 1:  # one stage cannot follow a head, and is slow
            yield f"{name}, tracked", pose_figures(answers(Tracker(estimator).update, posed_frames(sequence)))
        if has_color:
            frames = ((frame, rotation) for frame, rotation, _ in posed_frames(sequence, _BOTH))
            both = pose_figures(answers(estimator.estimate, posed_frames(sequence, _BOTH)))
            yield f"{name}, RGB-D", both | modality_ablation(estimator, frames, is_still=False)
    else:
        protocol, sensor = RECORDINGS[folder.name]
        depths = (frame.depth for camera in folder.rglob(CAMERA_FILE) for _, frame in frames_in(camera.parent))
        noise = noise_figures(depth for depth in depths if depth is not None)
        yield f"{name} ({sensor})", protocol(estimator, folder, ["depth"]) | noise
        if has_color:
            both = protocol(estimator, folder, _BOTH)
            if protocol is still_head:
                poses = json.loads((folder / "world_from_camera.json").read_bytes())
                frames = ((frame, np.array(poses[key]["rotation"])) for key, frame in frames_in(folder, _BOTH))
                both |= modality_ablation(estimator, frames, is_still=True)
            yield f"{name}, RGB-D", both


def _synthetic(estimator: Estimator, views: Sequence[View], output: Path) -> Results:
    cases: dict[str, list[synthetic.Case]] = defaultdict(list)
    for view in tqdm(views, "scenes", leave=False, disable=None):
        cases[view.sensor] += synthetic.cases_in(estimator, view)
    for sensor, some in cases.items():
        depths = [view.depth for view in views if view.sensor == sensor]
        yield f"synthetic ({sensor})", synthetic.figures(some, len(depths)) | noise_figures(depths[:_NOISE_FRAMES])
    plots.save_curves(cases, output / "errors.png")
    plots.save_worst_cases([case for some in cases.values() for case in some], output / "worst.png")

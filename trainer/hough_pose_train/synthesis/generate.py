"""Writes synthetic rooms to shards, in parallel and resumably."""

from __future__ import annotations

import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from hough_pose import Estimator, InputError
from hough_pose.detection.depth import DepthDetector
from hough_pose_train.data.shards import SETTINGS_FILE, Shard, find_shards, write_shard
from hough_pose_train.sheets import picture, save_sheet
from hough_pose_train.synthesis.pack import Pack
from hough_pose_train.synthesis.room import random_room
from hough_pose_train.synthesis.sensor import SENSOR_KINDS
from hough_pose_train.synthesis.views import evaluation_view, training_views

_ROOMS_PER_SHARD = 100
_SHEET_VIEWS = 48


@dataclass(frozen=True)
class Synthesis:
    seed: int = 0
    held_out: bool = False  # whole frames for evaluation, of people, hair and clutter that training never sees
    mine: str | None = None  # a model whose search network supplies the negatives


def synthesize(pack: Path, output: Path, rooms: int, settings: Synthesis, workers: int) -> None:
    """Keeps the shards that `output` already has, so an interrupted run carries on."""
    record = output / SETTINGS_FILE
    if record.exists() and json.loads(record.read_text()) != asdict(settings):
        raise InputError(f"{output} was made with other settings ({record.read_text()}); choose another folder")
    _loaded(pack, settings.mine)  # a bad input should fail here, and not once per worker
    output.mkdir(parents=True, exist_ok=True)
    record.write_text(json.dumps(asdict(settings)))
    jobs = [range(start, min(start + _ROOMS_PER_SHARD, rooms)) for start in range(0, rooms, _ROOMS_PER_SHARD)]
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        list(tqdm(pool.map(partial(_write, pack, output, settings), jobs), "shards", len(jobs), mininterval=5))
    first = Shard(find_shards(output)[0])
    views = [first[index] for index in range(0, len(first), 4)[:_SHEET_VIEWS]]
    save_sheet([picture(view) for view in views], output / "sheet.png")


@cache
def _loaded(pack: Path, model: str | None) -> tuple[Pack, DepthDetector | None]:
    miner = Estimator(model, "cpu", inputs="depth").detectors["depth"] if model else None
    if miner and not isinstance(miner, DepthDetector):
        raise InputError(f"{model}: mining needs a model with a search network")
    return Pack(pack), miner  # type: ignore[return-value]


def _write(pack_path: Path, output: Path, settings: Synthesis, rooms: range) -> None:
    folder = output / f"rooms-{rooms.start:07d}"
    if folder.exists():
        return
    pack, miner = _loaded(pack_path, settings.mine)
    cv2.setNumThreads(1)
    views = []
    with threadpool_limits(1):
        for number in rooms:
            rng = np.random.default_rng([settings.seed, number, settings.held_out])
            room = random_room(rng, pack, settings.held_out)
            if settings.held_out:
                views += [evaluation_view(rng, room, kind) for kind in SENSOR_KINDS]
            else:
                views += training_views(rng, room, miner)
    write_shard(folder, views)

"""The `hough-pose-train` command. Each job imports what it needs, since torch and numba take seconds to load."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from hough_pose.commands.common import (
    add_estimator_arguments,
    add_overwrite_argument,
    estimator_from,
    positive,
    run_command,
)
from hough_pose.outputs.files import new_output


def _assets(arguments: argparse.Namespace) -> None:
    from hough_pose_train.assets.build import build_pack

    build_pack(arguments.ict, arguments.makehuman, arguments.out, arguments.overwrite)


def _synthesize(arguments: argparse.Namespace) -> None:
    from hough_pose_train.synthesis.generate import Synthesis, synthesize

    settings = Synthesis(arguments.seed, arguments.held_out, arguments.mine)
    synthesize(arguments.pack, arguments.out, arguments.rooms, settings, arguments.workers)


def _sample(arguments: argparse.Namespace) -> None:
    from hough_pose_train.synthesis.clip import write_sample

    with new_output(arguments.out, arguments.overwrite) as folder:
        write_sample(arguments.pack, folder, arguments.seed)


def _train(arguments: argparse.Namespace) -> None:
    from hough_pose_train.training.recipe import load_recipe
    from hough_pose_train.training.run import train

    overrides = arguments.set + ([f"minutes={arguments.minutes}"] if arguments.minutes else [])
    train(load_recipe(arguments.recipe, overrides), arguments.data, arguments.out, arguments.stage, arguments.workers)


def _export(arguments: argparse.Namespace) -> None:
    from hough_pose_train.export.folder import export_model

    export_model(arguments.run, arguments.out, arguments.overwrite)


def _evaluate(arguments: argparse.Namespace) -> None:
    from tempfile import TemporaryDirectory

    from hough_pose_train.evaluation.report import evaluate

    with (
        TemporaryDirectory() as scratch,
        new_output(arguments.out or Path(scratch, "report"), arguments.overwrite) as folder,
    ):
        evaluate(estimator_from(arguments), arguments.data, folder)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("hough-pose-train", description="From public sources to a head-pose model.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, job: Callable[[argparse.Namespace], None], summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(job=job)
        return added

    assets = command("assets", _assets, "build the pack of synthetic people")
    assets.add_argument("--ict", type=Path, required=True, help="a checkout of ICT-VGL/ICT-FaceKit")
    assets.add_argument(
        "--makehuman", type=Path, required=True, help="a checkout of makehumancommunity/makehuman-assets"
    )
    assets.add_argument("--out", type=Path, required=True, help="the .npz file to write")

    synthesize = command("synthesize", _synthesize, "render labelled rooms, with a contact sheet")
    sample = command("sample", _sample, "render a short clip of two people, with their true poses")
    for rendering in (synthesize, sample):
        rendering.add_argument("--pack", type=Path, required=True, help="the file that `assets` wrote")
        rendering.add_argument("--out", type=Path, required=True, help="the folder to write")
        rendering.add_argument("--seed", type=int, default=0)
    synthesize.add_argument("--rooms", type=positive(int), default=1000, help="about 1 MB each (default: 1000)")
    synthesize.add_argument("--held-out", action="store_true", help="whole frames of unseen people, for `evaluate`")
    synthesize.add_argument("--mine", metavar="MODEL", help="take the decoys from this model's search mistakes")
    synthesize.add_argument(
        "--workers", type=positive(int), default=os.cpu_count(), help="processes (default: one a core)"
    )

    train = command("train", _train, "train a model, or resume a run; leaves the model in OUT/model")
    train.add_argument("recipe", help="`depth`, or a YAML file like it")
    train.add_argument("--data", type=Path, required=True, help="output of `synthesize`, or a Biwi root or sequence")
    train.add_argument("--out", type=Path, required=True, help="the run's folder")
    train.add_argument("--minutes", type=positive(float), help="for the whole run, counting what a resumed one has had")
    train.add_argument(
        "--stage", action="append", default=[], help="train only this stage, for its share of the minutes"
    )
    train.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="override a value of the recipe")
    train.add_argument(
        "--workers", type=int, default=0, help="processes that prepare batches, for a GPU (default: none)"
    )

    export = command("export", _export, "write a model folder from a run's checkpoints, finished or not")
    export.add_argument("run", type=Path)
    export.add_argument("--out", type=Path, required=True)

    evaluate = command("evaluate", _evaluate, "measure a model on real recordings and held-out scenes")
    evaluate.add_argument("--data", type=Path, nargs="+", required=True, help="folders to look for data sets in")
    evaluate.add_argument("--out", type=Path, help="a folder for report.json, the plots and the worst cases")
    add_estimator_arguments(evaluate)

    for writing in (assets, sample, export, evaluate):
        add_overwrite_argument(writing)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    arguments = parser.parse_args(argv)
    return run_command(parser.prog, lambda: arguments.job(arguments))

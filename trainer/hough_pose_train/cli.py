"""The `hough-pose-train` command. Each job imports what it needs, since torch and numba take seconds to load."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from hough_pose import Estimator, InputError
from hough_pose.commands.common import (
    add_estimator_arguments,
    add_input_arguments,
    add_inputs_argument,
    add_overwrite_argument,
    estimator_from,
    positive,
    recordings_from,
    run_command,
)
from hough_pose.outputs.files import new_output
from hough_pose.settings import INPUTS

if TYPE_CHECKING:
    from hough_pose_train.training.recipe import Recipe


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


def _mesh(arguments: argparse.Namespace) -> None:
    from hough_pose_train.assets.head_mesh import write_stl
    from hough_pose_train.labelling.face_model import FaceModel
    from hough_pose_train.synthesis.pack import Pack

    with new_output(arguments.out, arguments.overwrite) as path:
        write_stl(FaceModel(Pack(arguments.pack)), path)


def _photos(arguments: argparse.Namespace) -> None:
    from hough_pose_train.labelling.foreign_model import ForeignModel
    from hough_pose_train.labelling.prepare import mine_photos, prepare_photos
    from hough_pose_train.training.recipe import open_model

    if bool(arguments.mediapipe) != bool(arguments.landmarker):
        raise InputError("--mediapipe and --landmarker go together: the interpreter, and the .task file that it runs")
    if arguments.mine:
        mine_photos(arguments.data, arguments.out, open_model(arguments.mine), arguments.seed)
    else:
        mediapipe = ForeignModel(arguments.mediapipe, arguments.landmarker) if arguments.mediapipe else None
        prepare_photos(arguments.data, arguments.out, arguments.pack, mediapipe)


def _eyes(arguments: argparse.Namespace) -> None:
    from hough_pose_train.labelling.eyes import prepare_eyes
    from hough_pose_train.labelling.foreign_model import ForeignModel

    teachers = (ForeignModel(arguments.mediapipe, model) for model in (arguments.landmarker, arguments.gaze))
    prepare_eyes(arguments.data, arguments.out, *teachers)


def _label(arguments: argparse.Namespace) -> None:
    from hough_pose_train.labelling.distillation import label_shards, load_teacher

    print(f"{label_shards(load_teacher(arguments.run, arguments.device), arguments.data)} faces are model-labelled")


def _convert(arguments: argparse.Namespace) -> None:
    from hough_pose_train.data.own import write_own

    recordings = recordings_from(arguments, INPUTS[arguments.inputs], with_truth=True, truth_topic=arguments.poses)
    with new_output(arguments.out) as folder:
        count, unusable = write_own((record for recording in recordings for record in recording.records), folder)
    print(f"{count} labelled frames in {arguments.out}" + f"; {unusable} unusable poses were skipped" * bool(unusable))


def _recipe(arguments: argparse.Namespace) -> Recipe:
    from hough_pose_train.training.recipe import load_recipe

    overrides = arguments.set + ([f"minutes={arguments.minutes}"] if arguments.minutes else [])
    return load_recipe(arguments.recipe, overrides, arguments.out, arguments.init or "")


def _protocol(arguments: argparse.Namespace) -> None:
    from hough_pose_train.evaluation.paper_protocols import Experiment, run_protocol

    def open_estimator(trained: Path | None) -> Estimator:
        inputs = "auto" if arguments.name == "biwi" else "color"
        return Estimator(trained or arguments.model, arguments.device, arguments.threads, inputs)

    if (report := arguments.out / f"{arguments.name}.json").exists() and not arguments.overwrite:
        raise InputError(f"{report} already exists; choose another --out or pass --overwrite")
    recipe = _recipe(arguments) if arguments.recipe else None
    run_protocol(arguments.name, Experiment(arguments.data, arguments.out, open_estimator, recipe, arguments.splits))


def _train(arguments: argparse.Namespace) -> None:
    from hough_pose_train.training.run import train

    train(_recipe(arguments), arguments.data, arguments.out, arguments.stage, arguments.workers)


def _export(arguments: argparse.Namespace) -> None:
    from hough_pose_train.export.folder import export_model

    export_model(arguments.run, arguments.out, arguments.overwrite, arguments.data, arguments.onto, arguments.report)


def _evaluate(arguments: argparse.Namespace) -> None:
    from tempfile import TemporaryDirectory

    from hough_pose_train.evaluation.report import evaluate

    with (
        TemporaryDirectory() as scratch,
        new_output(arguments.out or Path(scratch, "report"), arguments.overwrite) as folder,
    ):
        evaluate(estimator_from(arguments), arguments.data, folder, arguments.validation)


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
    mesh = command("mesh", _mesh, "write the head that RViz draws, as STL")
    for rendering in (synthesize, sample, mesh):
        rendering.add_argument("--pack", type=Path, required=True, help="the file that `assets` wrote")
        rendering.add_argument("--out", type=Path, required=True, help="what to write")
    for rendering in (synthesize, sample):
        rendering.add_argument("--seed", type=int, default=0)
    synthesize.add_argument("--rooms", type=positive(int), default=1000, help="about 1 MB each (default: 1000)")
    synthesize.add_argument("--held-out", action="store_true", help="whole frames of unseen people, for `evaluate`")
    synthesize.add_argument("--mine", metavar="MODEL", help="take the negatives from this model's search mistakes")
    synthesize.add_argument(
        "--workers", type=positive(int), default=os.cpu_count(), help="processes (default: one a core)"
    )

    photos = command("photos", _photos, "label and cut the public photo sets, for the colour networks")
    eyes = command("eyes", _eyes, "label and cut the eyes of the public photo sets, for the eye network")
    for cutting, needs in ((photos, "MediaPipe"), (eyes, "MediaPipe and OpenVINO")):
        add = partial(cutting.add_argument, type=Path, required=True)
        add("--data", help="a folder with the sets in their own layouts")
        add("--out", help="the folder to add shards to")
        add("--mediapipe", required=cutting is eyes, metavar="PYTHON", help=f"an interpreter that has {needs}")
        add("--landmarker", required=cutting is eyes, metavar="TASK", help="MediaPipe's face_landmarker.task")
    eyes.add_argument("--gaze", type=Path, required=True, metavar="XML", help="OpenVINO's gaze-estimation-adas-0002")
    photos.add_argument("--seed", type=int, default=0, help="names a round of --mine")
    photos.add_argument("--pack", type=Path, required=True, help="the file that `assets` wrote, for its face model")
    photos.add_argument("--mine", metavar="MODEL", help="only add its mistakes as negatives")

    label = command("label", _label, "let a teacher label the close-ups that `photos` wrote")
    label.add_argument("run", type=Path, help="a run of the color-teacher recipe")
    label.add_argument("--data", type=Path, required=True, help="the shards, which get its labels beside their own")
    label.add_argument("--device", default="auto", help="auto, cpu or cuda")

    convert = command("convert", _convert, "turn a bag with true poses into a labelled folder")
    add_input_arguments(convert)
    convert.add_argument("--poses", default="/ground_truth/pose", help="the PoseStamped topic of the true face frame")
    convert.add_argument("--out", type=Path, required=True, help="the folder to write")

    recipes = "depth, color, eyes, appearance, color-teacher, paper-depth, paper-color, or a YAML file like them"
    train = command("train", _train, "train or fine-tune a model, or resume a run; leaves the model in OUT/model")
    train.add_argument("recipe", help=recipes)
    train.add_argument(
        "--stage", action="append", default=[], help="train only this stage, for its share of the minutes"
    )
    train.add_argument(
        "--workers", type=int, default=0, help="processes that prepare batches, for a GPU (default: none)"
    )

    protocol = command("protocol", _protocol, "run one of the paper's experiments")
    protocol.add_argument("name", choices=("biwi", "lfw", "cofw"))
    protocol.add_argument("--recipe", help=f"train a model for each split, in place of --model: {recipes}")
    protocol.add_argument("--splits", type=positive(int), help="run only the first few (default: 5 or 10)")
    add_estimator_arguments(protocol)
    for training in (train, protocol):
        training.add_argument("--data", type=Path, required=True, help="a folder of data sets, each in its own layout")
        training.add_argument("--out", type=Path, required=True, help="the run's folder")
        training.add_argument("--minutes", type=positive(float), help="for a run, counting what a resumed one has had")
        training.add_argument("--init", metavar="MODEL", help="fine-tune this model: a folder, or `shipped`")
        training.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="override the recipe")

    export = command("export", _export, "write a model folder from a run's checkpoints, finished or not")
    export.add_argument("run", type=Path)
    export.add_argument("--out", type=Path, required=True)
    export.add_argument("--data", type=Path, help="the training data, to make the graphs 8-bit with")
    export.add_argument(
        "--onto", default="", metavar="MODEL", help="take what the run lacks from this model or `shipped`"
    )
    export.add_argument("--report", type=Path, help="the report.json of these weights, for the card's found rates")

    evaluate = command("evaluate", _evaluate, "measure a model on real recordings, held-out photos and scenes")
    evaluate.add_argument(
        "--data",
        type=Path,
        nargs="+",
        required=True,
        help="folders to look for data sets in, or a pack to test tracking",
    )
    evaluate.add_argument("--out", type=Path, help="a folder for report.json, the plots and the worst cases")
    evaluate.add_argument("--validation", action="store_true", help="score only the photos to choose thresholds on")
    add_estimator_arguments(evaluate)
    add_inputs_argument(evaluate)

    for writing in (assets, sample, mesh, export, evaluate, protocol):
        add_overwrite_argument(writing)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    arguments = parser.parse_args(argv)
    return run_command(parser.prog, lambda: arguments.job(arguments))

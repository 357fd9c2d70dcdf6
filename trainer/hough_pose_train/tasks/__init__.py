"""For each network, how its examples are made and what its losses are."""

from collections.abc import Callable
from typing import Any

from hough_pose_train.tasks.color_refine import ColorRefineTask
from hough_pose_train.tasks.color_search import ColorSearchTask
from hough_pose_train.tasks.depth_refine import DepthRefineTask
from hough_pose_train.tasks.depth_search import DepthSearchTask
from hough_pose_train.tasks.paper import PaperColorTask, PaperDepthTask
from hough_pose_train.tasks.task import Task

TASKS: dict[str, Callable[..., Task[Any]]] = {
    "depth_search": DepthSearchTask,
    "depth_refine": DepthRefineTask,
    "color_search": ColorSearchTask,
    "color_refine": ColorRefineTask,
    "color_follow": ColorRefineTask,
    "color_teacher": ColorRefineTask,
    "paper_depth": PaperDepthTask,
    "paper_color": PaperColorTask,
}

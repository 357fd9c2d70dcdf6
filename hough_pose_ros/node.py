"""The head_pose node: images in, tracked heads out."""

from __future__ import annotations

import argparse
import gc
import time
from typing import Any

import rclpy
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.publisher import Publisher, PublisherEventCallbacks
from rclpy.subscription import Subscription, SubscriptionEventCallbacks

from hough_pose import Estimator, InputError
from hough_pose.sources.streams import Capture
from hough_pose_ros.diagnostics import Diagnostics
from hough_pose_ros.inputs import Inputs
from hough_pose_ros.outputs import Outputs
from hough_pose_ros.parameters import Parameters
from hough_pose_ros.pipeline import Pipeline
from hough_pose_ros.session import ros_session


class HeadPoseNode(LifecycleNode):
    """Configuring loads the model, and activating subscribes."""

    def __init__(self) -> None:
        super().__init__("head_pose")
        self._settings, self._diagnostics = Parameters(self), Diagnostics(self)
        self._estimator: Estimator | None = None
        self._inputs: Inputs | None = None
        self._failure: InputError | None = None
        if self._settings["autostart"]:
            for transition in (self.trigger_configure, self.trigger_activate):
                transition()
                if self._failure:
                    raise self._failure

    # By default rclpy waits on two warning events for each topic, which takes a third of this node's time.
    def create_publisher(self, *arguments: Any, **options: Any) -> Publisher:
        options["event_callbacks"] = PublisherEventCallbacks(use_default_callbacks=False)
        return super().create_publisher(*arguments, **options)

    def create_subscription(self, *arguments: Any, **options: Any) -> Subscription:
        options["event_callbacks"] = SubscriptionEventCallbacks(use_default_callbacks=False)
        return super().create_subscription(*arguments, **options)

    def _failed(self, error: InputError) -> TransitionCallbackReturn:
        self._failure = error
        if not self._settings["autostart"]:
            self.get_logger().error(str(error))
        return TransitionCallbackReturn.FAILURE

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        try:
            self._estimator = Estimator(*(self._settings[name] for name in ("model", "device", "threads", "inputs")))
        except InputError as error:
            return self._failed(error)
        self._diagnostics.device, self._diagnostics.state = self._estimator.device, "inactive"
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        assert self._estimator
        estimator, settings = self._estimator, self._settings
        self._pipeline = Pipeline(estimator, settings, self.get_namespace())
        try:
            self._inputs = Inputs(
                self,
                settings["camera"],
                list(estimator.finders),
                self._pipeline.frames,
                self._process,
                self._diagnostics.count_fault,
            )
        except InputError as error:
            return self._failed(error)
        self._outputs = Outputs(self, settings["view_frame"])
        self._diagnostics.watch(self._inputs.waiting_for)
        self.get_logger().info(f"ready on {estimator.device} with the model in {estimator.model.folder}")
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        if self._inputs:
            self._inputs.close()
            self._outputs.close()
        self._inputs, self._diagnostics.state = None, "inactive"
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._estimator, self._diagnostics.state = None, "unconfigured"
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.on_deactivate(state)
        self._estimator, self._diagnostics.state = None, "finalized"
        return TransitionCallbackReturn.SUCCESS

    def _process(self, capture: Capture) -> None:
        assert self._inputs
        start, streams = time.monotonic(), self._inputs.streams
        self._outputs.publish(self._pipeline(capture, streams.transforms))
        trouble = streams.trouble or self._pipeline.trouble
        self._diagnostics.count_frame(
            time.monotonic() - start, time.monotonic() - capture.arrived, streams.skipped, trouble
        )


def run(arguments: argparse.Namespace) -> None:
    with ros_session(arguments.ros_args):
        node = HeadPoseNode()
        gc.freeze()  # a full collection would otherwise walk every imported module, and delay a frame by 20 ms
        rclpy.spin(node)

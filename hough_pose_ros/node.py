"""The head_pose node: images in, tracked heads out."""

from __future__ import annotations

import argparse
import gc
import os
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

import rclpy
from lifecycle_msgs.srv import ChangeState
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.publisher import Publisher, PublisherEventCallbacks
from rclpy.subscription import Subscription, SubscriptionEventCallbacks

from hough_pose import InputError
from hough_pose.pipeline import Pipeline
from hough_pose.sources.messages import seconds
from hough_pose.sources.streams import Capture
from hough_pose_ros.depth_scale_check import DepthScaleCheck
from hough_pose_ros.diagnostics import Diagnostics
from hough_pose_ros.inputs import Inputs
from hough_pose_ros.outputs import Outputs
from hough_pose_ros.parameters import Parameters
from hough_pose_ros.session import ros_session
from hough_pose_ros.tf_pipeline import TfPipeline
from hough_pose_ros.transport import transport_environment


class HeadPoseNode(LifecycleNode):
    """Configuring loads the model, and activating subscribes."""

    def __init__(self) -> None:
        super().__init__("head_pose")
        for service in self.services:
            if service.srv_type is ChangeState:
                service.callback = partial(self._change_state_or_refuse, service.callback)
        self._declared, self._diagnostics = Parameters(self), Diagnostics(self)
        self._pipeline: Pipeline | None = None  # it lasts as long as the node, so that no id is given twice
        self._while_active = ExitStack()
        self._failure: Exception | None = None
        self._is_starting = self._declared.settings.autostart
        for transition in (self.trigger_configure, self.trigger_activate) if self._is_starting else ():
            transition()
            if self._failure:
                raise self._failure
        self._is_starting = False

    # By default rclpy waits on two warning events for each topic, which takes a third of this node's time.
    def create_publisher(self, *arguments: Any, **options: Any) -> Publisher:
        options["event_callbacks"] = PublisherEventCallbacks(use_default_callbacks=False)
        return super().create_publisher(*arguments, **options)

    def create_subscription(self, *arguments: Any, **options: Any) -> Subscription:
        options["event_callbacks"] = SubscriptionEventCallbacks(use_default_callbacks=False)
        return super().create_subscription(*arguments, **options)

    def _change_state_or_refuse(
        self, change_state: Callable[..., Any], request: ChangeState.Request, response: ChangeState.Response
    ) -> ChangeState.Response:
        """Before Kilted, rclpy lets a transition that the state does not allow end the process."""
        try:
            return change_state(request, response)
        except RuntimeError as error:
            self.get_logger().error(f"refused a transition: {error}")
            return ChangeState.Response(success=False)

    def _attempt(self, step: Callable[[], None]) -> TransitionCallbackReturn:
        """rclpy would swallow the exception, and leave the node idle without a word."""
        try:
            step()
        except Exception as error:
            self._while_active.close()
            self._failure = error
            if not self._is_starting:
                cause = str(error) if isinstance(error, InputError) else repr(error)
                self._diagnostics.failure = cause
                self.get_logger().error(cause)
            return TransitionCallbackReturn.FAILURE
        self._diagnostics.failure = ""
        return TransitionCallbackReturn.SUCCESS

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self._configure)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self._activate)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._diagnostics.state = "inactive"
        return self._attempt(self._while_active.close)

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._diagnostics.state = "unconfigured"
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._diagnostics.state = "finalized"
        return self._attempt(self._while_active.close)

    def _configure(self) -> None:
        if self._pipeline:
            self._pipeline.reload()
        else:
            self._pipeline = Pipeline(self._declared.settings, self.get_namespace().rstrip("/").replace("/", "_"))
        self._diagnostics.device, self._diagnostics.state = self._pipeline.estimator.device, "inactive"

    def _activate(self) -> None:
        assert self._pipeline
        estimator, settings, keep = (
            self._pipeline.estimator,
            self._declared.settings,
            self._while_active.enter_context,
        )
        self._tf_pipeline, self._scale_check = TfPipeline(self._pipeline, settings), DepthScaleCheck(estimator)
        modalities, frames = list(estimator.detectors), self._tf_pipeline.frames
        self._inputs = keep(
            closing(Inputs(self, settings, modalities, frames, self._process, self._diagnostics.count_fault))
        )
        self._outputs = keep(closing(Outputs(self, settings.view_frame, settings.faces_topic)))
        self._diagnostics.watch(self._inputs.troubles)
        self.get_logger().info(f"ready on {estimator.device} with the model in {estimator.model.folder}")

    def _process(self, capture: Capture) -> None:
        assert self._pipeline
        start, streams = time.monotonic(), self._inputs.streams
        self._pipeline.settings = self._declared.settings
        self._outputs.publish(result := self._tf_pipeline(capture, streams.transforms))
        end, age = time.monotonic(), self.get_clock().now().nanoseconds * 1e-9 - seconds(capture.header.stamp)
        troubles = [*result.troubles, *self._scale_check.troubles(capture.frame, end)]
        self._diagnostics.count_frame(end - start, end - capture.arrived, age, streams.skipped, troubles)


def run(arguments: argparse.Namespace) -> None:
    os.environ.update(transport_environment(os.environ))
    with ros_session(arguments.ros_args):
        node = HeadPoseNode()
        gc.freeze()  # a full collection would otherwise walk every imported module, and delay a frame by 20 ms
        rclpy.spin(node)

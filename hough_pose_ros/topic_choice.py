"""Decides which topics the node reads: its own, or those of a driver that is running."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from rclpy.node import Node

from hough_pose import InputError
from hough_pose.sources.messages import info_topic
from hough_pose_ros.presets import Layout, Topics, layouts, likeliest

OWN_TOPICS: Topics = {"depth": "depth/image", "color": "color/image"}
TRANSPORTS = {"depth": ("/compressedDepth", "/compressed"), "color": ("/compressed",)}
_PATIENCE = 5  # updates that must see the same topics, since discovery finds them one by one
_SETTLED_AFTER, _SETTLED_STRIDE = 100, 10  # updates; a stream that has been missing for long is looked for less often


class TopicChoice:
    def __init__(self, node: Node, camera: str, modalities: Sequence[str]) -> None:
        self._node, self._modalities = node, modalities
        given = {name: topic for name, topic in OWN_TOPICS.items() if self._is_remapped(topic)}
        self._is_auto = camera == "auto" and not given
        self._own = self._usable(Layout("", OWN_TOPICS))
        self._candidates = [
            self._usable(Layout(preset, topics | given))
            for preset, topics in layouts()
            if self._is_auto or preset == camera
        ]
        self.layout = self._candidates[0] if self._candidates and not self._is_auto else self._own
        if not self.layout.topics:
            raise InputError(f"the {camera} camera has no {modalities[0]} image")
        self._sighted: list[Layout] = []
        self._sightings = 0

    def _usable(self, layout: Layout) -> Layout:
        return Layout(layout.preset, {name: topic for name, topic in layout.topics.items() if name in self._modalities})

    def _is_remapped(self, topic: str) -> bool:
        return bool(self._node.resolve_topic_name(topic) != self._node.resolve_topic_name(topic, only_expand=True))

    def info_topic(self, name: str) -> str:
        own = info_topic(OWN_TOPICS[name])
        return own if self._is_remapped(own) else info_topic(self.layout.topics[name])

    @property
    def rivals(self) -> list[str]:
        """The presets between which `auto` will not guess."""
        return [layout.preset for layout in self._sighted] if len(self._sighted) > 1 else []

    def update(self, published: Collection[str]) -> None:
        """`published` names the modalities whose present topics have a publisher."""
        is_complete = len(published) == len(self._modalities) or (published and self.layout is self._own)
        if is_complete or not self._candidates:
            self._sighted = []
            return
        self._sightings += 1
        if published and self._sightings > _SETTLED_AFTER and self._sightings % _SETTLED_STRIDE:
            return
        sighted = self._sight(may_be_own=self._is_auto and not published)
        if sighted != self._sighted:
            self._sighted, self._sightings = sighted, 0
        if len(sighted) == 1 and (sighted[0] is self._own or self._sightings >= _PATIENCE):
            self.layout = sighted[0]

    def _sight(self, may_be_own: bool) -> list[Layout]:
        known = {name for name, _ in self._node.get_topic_names_and_types()}

        def is_published(topic: str) -> bool:
            names = (self._node.resolve_topic_name(topic) + ending for ending in ("", *TRANSPORTS["depth"]))
            return any(name in known and self._node.count_publishers(name) for name in names)

        if may_be_own and likeliest([self._own], is_published):
            return [self._own]
        # The present layout comes first, so that it wins a tie.
        sighted = likeliest(sorted(self._candidates, key=lambda layout: layout is not self.layout), is_published)
        return sighted if self._is_auto else sighted[:1]

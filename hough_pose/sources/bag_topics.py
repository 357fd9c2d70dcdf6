"""Chooses a bag's depth and colour topics."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from hough_pose.errors import InputError
from hough_pose.sources.bag_files import Bag
from hough_pose.sources.messages import DEPTH_ENCODINGS, is_compressed

IMAGE = "sensor_msgs/msg/Image"
IMAGE_TYPES = (IMAGE, "sensor_msgs/msg/CompressedImage")


def _encoding(bag: Bag, topic: str) -> str | None:
    for message in bag.messages([topic], IMAGE_TYPES):
        with suppress(InputError):  # it is reported when its frame is due
            image = message.decoded()
            return str(image.format if is_compressed(image) else image.encoding)
    return None


def image_topics(bag: Bag, wanted: Sequence[str], modalities: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """The topic of each modality, and the colour topics that are left out because none of them was chosen.

    A topic in `wanted` rules out only the others of its own kind.
    """
    encodings = {topic: name for topic in bag.counts(IMAGE_TYPES) if (name := _encoding(bag, topic)) is not None}
    listing = f"Its image topics and their encodings: {encodings}"
    if missing := set(wanted) - set(encodings):
        raise InputError(f"no images on {missing.pop()}. {listing}")

    def modality(topic: str) -> str:
        # Infrared images are mono16 too, so that encoding counts only on a topic that says it is depth or is asked for.
        encoding, is_asked = encodings[topic].partition(";")[0], topic in wanted and "depth" in modalities
        is_depth = encoding in DEPTH_ENCODINGS and (encoding != "mono16" or "depth" in topic or is_asked)
        return "depth" if is_depth else "color"

    if unread := [topic for topic in wanted if modality(topic) not in modalities]:
        raise InputError(f"{unread[0]} is {modality(unread[0])}, and only {modalities[0]} is being read")
    chosen: dict[str, str] = {}
    undecided: list[str] = []
    for name in modalities:
        asked = [topic for topic in dict.fromkeys(wanted) if modality(topic) == name]
        fitting = asked or [topic for topic in encodings if modality(topic) == name]
        fitting = [topic for topic in fitting if topic.rpartition("/")[0] not in fitting]  # raw before compressed
        if name == "color" and not asked and (chosen or len(fitting) > 1):  # infrared is lit by the projector's dots
            lit = [topic for topic in fitting if not encodings[topic].startswith(("mono", "8UC1"))]
            fitting = lit if lit or chosen else fitting
        if len(fitting) == 1:
            chosen[name] = fitting[0]
        elif fitting and (asked or not chosen):
            alone = ", or pass --inputs color" * (name == "depth" and "color" in modalities)
            raise InputError(f"several {name} topics; choose one with --topic{alone}. {listing}")
        else:
            undecided += fitting
    if not chosen:
        raise InputError(f"no {' or '.join(modalities)} images. {listing}")
    return chosen, undecided

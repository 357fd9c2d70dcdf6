"""Opens the files of ROS 2 and ROS 1 bags, whole or interrupted, with no ROS installation."""

from __future__ import annotations

import re
import struct
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Connection
from rosbags.rosbag2.reader import DirectoryReader
from rosbags.rosbag2.storage_mcap import McapReader
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from hough_pose.errors import InputError, naming

TF = "tf2_msgs/msg/TFMessage"
_RENAMED = {"tf/msg/tfMessage": TF}  # ROS 1's first TF library
_MCAP_RECORD = struct.Struct("<BQ")  # the opcode and the length
_MCAP_DATA_END = 0x0F


@cache
def message_types() -> Typestore:
    return get_typestore(Stores.ROS2_JAZZY)


def check_sqlite_path(path: Path) -> None:
    """rosbags hands SQLite the path as a URI without escaping it, so another file would be opened."""
    if special := re.search(r"[?#]|%[0-9a-fA-F]{2}", str(path)):
        raise InputError(f"the path of a sqlite3 bag cannot hold '{special[0]}'; rename it, or use mcap storage")


class _CutMcap(McapReader):
    """The whole records of a file that lacks its index, which rosbags can scan once it knows where they end."""

    def _open(self) -> None:
        assert self.bio
        size, end = self.path.stat().st_size, len(b"\x89MCAP0\r\n")
        self.data_start = end
        while end + _MCAP_RECORD.size <= size:
            self.bio.seek(end)
            opcode, length = _MCAP_RECORD.unpack(self.bio.read(_MCAP_RECORD.size))
            if not 0 < opcode < _MCAP_DATA_END or end + _MCAP_RECORD.size + length > size:
                break
            end += _MCAP_RECORD.size + length
        self.data_end = end
        self.meta_scan()
        assert self.statistics
        counts = self.statistics.channel_message_counts
        self.connections = [one._replace(msgcount=counts.get(one.id, 0)) for one in self.connections]

    messages = McapReader.messages_scan  # a recorder's order is not quite that of its times, which `messages` refuses


def _is_cut(path: Any) -> bool:
    """An mcap begins and ends with the same eight bytes."""
    with path.open("rb") as file:
        start = file.read(8)
        file.seek(max(path.stat().st_size - 8, 0))
        return bool(start != file.read() or not start)


def _mcap_reader(path: Any) -> McapReader:
    return _CutMcap(path) if _is_cut(path) else McapReader(path)


class _FolderReader(DirectoryReader):
    STORAGE_PLUGINS: Any = {**DirectoryReader.STORAGE_PLUGINS, "mcap": _mcap_reader}  # noqa: RUF012


@contextmanager
def _reading(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # damage surfaces as the errors of SQLite, zstd, lz4, struct and rosbags itself
        raise InputError(f"{what}: {error}") from error


@contextmanager
def open_bag(path: Path) -> Iterator[rosbag2.Reader]:
    """A whole rosbag2, as it is stored."""
    with naming(path), ExitStack() as stack:
        with _reading("not a readable rosbag2"):
            reader = stack.enter_context(rosbag2.Reader(path))
        try:
            yield reader
        except (rosbag2.ReaderError, struct.error) as error:
            raise InputError(f"the bag is damaged: {error}") from error


class Message(NamedTuple):
    topic: str
    kind: str
    time: float  # seconds at which it was recorded
    data: bytes
    is_ros1: bool

    def decoded(self) -> Any:
        """As a ROS 2 message, whichever ROS recorded it."""
        with _reading("the message is damaged"):
            data = message_types().ros1_to_cdr(self.data, self.kind) if self.is_ros1 else self.data
            return message_types().deserialize_cdr(data, self.kind)


class Bag:
    """`parts` is a rosbag2's folder, or the files of one bag in order."""

    def __init__(self, parts: Sequence[Path], stack: ExitStack) -> None:
        self._readers: list[Any] = []
        for part in parts:
            if part.suffix == ".db3" or any(part.glob("*.db3")):
                check_sqlite_path(part)
            with _reading("not a readable ROS 1 bag" if part.suffix.lower() == ".bag" else "not a readable rosbag2"):
                reader = self._reader(part)
                reader.open()
            stack.callback(reader.close)
            self._readers.append(reader)
        storages = [one for reader in self._readers for one in getattr(reader, "storages", [reader])]
        self.is_cut = any(isinstance(one, _CutMcap) for one in storages)
        self.knows_its_length = not any(isinstance(one, _CutMcap) for one in self._readers)

    @staticmethod
    def _reader(part: Path) -> Any:
        if part.is_dir():
            return _FolderReader(part)
        return {".mcap": _mcap_reader, ".bag": rosbag1.Reader}.get(part.suffix.lower(), rosbag2.Reader)(part)

    def counts(self, kinds: Collection[str]) -> dict[str, int]:
        """The number of messages on each topic of these types."""
        counts: dict[str, int] = {}
        for one in (one for reader in self._readers for one in reader.connections if _kind(one) in kinds):
            counts[one.topic] = counts.get(one.topic, 0) + one.msgcount
        return counts

    def messages(self, topics: Collection[str], kinds: Collection[str]) -> Iterator[Message]:
        for reader in self._readers:
            connections = [one for one in reader.connections if one.topic in topics and _kind(one) in kinds]
            is_ros1 = isinstance(reader, rosbag1.Reader)
            with _reading("the bag is damaged"):
                for connection, nanoseconds, data in reader.messages(connections) if connections else ():
                    yield Message(connection.topic, _kind(connection), nanoseconds * 1e-9, data, is_ros1)


def _kind(connection: Connection) -> str:
    return _RENAMED.get(connection.msgtype, connection.msgtype)

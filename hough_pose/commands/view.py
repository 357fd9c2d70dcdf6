"""Watch an input or a webcam with its heads, in Rerun's viewer."""

from __future__ import annotations

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from importlib.resources import files

from hough_pose.commands.finding import Finding, add_finding_arguments
from hough_pose.errors import InputError
from hough_pose.outputs.signals import unwinding
from hough_pose.sources.real_time import in_real_time
from hough_pose.sources.recording import Recording

_HOST = "127.0.0.1"
_MEMORY = ("--memory-limit", "1GB", "--server-memory-limit", "32MB")  # beyond it, the viewer drops the oldest frames
_START_SECONDS = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_finding_arguments(parser)


@contextmanager
def _viewer() -> Iterator[tuple[subprocess.Popen[bytes], str]]:
    """One of our own, since a viewer that is already running may listen to the network or have its analytics on."""
    with socket.socket() as probe:
        probe.bind((_HOST, 0))
        port = probe.getsockname()[1]
    command = [str(files("rerun_cli") / "rerun"), "--bind", _HOST, "--port", str(port), "--hide-welcome-screen"]
    with (
        unwinding(),
        tempfile.TemporaryFile() as log,
        subprocess.Popen([*command, *_MEMORY], stdout=log, stderr=log, start_new_session=True) as process,
    ):
        try:
            deadline = time.monotonic() + _START_SECONDS
            while process.poll() is None and time.monotonic() < deadline and not _is_listening(port):
                time.sleep(0.05)
            if process.poll() is None:
                yield process, f"rerun+http://{_HOST}:{port}/relay"
        except OSError:
            if process.wait(_START_SECONDS) == 0:  # the user closed its window
                return
        finally:
            status = process.poll()
            process.kill()
        if status:
            log.seek(0)
            cause = log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise InputError(f"the viewer stopped: {cause}")


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0


def _paced(recording: Recording) -> Recording:
    return replace(recording, records=in_real_time(recording.records)) if recording.is_sequence else recording


def run(arguments: argparse.Namespace) -> None:
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"))):
        raise InputError("there is no display; `estimate --output run.rrd` saves the same, to open elsewhere")
    from hough_pose.outputs.scene import Scene  # Rerun is optional

    finding = Finding(arguments, shows_progress=False)
    finding.recordings = list(map(_paced, finding.recordings))
    with _viewer() as (viewer, address), closing(Scene(address)) as scene, closing(finding.results()) as results:
        for record, result in results:
            if viewer.poll() is not None:
                break
            scene.write(record, result)
            scene.flush()  # a slow viewer then costs frames, and no memory
        else:
            print(f"{finding.summary()}; close the viewer to end", file=sys.stderr)
            viewer.wait()
    finding.check()

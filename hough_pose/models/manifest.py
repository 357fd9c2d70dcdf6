"""A model folder: a manifest, and each stage's network as ONNX and as safetensors."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from hough_pose.errors import InputError

FORMAT_VERSION = 2
_READABLE = (1, FORMAT_VERSION)  # format 1 has no terms, and leaves most settings at the defaults in `tuning`
MANIFEST = "manifest.json"
SHIPPED_MODEL = Path(__file__).parents[1] / "shipped_model"


@dataclass(frozen=True)
class Stage:
    network: str
    arguments: dict[str, Any]  # what the network is built with
    settings: dict[str, Any]  # what the estimator runs it with: see `tuning`
    outputs: list[str]
    files: dict[str, str]  # by format
    sha256: dict[str, str]  # by format
    training: dict[str, Any]


@dataclass(frozen=True)
class Model:
    folder: Path
    modalities: dict[str, dict[str, Stage]]
    terms: dict[str, str] = field(default_factory=dict)  # on which each modality's weights may be used

    @classmethod
    def open(cls, folder: str | Path | None = None) -> Model:
        path = (Path(folder).expanduser() if folder else SHIPPED_MODEL) / MANIFEST
        try:
            manifest = json.loads(path.read_bytes())
            version = manifest["format_version"]
            if version in _READABLE:
                modalities = {
                    modality: {name: Stage(**stage) for name, stage in stages.items()}
                    for modality, stages in manifest["modalities"].items()
                }
                return cls(path.parent, modalities, manifest.get("terms", {}))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; a model is a folder with this file in it") from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{path}: the manifest is damaged: {error!r}") from error
        raise InputError(f"{path}: model format {version} is not one that this release reads, 1 to {FORMAT_VERSION}")

    def save_manifest(self) -> None:
        manifest = {"format_version": FORMAT_VERSION, "terms": self.terms, "modalities": asdict(self)["modalities"]}
        (self.folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")

    def read(self, stage: Stage, file_format: str) -> bytes:
        """Checked, since a network with a few wrong bytes would load and give wrong poses."""
        if file_format not in stage.files:
            raise InputError(f"{self.folder / MANIFEST}: the {stage.network} network has no {file_format} file")
        path = self.folder / stage.files[file_format]
        try:
            content = path.read_bytes()
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        if hashlib.sha256(content).hexdigest() != stage.sha256.get(file_format):
            raise InputError(f"{path}: the file is damaged; its checksum is not the one in {MANIFEST}")
        return content

"""The model card, written from the manifest so that it cannot disagree with it."""

from __future__ import annotations

from typing import Any

from hough_pose.model import FORMAT_VERSION, Model

_SYNTHETIC_TERMS = (
    "The networks saw synthetic data only, built from Anny (Apache-2.0), ICT-FaceKit (MIT) and MakeHuman's assets "
    "(CC0). The weights are Apache-2.0 and free for commercial use; keep the NOTICE of hough_pose_ros with them."
)
_BIWI_TERMS = (
    "The networks saw recordings in Biwi's layout. The Biwi database itself is for non-commercial research only."
)


def _row(modality: str, name: str, training: dict[str, Any]) -> str:
    rounds = training["history"]
    data = "; then ".join(
        ", ".join(f"{count:,} {kind.replace('_', ' ')}" for kind, count in one["data"].items() if count)
        for one in rounds
    )
    examples = sum(one["examples"] for one in rounds)
    return f"| {modality} {name} | {training['parameters']:,} | {training['minutes']} | {examples:,} | {data} |"


def model_card(model: Model) -> str:
    stages = [
        (modality, name, stage.training)
        for modality, named in model.modalities.items()
        for name, stage in named.items()
    ]
    saw_biwi = any(one["data"]["biwi_frames"] for *_, training in stages for one in training["history"])
    lines = [
        "# Model card",
        "",
        f"A hough_pose model in format {FORMAT_VERSION}, made by `hough-pose-train`. A search network votes for",
        "where heads are; a refine network confirms each one and votes for its pose and landmarks.",
        "It does not identify anyone.",
        "",
        "| Network | Parameters | Minutes of training | Examples drawn | Drawn from |",
        "|---|---|---|---|---|",
        *(_row(*stage) for stage in stages),
        "",
        "`manifest.json` holds each network's settings and checksums. `hough-pose-train evaluate --model` measures it.",
        "",
        "## Terms",
        "",
        _BIWI_TERMS if saw_biwi else _SYNTHETIC_TERMS,
    ]
    return "\n".join(lines) + "\n"

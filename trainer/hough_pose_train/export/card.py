"""The model card, written from the manifest so that it cannot disagree with it."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from hough_pose.models.manifest import FORMAT_VERSION, Model, Stage

_SYNTHETIC_TERMS = (
    "saw synthetic data only, built from Anny (Apache-2.0), ICT-FaceKit (MIT) and MakeHuman's assets (CC0). "
    "These weights are Apache-2.0 and free for commercial use; keep the NOTICE of hough_pose_ros with them."
)
_RESEARCH_SETS = {
    "biwi": "Biwi (Fanelli et al.)",
    "lfw": "LFW (Huang et al., labelled by Dantone et al.)",
    "300w": "300-W (Sagonas et al.)",
    "300w_lp": "300W-LP (Zhu et al.)",
    "wider": "WIDER FACE (Yang et al.)",
    "rooms": "the Houses data set (Ahmed and Moustafa)",
}
_OPEN_SETS = {
    "fairface": "FairFace (Kärkkäinen and Joo, CC BY 4.0)",
    "pointing04": "Pointing'04 (Gourier et al.)",
    "objects": "DreamBooth's objects and pets (Ruiz et al.)",
    "hands": "hands from the Sign Language Digits data set (Mavi, Apache-2.0)",
    "masks": "MaskTheFace's masks (Anwar and Raychowdhury, MIT)",
}
_TEACHER = (
    "Most of their labels are model-labelled, by a teacher that is not shipped: DINOv2 (Oquab et al., Apache-2.0), "
    "pretrained on the web photos of LVD-142M and then fine-tuned on the training photos named here."
)
_EYE_TEACHERS = (
    "Their eyes are rendered, or model-labelled by MediaPipe's Face Landmarker and OpenVINO's gaze-estimation-adas "
    "(both Apache-2.0)."
)
_KEPT = [
    "",
    "## What is kept of people",
    "",
    "So that someone who returns gets their id back, the tracker keeps up to 24 short vectors for each person. They",
    "describe the hair, face and collar, or in depth the face's shape. They stay in the process's memory, are never",
    "published or written, and are dropped with the first frame that comes `remember_seconds` after the person was",
    "last seen. 0 turns this off. The vectors were learnt without names, from pairs of views made of one photo.",
]


def terms_of(stages: dict[str, Stage]) -> str:
    rounds = [one["data"] for stage in stages.values() for one in stage.training["history"]]
    sources = {
        re.sub(r"(_box|_negative)?_(overviews|close_ups|frames|covers|landmarks|eyes)$", "", kind)
        for data in rounds
        for kind in data
        if data[kind]
    }
    if sources == {"synthetic"}:
        return _SYNTHETIC_TERMS
    terms = "saw its maker's own recordings, whose terms apply." * ("own" in sources)
    if sets := [credit for source, credit in _RESEARCH_SETS.items() if source in sources]:
        terms = (
            f"saw **research-only data** in the layouts of {', '.join(sets)}. Treat these weights as for "
            f"non-commercial research only. {'They also ' + terms if terms else ''}"
        )
    if sets := [credit for source, credit in _OPEN_SETS.items() if source in sources]:
        terms = f"{terms.strip()} They also saw {', '.join(sets)}." if terms else f"saw {', '.join(sets)}."
    notes = [
        _TEACHER * ("teacher_labels" in sources),
        _EYE_TEACHERS * any(one.network == "eyes" for one in stages.values()),
    ]
    return " ".join(filter(None, (terms.strip(), *notes)))


def _row(modality: str, name: str, training: dict[str, Any]) -> str:
    rounds = training["history"]
    kinds = sorted({kind for one in rounds for kind, count in one["data"].items() if count})
    data = ", ".join(f"{max(one['data'].get(kind, 0) for one in rounds):,} {kind.replace('_', ' ')}" for kind in kinds)
    examples = sum(one["examples"] for one in rounds)
    minutes = f"{training['minutes']} ({training.get('device', 'CPU')})"
    return f"| {modality} {name} | {training['parameters']:,} | {minutes} | {examples:,} | {data} |"


def _by_group(report: Path | None) -> list[str]:
    figures = json.loads(report.read_bytes()).get("fairface, held out", {}) if report else {}
    if not (groups := {name.partition(", ")[2]: value for name, value in figures.items() if ", " in name}):
        return ["Its accuracy has not been measured by skin tone, age or sex."]
    return [
        f"Colour finds {figures['found_percent']:.1f}% of {figures['faces']:,} held-out FairFace photos. Groups are",
        "that set's own labels, and its photos are tight crops. Pose error has not been measured by group.",
        "",
        "| Group | Found |",
        "|---|---|",
        *(f"| {group} | {percent:.1f}% |" for group, percent in groups.items()),
    ]


def model_card(model: Model, report: Path | None = None) -> str:
    """`report` is what `evaluate` wrote for this model."""
    stages = [
        (modality, name, stage.training)
        for modality, named in model.modalities.items()
        for name, stage in named.items()
    ]
    lines = [
        "# Model card",
        "",
        f"A model in format {FORMAT_VERSION}, made by `hough-pose-train`. Patches of an image vote for",
        "where heads are, and for their poses and landmarks. It does not identify anyone.",
        "",
        "| Network | Parameters | Minutes of the last run | Examples drawn | Drawn from, at most |",
        "|---|---|---|---|---|",
        *(_row(*stage) for stage in stages),
        "",
        "`manifest.json` holds each network's settings and checksums. `hough-pose-train evaluate --model` measures it.",
        "",
        "## Who is found",
        "",
        *_by_group(report),
        *_KEPT,
        "",
        "## Terms",
        "",
        *(f"- The {modality} networks {terms}" for modality, terms in model.terms.items()),
    ]
    return "\n".join(lines) + "\n"

"""Combines Anny's bodies, ICT-FaceKit's faces and MakeHuman's hair and clothes into one file."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.spatial import KDTree

from hough_pose.errors import InputError
from hough_pose.outputs.files import new_output
from hough_pose_train.assets.formats import obj_triangles, obj_vertices, read_garment
from hough_pose_train.assets.registration import outer_vertices, surface_samples, wrap
from hough_pose_train.synthesis.mesh import smoothstep
from hough_pose_train.synthesis.pack import SKIN_VERTEX_COUNT

_BODY_COUNT, _BODY_MODES = 6000, 40
_ICT_SKIN_VERTEX_COUNT = 11248
_ICT_EYEBALLS = np.r_[21451:22221, 23021:23791]
_FACE_SLIDERS = re.compile(r"cheek|chin|ear|eye|forehead|head|mouth|nose|neck-(double|scale|back)")
_POSE_SLIDERS = re.compile(r"head-(angle|trans)|(mouth|nose)-trans-out")


def build_pack(ict: Path, makehuman: Path, output: Path, overwrite: bool) -> None:
    """`ict` and `makehuman` are checkouts of ICT-FaceKit and makehuman-assets."""
    garments = sorted(path for kind in ("hair", "clothes") for path in makehuman.glob(f"base/{kind}/*/*.mhclo"))
    if not garments:
        raise InputError(f"{makehuman}: no base/hair/*/*.mhclo here; give a checkout of makehuman-assets")
    if not (ict / "FaceXModel").is_dir():
        raise InputError(f"{ict}: no FaceXModel folder here; give a checkout of ICT-FaceKit")
    with new_output(output, overwrite) as path, torch.no_grad():
        pack = _anny_bodies()
        pack |= _ict_faces(ict / "FaceXModel", pack)
        for name in ("sliders", "expressions"):
            pack[name] = pack[name][:, pack["head_vertices"]].astype(np.float16)
        for garment in garments:
            if not garment.stem.startswith("shoes"):
                pack |= {f"{garment.stem}/{key}": value for key, value in read_garment(garment).items()}
        with path.open("wb") as file:
            np.savez_compressed(file, **pack)  # type: ignore[arg-type]


def _y_up(*parts: torch.Tensor) -> np.ndarray:
    """Anny's vertices followed by its joints, with x to the person's left, y up and z forward."""
    return torch.cat(parts, -2).numpy()[..., [0, 2, 1]] * np.array([1, 1, -1], np.float32)


def _anny_bodies() -> dict[str, np.ndarray]:
    try:
        import anny
    except ImportError as error:
        raise InputError("building assets needs the anny package: install hough_pose_train[assets]") from error

    # Anny's SMPL topologies are non-commercial; its own is not.
    model = anny.Anny(
        topology="anny-full", local_changes="default", facial_actions="all", phenotypes="all", skinning_method="lbs"
    ).float()
    template = _y_up(model.template_vertices, model.template_bone_heads)
    phenotype_count = model.phenotype_blendshape_projection.shape[1]
    phenotypes, expressions, changes = np.split(
        _y_up(model.blendshapes, model.bone_heads_blendshapes),
        [phenotype_count, phenotype_count + len(model.facial_action_labels)],
    )

    def mixtures(**traits: Any) -> np.ndarray:
        return model.get_phenotype_blendshape_coefficients(**traits)[:, :phenotype_count].numpy()

    years, traits = _population(model)
    drawn = mixtures(**traits)
    flat, centred = phenotypes.reshape(phenotype_count, -1), (drawn - drawn.mean(0)).astype(float)
    variances, axes = np.linalg.eigh((flat @ flat.T).astype(float))
    codes = np.linalg.svd(centred @ (axes * np.sqrt(variances.clip(0))), full_matrices=False)[0][:, :_BODY_MODES]
    codes *= _BODY_COUNT**0.5

    # An adult whose eyes lie at the origin: the frame in which regions of the head are described.
    reference = template + np.tensordot(mixtures(age=0.785, height=0.35)[0], phenotypes, 1)
    reference -= reference[-2:].mean(0)

    sliders: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((2, *template.shape), np.float32))
    for label, both_ways in zip(model.local_change_labels, changes.reshape(-1, 2, *template.shape), strict=True):
        name = re.sub(r"^[lr]-", "", label)
        if _FACE_SLIDERS.match(name) and not _POSE_SLIDERS.match(name):
            sliders[name] += both_ways * (0.5 if re.match(r"(head|neck|forehead)-scale", name) else 1)
    return {
        "faces": model.faces.numpy().astype(np.int32),
        "reference": reference,
        "mean_body": template + np.tensordot(drawn.mean(0), phenotypes, 1),
        "body_modes": np.tensordot(codes.T @ centred / _BODY_COUNT, phenotypes, 1).astype(np.float16),
        "body_codes": codes.astype(np.float32),
        "years": years.numpy(),
        "femininity": traits["gender"].numpy(),
        "sliders": np.concatenate(list(sliders.values())),
        "expressions": expressions,
        "expression_names": np.array(model.facial_action_labels),
        "bone_weights": model.dense_vertex_bone_weights.numpy().astype(np.float16),
        "bone_names": np.array(model.bone_labels),
        "bone_parents": np.array(model.bone_parents),
    }


def _population(model: Any) -> tuple[torch.Tensor, dict[str, torch.Tensor]]:
    """Ages and traits from Anny's prior, widened in weight and spread over its three ancestries."""
    from anny.shape_distribution import SimpleShapeDistribution

    torch.manual_seed(0)
    years, traits = SimpleShapeDistribution(
        model,
        gender_distribution=torch.distributions.Beta(0.25, 0.25),
        morphological_age_distribution=torch.distributions.Uniform(3.0, 85.0),
    ).sample(_BODY_COUNT)
    ancestry = torch.distributions.Dirichlet(torch.full((3,), 0.4)).sample((_BODY_COUNT,)) + 1e-4
    traits |= dict(zip(("african", "asian", "caucasian"), ancestry.T, strict=True))
    traits["weight"] = torch.where(torch.rand(_BODY_COUNT) < 0.4, torch.rand(_BODY_COUNT), traits["weight"])
    traits["cupsize"] = traits["cupsize"] / 2 + 0.25
    return years, traits


def _ict_faces(folder: Path, pack: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    neutral = obj_vertices(folder / "generic_neutral_mesh.obj") / 100
    identities = np.stack([obj_vertices(folder / f"identity{i:03d}.obj") / 100 - neutral for i in range(100)], 1)
    neutral -= neutral[_ICT_EYEBALLS].mean(0)
    triangles = obj_triangles(folder / "generic_neutral_mesh.obj")

    body, faces = pack["reference"], pack["faces"]
    is_skin = outer_vertices(body, faces) & (body[:, 1] > -0.16) & (np.arange(len(body)) < SKIN_VERTEX_COUNT)
    skin = np.flatnonzero(is_skin)
    warped, matches = wrap(body, faces, skin, neutral, triangles[(triangles < _ICT_SKIN_VERTEX_COUNT).all(1)])

    # ICT's shape fades into the body's along a line that rises from the throat to the nape.
    x, y, z = body.T
    share = smoothstep((y + 0.165 + 0.45 * np.clip(z + 0.06, -0.08, 0.1)) / 0.05) * (np.abs(x) < 0.2)
    moving = np.maximum(*(np.abs(pack[name]).max((0, 2)) for name in ("sliders", "expressions"))) > 1e-5
    head = np.flatnonzero((share > 0) | moving)

    # Eyeballs, joints and the helper geometry that carries hair follow the nearest skin.
    distances, neighbours = KDTree(warped[skin]).query(warped[head], 12)
    closeness = (distances + 3e-4) ** -3.0
    closeness /= closeness.sum(1, keepdims=True)
    on_skin = (matches @ identities.reshape(len(neutral), -1)).astype(np.float32)
    modes = np.einsum("vn,vnm->vm", closeness, on_skin[neighbours]).reshape(len(head), -1, 3).swapaxes(0, 1)

    spots = surface_samples(faces[is_skin[faces].any(1) & (faces < SKIN_VERTEX_COUNT).all(1)], len(body), 12)
    marked = json.loads((folder / "vertex_indices.json").read_text("utf-8"))["idx_to_landmark_verts"]
    landmarks = spots[KDTree(spots @ warped).query(neutral[marked])[1]]
    return {
        "head_vertices": head,
        "ict_share": share[head].astype(np.float32),
        "ict_mean": warped[head].astype(np.float32),
        "ict_modes": modes.astype(np.float16),
        "landmark_blend": landmarks.toarray().astype(np.float32),
    }

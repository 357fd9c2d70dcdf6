"""The values that change when a model is retrained. Each stands in the `settings` of a stage in the manifest.

The defaults are those of the models in format 1, whose manifests hold only the values without one.
"""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class PassTuning:
    hopeless_logit: float = -3.0  # a proposal that scores less gets no further pass
    sure_logit: float = 1.0  # a tracked head that scores more, and is centred, needs no further pass
    disagreement: float = 0.0  # the log-odds that a head loses when no two passes agree


@dataclass(frozen=True, kw_only=True)
class DepthTuning(PassTuning):
    least_area: float  # square metres of voting surface that make a proposal
    even_area: float  # and that leave a score as the refine network gave it
    grid_focal: float = 200.0  # the search's pixels a radian
    least_vote_logit: float = -1.5  # patches under it cost mean-shift time and add no weight
    bandwidth: float = 0.045  # metres; about the scatter of one head's votes
    farthest: float = 6.0  # metres; the networks saw nobody farther away
    crop_side: int = 64  # pixels
    crop_reach: float = 0.128  # metres from the crop's centre to its edge, if its pixels did not grow
    crop_growth: float = 0.162  # and what their growing adds
    agree_within: float = 0.2  # radians between two passes that are averaged, at 1 m
    centred_within: float = 0.04  # metres from the crop's centre, at 1 m
    # The network partly reads where a head faces from where the face lies in the crop, so a crop centred on an earlier
    # answer repeats that answer's error. It is set back from the face by these shares of the face's offset.
    set_back: float = 0.2
    tracked_set_back: float = 0.45
    dither: float = 0.007  # metres up and down between a track's two crops, whose errors then differ and average out
    real_error_deg: float = 3.5  # how real heads differ from the synthetic ones that the covariance was learnt on


@dataclass(frozen=True, kw_only=True)
class ColorTuning(PassTuning):
    least_share: float  # of the patches on a face, that make a proposal
    prior: float  # the search's log-odds for a face for which all of them voted
    disagreement: float = 2.5  # mostly an ear or a cheek from behind, whose pose would be wrong
    cell: int = 8  # pixels a side of the patch that casts one vote
    usual_size: float = 40.0  # pixels: the face height that a vote's size is relative to
    largest_size: float = 100.0  # and the largest that one level of the pyramid covers
    on_face: float = 0.33  # patches vote up to this many face heights from the face's centre
    halvings: int = 2  # between levels
    least_vote_logit: float = -2.5  # patches under it cost mean-shift time and add no weight
    bandwidth: float = 0.15  # face heights; about the scatter of one face's votes
    separation: float = 2.5  # bandwidths within which two modes are one face
    crop_side: int = 96  # pixels
    crop_pitch: float = 0.0024  # metres a pixel, on a face of the usual size
    agree_within: float = 0.25  # radians between two passes that are averaged
    centred_within: float = 0.018  # metres from the crop's centre
    from_behind_deg: float = 25.0  # past a profile; an ear and a cheek do not tell which way the head faces
    # A pose whose own RMS error is larger loses as much as passes that disagree. On validation photos, two in five of
    # those over 20 degrees were no face, and the rest may point the wrong way.
    most_error_deg: float = 180.0
    # For a search that knows only upright faces:
    framed_within: float = 0.008  # metres by which a first pass may be off and still be averaged in
    turned_camera: float = -1.5  # the log-odds against a camera that is not upright


@dataclass(frozen=True, kw_only=True)
class EyeTuning:
    crop_width: int  # pixels
    crop_height: int
    crop_pitch: float  # metres a pixel
    coarsest: float = 0.0025  # metres for a pixel of the image; an iris is then five across, and the eyes 25 apart
    least_confidence: float = 0.1  # of an eye's landmarks, from the face's network; less is a cover or sunglasses
    least_seen: float = 0.5  # even odds
    widest_deg: float = 70.0  # between the face's direction and the camera's; the training photos end there
    behind_nose_deg: float = 45.0  # of yaw, at which the nose starts to hide the far eye
    error_scale: float = 1.0  # real errors, as a multiple of those that the network expects


@dataclass(frozen=True, kw_only=True)
class AppearanceTuning:
    crop_side: int  # pixels
    crop_pitch: float  # metres a pixel
    same_within: float  # the distance between two unit vectors up to which they are clearly of one person
    stranger_beyond: float  # and from which they are clearly not

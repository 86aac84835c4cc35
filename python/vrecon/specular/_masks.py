"""Masks of one object in all the photos, from a segmenter that sees one photo at a time.

A segmenter tends to outline what a mirror reflects, and so to miss parts. Its masks are therefore fused into a volume,
and it is prompted again with that volume's silhouettes. A survey first gives the object's rough extent, so that the
segmenter can look closely at the right window of every photo.
"""

import numpy as np

from vrecon._results import Error
from vrecon.specular._outlines import Outlines, fuse, prompt_with
from vrecon.specular._survey import survey
from vrecon.specular._views import WHOLE_PHOTO, Box, Say, Segmenter, View, is_within
from vrecon.specular._volume import Volume, bounds

ROUNDS = 2
VOXELS_A_SIDE = 144

# A window, and the space that is searched, reach this share of the object's size beyond it.
MARGIN = 0.1

# A window's corners lie on a grid of this many steps, so that its cached embedding serves a slightly different volume.
WINDOW_STEPS = 16

# A window with more than this share of the photo is not worth an embedding of its own.
LARGEST_WINDOW = 0.7

# A photo with less than this share of the object in it counts as one of the room.
MIN_SHARE_SHOWN = 0.002


def window_around(volume: Volume, view: View) -> Box | None:
    """Returns the part of the photo that is worth looking at, or None if the photo does not show the volume."""
    places = view.project(volume.points)
    shown = is_within(places)
    if shown.mean() < MIN_SHARE_SHOWN:
        return None
    low, high = np.floor(WINDOW_STEPS * bounds(places[shown], MARGIN))
    window = np.clip(np.array([low, high + 1]) / WINDOW_STEPS, 0, 1)
    return WHOLE_PHOTO if np.ptp(window, axis=0).prod() > LARGEST_WINDOW else window


def checked(outlines: Outlines) -> Outlines:
    if not len(outlines.volume.points):
        raise Error("the photos' masks agree on no object; expected it near their middles, or a box around it")
    return outlines


def outline_object(views: list[View], segmenter: Segmenter, marked: tuple[View, Box] | None, say: Say) -> Outlines:
    """Outlines the object that the photos aim at, or the one in the box that is `marked` in one of them."""
    say("Looking for the object")
    outlines = checked(survey(views, segmenter, marked))
    windows = {view: window for view in views if (window := window_around(outlines.volume, view)) is not None}
    for round_number in range(1, ROUNDS + 1):
        volume, regions = outlines.volume, {}
        for number, (view, window) in enumerate(windows.items(), 1):
            say(f"Masking, round {round_number} of {ROUNDS}: photo {number} of {len(windows)}")
            regions[view] = prompt_with(volume, view, window, segmenter)
        low, high = bounds(volume.points, MARGIN)
        outlines = checked(fuse(regions, Volume.filling(low - volume.voxel, high + volume.voxel, VOXELS_A_SIDE)))
    return outlines

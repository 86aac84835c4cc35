"""The two steps that alternate until the masks agree: prompting from a volume, and fusing the answers into the next."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from vrecon.specular._views import LEAST_LOGIT, WHOLE_PHOTO, Box, Mask, Points, Proposal, Segmenter, View, iou, resample
from vrecon.specular._volume import Volume, agreed_volume, bounds

# Masks are fused at this size.
MASK_SIDE_PX = 800

PROMPT_POINTS = 6

# A hole in a region is believed only if its log-odds fall below this somewhere, which is a chance of 2%.
SURE_HOLE_LOGIT = -4

# Log-odds of 1 weigh as much as lying one cell within the volume's silhouette. So the segmenter places the edges that
# it sees, up to these many cells outside and inside the silhouette, and the volume settles the rest. A silhouette is
# about half a cell too large, and all that lies deeper is kept, since the solver loses what any one mask misses.
MOST_ADDED_CELLS, MOST_MISSED_CELLS = 4, 0.5


@dataclass(frozen=True)
class Outlines:
    """The segmenter's region in each photo of the object, and the volume that those agree on."""

    regions: dict[View, Proposal]
    volume: Volume

    def agreement(self, view: View) -> float:
        """Returns the IoU of a photo's region and the volume's silhouette."""
        silhouette = self.volume.silhouette(view)
        return iou(self.regions[view].mask(silhouette.shape), silhouette)

    def mask(self, view: View, shape: tuple[int, int]) -> Mask:
        """Returns a photo's mask, from the segmenter's evidence and the volume's together."""
        if view not in self.regions:
            return np.zeros(shape, bool)
        silhouette = self.volume.silhouette(view)
        signed_distance = depth_in(silhouette) - depth_in(~silhouette)
        evidence = self.regions[view].evidence(shape).clip(-MOST_MISSED_CELLS, MOST_ADDED_CELLS)
        return np.asarray(evidence + resample(signed_distance, WHOLE_PHOTO, shape, outside=0) > 0)


def depth_in(cells: Mask) -> NDArray[np.float32]:
    """Returns each cell's distance from the region's outline, which is 0 outside it."""
    to_nearest_outside = cv2.distanceTransform(cells.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.asarray(np.maximum(to_nearest_outside - 0.5, 0), np.float32)


def places_of(cells: Mask) -> Points:
    return np.asarray((np.argwhere(cells)[:, ::-1] + 0.5) / cells.shape[::-1])


def spread_out(points: Points, count: int, first: int = 0) -> list[int]:
    """Returns the indices that farthest-point sampling chooses."""
    chosen, distances = [first], np.full(len(points), np.inf)
    while len(chosen) < min(count, len(points)):
        distances = np.minimum(distances, np.linalg.norm(points - points[chosen[-1]], axis=1))
        chosen.append(int(distances.argmax()))
    return chosen


def inner_places(silhouette: Mask) -> Points:
    """Returns places that are spread over the silhouette's medial axis, where they are surest to be on the object."""
    depth = depth_in(np.pad(silhouette, 1))[1:-1, 1:-1]
    ridge = (depth == cv2.dilate(depth, np.ones((3, 3), np.uint8))) & (depth >= depth.max() / 4)
    places = places_of(ridge)
    return places[spread_out(places, PROMPT_POINTS, first=int(depth[ridge].argmax()))]


def without_doubtful_holes(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    """Fills the holes that the segmenter is unsure of. They are mostly reflections, and each would drill a tunnel."""
    # The padding counts as sure background, so that a gap which reaches the window's border is no hole.
    padded = np.pad(logits, 1, constant_values=-np.inf)
    _, gaps = cv2.connectedComponents((padded <= LEAST_LOGIT).astype(np.uint8), connectivity=4)
    is_doubtful = ((gaps > 0) & ~np.isin(gaps, gaps[padded < SURE_HOLE_LOGIT]))[1:-1, 1:-1]
    return np.where(is_doubtful, 0, logits).astype(np.float32)


def prompt_with(volume: Volume, view: View, window: Box, segmenter: Segmenter) -> Proposal:
    """Prompts once with the box of the volume's silhouette and once with places in it, and averages the two answers.

    The segmenter tends to fill a box with whatever the object stands on, and to miss the parts that no place lies on.
    It is unsure of both errors, so that the other answer outweighs them.
    """
    silhouette = volume.silhouette(view)
    if not silhouette.any():
        return Proposal(np.full((1, 1), 2 * LEAST_LOGIT, np.float32), window, score=0)

    def answer(box: Box | None, inside: Points | None) -> Proposal:
        proposals = segmenter.propose(view.photo, window, box, inside)
        return max(proposals, key=lambda proposal: iou(proposal.mask(silhouette.shape), silhouette))

    a, b = answer(bounds(places_of(silhouette)), None), answer(None, inner_places(silhouette))
    return Proposal(without_doubtful_holes((a.logits + b.logits) / np.float32(2)), window, (a.score + b.score) / 2)


def fuse(regions: dict[View, Proposal], space: Volume) -> Outlines:
    masks = {}
    for view, region in regions.items():
        width, height = np.ceil(view.size_px * min(1, MASK_SIDE_PX / view.size_px.max()))
        masks[view] = region.mask((int(height), int(width)))
    return Outlines(regions, agreed_volume(masks, space))

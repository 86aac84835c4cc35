"""The volume that a set of masks agree on, although some of them are wrong.

A visual hull loses whatever one mask misses, and a vote among the masks fills every gap that only a few photos look
through. The two cases differ in the other masks: when a real part is carved away, they have pixels that no voxel
explains any more. So a voxel that d masks leave out is restored if it explains such pixels in more than d others.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from vrecon.specular._views import Mask, Points, View, is_within

# A voxel must lie in at least this share of the photos of the object, since few photos say little about its depth.
MIN_SEEN_SHARE = 0.4

# No voxel is restored against more than this share of the photos that it lies in.
MAX_DISSENT_SHARE = 1 / 3

# A silhouette's cells are this many voxels wide, so that a layer of voxels covers them without holes.
CELL_VOXELS = 1.2

# An island with less than this share of a silhouette comes from errors of the masks that happen to cross.
SPECK_SHARE = 0.01


@dataclass(frozen=True)
class Volume:
    points: Points
    """The centres of the voxels."""
    voxel: float
    """The side of a voxel, in the units of the poses."""

    @staticmethod
    def filling(low: Points, high: Points, voxels_a_side: int) -> "Volume":
        voxel = float((high - low).max()) / voxels_a_side
        grid = np.meshgrid(*(np.arange(a, b, voxel) for a, b in zip(low, high, strict=True)))
        return Volume(np.stack(grid, axis=-1).reshape(-1, 3), voxel)

    def raster_shape(self, view: View) -> tuple[int, int]:
        """Returns the rows and columns of an image of the whole photo whose cells suit the voxels."""
        cell_px = max(1, view.length_px(CELL_VOXELS * self.voxel, self.points[len(self.points) // 2]))
        columns, rows = np.ceil(view.size_px / cell_px)
        return int(rows), int(columns)

    def silhouette(self, view: View) -> Mask:
        if not len(self.points):
            return np.zeros((1, 1), bool)
        shape = self.raster_shape(view)
        cells = cells_of(view.project(self.points), shape)
        return cover(cells, shape)[:-1].reshape(shape)


def bounds(points: Points, margin: float = 0) -> Points:
    """Returns the lowest and the highest corner, moved outward by a share of each side."""
    low, high = points.min(0), points.max(0)
    return np.array([low - margin * (high - low), high + margin * (high - low)])


def cells_of(places: Points, shape: tuple[int, ...]) -> NDArray[np.int32]:
    """Returns each place's index in a flattened image, or -1 outside it."""
    columns, rows = np.floor(places * shape[::-1]).T
    return np.where(is_within(places), rows * shape[1] + columns, -1).astype(np.int32)


def cover(cells: NDArray[np.int32], shape: tuple[int, ...]) -> Mask:
    """Returns a flattened image in which these cells are set. It has one more cell, which stands for the outside."""
    covered = np.zeros(shape[0] * shape[1] + 1, bool)
    covered[cells] = True
    return covered


def in_speck(cells: NDArray[np.int32], shape: tuple[int, ...]) -> Mask:
    """Returns which of a silhouette's cells lie in small islands beside it."""
    _, islands = cv2.connectedComponents(cover(cells, shape)[:-1].reshape(shape).astype(np.uint8))
    island_of_cell = np.append(islands, 0)
    areas = np.bincount(island_of_cell)
    is_speck = areas < SPECK_SHARE * areas[1:].sum()
    is_speck[0] = False  # This is the background, and the outside of the photo.
    return np.asarray(is_speck[island_of_cell[cells]])


def agreed_volume(masks: dict[View, Mask], space: Volume) -> Volume:
    """Returns the part of `space` that the masks agree on. What lies outside a photo is not held against a voxel."""
    points, dissent, seen = space.points, np.zeros(len(space.points), int), np.zeros(len(space.points), int)
    for view, mask in masks.items():
        cells = cells_of(view.project(points), mask.shape)
        seen += cells >= 0
        dissent += (cells >= 0) & ~mask.ravel()[cells]
        possible = dissent <= MAX_DISSENT_SHARE * len(masks)
        points, dissent, seen = points[possible], dissent[possible], seen[possible]
    possible = (seen >= MIN_SEEN_SHARE * len(masks)) & (dissent <= MAX_DISSENT_SHARE * seen)
    points, dissent = points[possible], dissent[possible]

    rasters = []
    for view, mask in masks.items():
        shape = space.raster_shape(view)
        # Only cells that are wholly in the mask need explaining, so that small errors of the outlines restore nothing.
        inside = cv2.resize(mask.astype(np.float32), shape[::-1], interpolation=cv2.INTER_AREA) > 0.99
        rasters.append((cells_of(view.project(points), shape), shape, np.append(inside, False)))

    kept = dissent == 0
    for against in range(1, dissent.max(initial=0) + 1):
        candidates = np.flatnonzero(dissent == against)
        support = sum((inside & ~cover(cells[kept], shape))[cells[candidates]] for cells, shape, inside in rasters)
        kept[candidates] = support > against
    specks = np.any([in_speck(cells[kept], shape) for cells, shape, _ in rasters], axis=0)
    return Volume(points[kept][~specks], space.voxel)

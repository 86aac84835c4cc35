"""The object's length, which is the greatest distance between two of its points, from its silhouettes.

The volume holds the object, so its own length is an upper bound. The object reaches both ends of each silhouette,
somewhere along the volume's rim, which gives a lower bound. The two meet if some photo sees the length from the side.
"""

from collections.abc import Iterable

import numpy as np

from vrecon._results import Error
from vrecon.specular._views import Points, View, is_within
from vrecon.specular._volume import Volume

# With this many directions, the widest of a solid is missed by about 0.1% and that of a silhouette by less.
DIRECTIONS_IN_SPACE, DIRECTIONS_IN_PHOTO = 2000, 60


def distances(a: Points, b: Points) -> Points:
    return np.asarray(np.linalg.norm(a[:, None] - b, axis=2))


def upper_bound(volume: Volume) -> float:
    coordinates = np.ascontiguousarray(volume.points.T)
    directions = np.random.default_rng(0).normal(size=(DIRECTIONS_IN_SPACE, 3))
    extremes = volume.points[np.unique([(direction @ coordinates).argmax() for direction in directions])]
    return float(distances(extremes, extremes).max())


def lower_bound(volume: Volume, view: View) -> float:
    """Returns the least distance between the voxels at the two ends of the silhouette, or 0 if the photo crops it."""
    places = view.project(volume.points)
    if not is_within(places).all():
        return 0
    pixels = (places * view.size_px).T
    angles = np.linspace(0, np.pi, DIRECTIONS_IN_PHOTO, endpoint=False)
    along = max((np.cos(angle) * pixels[0] + np.sin(angle) * pixels[1] for angle in angles), key=np.ptp)
    rim_px = view.length_px(volume.voxel / 4, volume.points.mean(0))
    ends = volume.points[along < along.min() + rim_px], volume.points[along > along.max() - rim_px]
    return float(distances(*ends).min())


def measure_length(volume: Volume, views: Iterable[View]) -> tuple[float, float]:
    """Returns the length in the units of the poses, and the share of it by which it may be off."""
    upper, lower = upper_bound(volume), max(lower_bound(volume, view) for view in views)
    if not lower:
        raise Error("no photo shows all of the object, so its length cannot be measured")
    middle = (upper + lower) / 2
    # The outermost voxels' centres lie about a quarter of a voxel under the surface, at each end.
    return middle + volume.voxel / 2, (upper - middle) / middle

"""Finding the point that the photographer aimed at."""

from itertools import combinations

import numpy as np

from vrecon._results import Error
from vrecon.specular._views import Points, View

# A photo aims at a point that lies within this fraction of its width and height from its middle.
AIM_TOLERANCE = 0.3

# Two lines that meet at a smaller angle do not fix a point.
MIN_ANGLE_RAD = np.radians(10)

# Any two photos may aim at a point by chance.
MIN_AIMING_PHOTOS = 3

MIDDLE = np.array([0.5, 0.5])

Line = tuple[Points, Points]
"""An origin and a unit direction."""


def nearest_point(lines: list[Line]) -> Points:
    """Returns the point with the least sum of squared distances from the lines."""
    origins, directions = map(np.array, zip(*lines, strict=True))
    across = np.eye(3) - directions[:, :, None] * directions[:, None, :]
    return np.asarray(np.linalg.lstsq(across.sum(0), np.einsum("nij,nj->i", across, origins))[0])


def aim_weights(view: View, points: Points) -> Points:
    """Returns Tukey's biweight of how far from the photo's middle each point is, which is 0 if it is not aimed at."""
    offsets = np.linalg.norm(view.project(points) - MIDDLE, axis=1) / AIM_TOLERANCE
    return np.asarray((1 - np.fmin(offsets, 1) ** 2) ** 2)


def find_target(views: list[View], through: Line | None = None) -> Points:
    """Returns the point that most photos aim at, or the best such point on a line. Photos of the room have no say."""
    axes = [(view.centre, view.ray(MIDDLE)) for view in views]
    pairs = [(through, axis) for axis in axes] if through else list(combinations(axes, 2))
    crossings = np.array([nearest_point([a, b]) for a, b in pairs if abs(a[1] @ b[1]) < np.cos(MIN_ANGLE_RAD)])
    if not len(crossings):
        raise Error("the photos all look the same way; expected photos from all around the object")
    if through:
        origin, direction = through
        crossings = origin + np.outer(np.abs((crossings - origin) @ direction), direction)
    weights = np.array([aim_weights(view, crossings) for view in views])
    best = weights.sum(0).argmax()
    aiming = [axis for axis, weight in zip(axes, weights[:, best], strict=True) if weight > 0]
    if through:
        return np.asarray(crossings[best])
    if len(aiming) < MIN_AIMING_PHOTOS:
        raise Error("the photos aim at no common point; expected the object near their middles, or a box around it")
    return nearest_point(aiming)

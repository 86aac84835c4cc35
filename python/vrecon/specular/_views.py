"""The posed photos, and regions in them.

Places in a photo are given as fractions of its width and height, from (0, 0) at its top left corner to (1, 1).
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from vrecon._core import Lens
from vrecon._specular import _project, _read_cameras

Points = NDArray[np.float64]
Mask = NDArray[np.bool_]
Box = NDArray[np.float64]
"""The top left corner and then the bottom right one."""

Say = Callable[[str], object]
"""It is told what is being done."""

# The solver needs this many photos of the object.
MIN_PHOTOS = 6

WHOLE_PHOTO = np.array([[0.0, 0.0], [1.0, 1.0]])

# What one mask misses is carved away, while what it adds is cut off by the others. So odds of 1 to 3 are enough.
LEAST_LOGIT = np.float32(np.log(1 / 3))


@dataclass(frozen=True, eq=False)
class View:
    photo: Path
    lens: Lens
    world_from_camera: NDArray[np.float64]

    @property
    def centre(self) -> Points:
        return self.world_from_camera[:3, 3]

    @property
    def size_px(self) -> Points:
        return np.array([self.lens.width, self.lens.height], dtype=float)

    def project(self, points: Points) -> Points:
        """Returns the places of world points, which are NaN for those that are far out of sight."""
        # NumPy is several times as fast with each coordinate in a row of its own.
        pixels = _project(self.lens, (self.world_from_camera[:3, :3].T @ (points.T - self.centre[:, None])).T)
        return ((pixels.T.copy() + 0.5) / self.size_px[:, None]).T

    def ray(self, place: Points) -> Points:
        """Returns the unit direction in the world that a place shows, neglecting the lens's distortion."""
        x, y = place * self.size_px - 0.5
        lens = self.lens
        ray = self.world_from_camera[:3, :3] @ [(x - lens.cx) / lens.fx, (y - lens.cy) / lens.fy, 1]
        return np.asarray(ray / np.linalg.norm(ray))

    def length_px(self, length: float, point: Points) -> float:
        """Returns how long something looks that lies at a point, across the line of sight."""
        return length * self.lens.fx / float(np.linalg.norm(point - self.centre))


@dataclass(frozen=True)
class Proposal:
    """A region that may be the object."""

    logits: NDArray[np.float32]
    """An image of the window, of any size, with the log-odds that each pixel belongs to the region."""
    window: Box
    score: float
    """The segmenter's own estimate of its IoU with the thing that it has outlined."""

    def evidence(self, shape: tuple[int, ...]) -> NDArray[np.float32]:
        """Returns an image of the whole photo that is positive in the region, and the more so the surer that is."""
        return resample(self.logits - LEAST_LOGIT, self.window, shape, outside=-np.inf)

    def mask(self, shape: tuple[int, ...]) -> Mask:
        return self.evidence(shape) > 0


class Segmenter(Protocol):
    def propose(self, photo: Path, window: Box, box: Box | None, inside: Points | None) -> list[Proposal]:
        """Returns regions in a window of a photo that fill the box and hold the places, where those are given."""


def read_views(capture: Path) -> list[View]:
    """Returns the capture's posed photos, by the solver's own reader."""
    return [View(*camera) for camera in _read_cameras(capture)]


def is_within(places: Points, box: Box = WHOLE_PHOTO) -> Mask:
    x, y = places.T
    return np.asarray((x >= box[0, 0]) & (x < box[1, 0]) & (y >= box[0, 1]) & (y < box[1, 1]))


def resample(image: NDArray[np.float32], window: Box, shape: tuple[int, ...], outside: float) -> NDArray[np.float32]:
    """Interpolates an image of a window in one of the whole photo."""
    x, y = (((np.arange(n) + 0.5) / n - low) / (high - low) for n, low, high in zip(shape[::-1], *window, strict=True))
    height, width = image.shape
    columns, rows = np.meshgrid((width * x - 0.5).astype(np.float32), (height * y - 0.5).astype(np.float32))
    values = cv2.remap(image, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.where(np.outer((y >= 0) & (y <= 1), (x >= 0) & (x <= 1)), values, outside).astype(np.float32)


def iou(a: Mask, b: Mask) -> float:
    """Returns the intersection over the union, which is 0 for two empty masks."""
    return int(np.count_nonzero(a & b)) / max(1, int(np.count_nonzero(a | b)))

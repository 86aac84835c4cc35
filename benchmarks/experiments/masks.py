"""Silhouettes with noise, as in section C of Godard et al.'s supplement."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Noise:
    """Gaussian noise on the points of a mask's outline."""

    sigma_px: float
    grow_only: bool
    """Whether all that the clean mask held is kept."""
    spacing_px: int = 1
    """The distance along the outline between the points that move independently. Those between them follow."""

    def apply(self, mask: NDArray[np.bool_], random: np.random.Generator) -> NDArray[np.bool_]:
        noisy = np.zeros(mask.shape, np.uint8)
        outlines, hierarchy = cv2.findContours(mask.astype(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
        holes = hierarchy[0, :, 3] >= 0  # The outline of a hole has a parent.
        for number in np.argsort(holes, kind="stable"):
            points = outlines[number][:, 0]
            steps = np.arange(len(points))
            knots = steps[:: self.spacing_px]
            moves = []
            for _axis in range(2):
                knot_moves = random.normal(0, self.sigma_px, len(knots))
                moves.append(np.interp(steps, knots, knot_moves, period=len(steps)))
            moved = np.rint(points + np.column_stack(moves)).astype(np.int32)
            cv2.fillPoly(noisy, [moved], [0 if holes[number] else 1])
            # An outline runs through the object's own last pixels, also around a hole.
            cv2.polylines(noisy, [moved], True, [1])
        return (noisy > 0) | (mask & self.grow_only)

    def copy_capture(self, capture: Path, target: Path) -> Path:
        """Makes `target` the same photo capture, with noisy masks."""
        (target / "masks").mkdir(parents=True)
        for part in capture.iterdir():
            if part.name != "masks":
                (target / part.name).symlink_to(part.resolve())
        random = np.random.default_rng(1)
        for file in sorted(capture.glob("masks/*.png")):
            mask = np.asarray(cv2.imread(str(file), cv2.IMREAD_GRAYSCALE)) > 127
            cv2.imwrite(str(target / "masks" / file.name), self.apply(mask, random).astype(np.uint8) * 255)
        return target

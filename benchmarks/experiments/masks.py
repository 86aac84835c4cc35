"""Silhouettes with noise, as in section C of Godard et al.'s supplement."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Noise:
    sigma_px: float
    grow_only: bool
    spacing_px: int = 1
    """Along the outline, between the points that move independently. Those between them follow."""

    def apply(self, mask: NDArray[np.bool_], random: np.random.Generator) -> NDArray[np.bool_]:
        noisy = np.zeros(mask.shape, np.uint8)
        outlines, family = cv2.findContours(mask.astype(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
        holes = family[0, :, 3] >= 0
        for number in np.argsort(holes, kind="stable"):
            points = outlines[number][:, 0]
            steps = np.arange(len(points))
            knots = steps[:: self.spacing_px]
            moves = [
                np.interp(steps, knots, random.normal(0, self.sigma_px, len(knots)), period=len(steps)) for _ in "xy"
            ]
            moved = np.rint(points + np.column_stack(moves)).astype(np.int32)
            cv2.fillPoly(noisy, [moved], [0 if holes[number] else 1])
            # An outline runs through the object's own last pixels, also around a hole.
            cv2.polylines(noisy, [moved], True, [1])
        return (noisy > 0) | (mask & self.grow_only)

    def spoil(self, capture: Path, target: Path) -> Path:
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

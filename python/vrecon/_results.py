"""What the compiled code returns, raises and warns with."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from vrecon._core import Mesh


class Error(RuntimeError):
    """The message names the camera, file or field, what was found and what was expected."""


class FrameError(Error):
    """An error that spoils only the frame whose number is `frame`. The frames after it can still be read and made."""

    def __init__(self, message: str, frame: int = 0) -> None:
        super().__init__(message)
        self.frame = frame


class CaptureWarning(UserWarning):
    """Something is amiss with the input, but the work goes on."""


@dataclass(frozen=True)
class FuseSummary:
    """Of one call. `kept` counts the frames that a resumed run found done, and `errors` says why it skipped any.

    `moves` are those of the warnings that say where earlier files were moved to.
    """

    frames: int
    meshes: int
    kept: int
    seconds: float
    warnings: list[str]
    errors: list[str]
    moves: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Comparison:
    """The figures of vrecon-eval."""

    p2s_mm: float
    chamfer_mm: float
    normal_consistency: float
    normal_error_deg: float
    fscore_5mm: float


@dataclass(frozen=True)
class RigCheck:
    """Each camera's median distance from the others' surfaces, and what is wrong if one does not fit at all."""

    disagreement_m: list[float | None]
    misfit: str | None
    picture: NDArray[np.uint8]


@dataclass(frozen=True)
class Lighting:
    """What a mirror object's reflections revealed, as in its report."""

    panorama_from_world: NDArray[np.float64]
    panorama_distance: float | None
    tint: NDArray[np.float64]
    agreement: float
    comparison: NDArray[np.uint8]


@dataclass(frozen=True)
class MirrorResult:
    """`origin` is to be added to each vertex. It is zero unless the object lies too far out for 32-bit floats."""

    mesh: "Mesh"
    origin: NDArray[np.float64]
    lighting: Lighting | None

"""What the compiled code returns, raises and warns with."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from vrecon._core import Mesh


class Error(RuntimeError):
    """Bad input. The message names the camera, file or field, what was found and what was expected."""


class FrameError(Error):
    """An error that spoils only the frame whose number is `frame`. The frames after it can still be read and made."""

    def __init__(self, message: str, frame: int = 0) -> None:
        super().__init__(message)
        self.frame = frame


class WarningText(str):
    """A warning's message, with what a program needs to tell it from others."""

    code: str
    """One of those that docs/warnings.md lists, such as "camera_moved"."""
    camera: str | None
    """The name of the camera that it concerns, if it concerns only one."""

    def __new__(cls, text: str, code: str = "other", camera: str | None = None) -> Self:
        self = super().__new__(cls, text)
        self.code, self.camera = code, camera
        return self


class CaptureWarning(UserWarning):
    """Something is amiss with the input, but the work goes on. `code` and `camera` are as in `WarningText`."""

    def __init__(self, text: str = "") -> None:
        super().__init__(text)
        known = text if isinstance(text, WarningText) else WarningText(text)
        self.code: str = known.code
        self.camera: str | None = known.camera


@dataclass(frozen=True)
class FuseSummary:
    """What one call of `fuse` did."""

    frames: int
    meshes: int
    """How many of the frames have a mesh."""
    kept: int
    """How many of the frames a resumed run found already done."""
    seconds: float
    warnings: list[WarningText]
    """Each warning once, with the frames that it concerns."""
    errors: list[WarningText]
    """One entry for each cause that frames had to be skipped for."""

    @property
    def moves(self) -> list[WarningText]:
        """Those of the warnings that say where earlier files were moved to."""
        return [warning for warning in self.warnings if warning.code == "files_moved"]


class ViewShifts(NamedTuple):
    """From frame `first` on, camera c's image of each moment is stored under a number that is `frames[c]` higher."""

    first: int
    frames: list[int]


@dataclass(frozen=True)
class Survey:
    """What `Intake.survey` found out about a capture."""

    corrections_m: list[float]
    """For each camera, how far the correction of its pose moves the subject."""
    color_corrections_rad: list[float]
    """For each camera, the angle by which its colour camera was turned."""
    up: NDArray[np.float64]
    """In the world: the rig's, or else found from the floor and the people."""
    view_shifts: list[ViewShifts]
    """Give these to `Capture.shift_views`, to bring cameras that are whole frames out of step back into it."""
    silhouette_m2: float
    """The largest area that the subjects turn toward any camera, in the frames that were looked at."""
    subjects_picture: NDArray[np.uint8] | None
    """What is kept and what is dropped in each camera's view of one frame, or None if there are masks."""
    warnings: list[WarningText]


@dataclass(frozen=True)
class Motion:
    """Where small pieces of one view's surface are in the frames before and after, all in the upright frame."""

    points_m: NDArray[np.float32]
    """(N, 3): every third pixel of every third row."""
    backward_m: NDArray[np.float32]
    """(N, 3): their displacements into the nearest frame before."""
    forward_m: NDArray[np.float32]
    backward_trust: NDArray[np.float32]
    """(N,): 1 where the surface fits that frame to within the noise, and 0 where it does not or there is no frame."""
    forward_trust: NDArray[np.float32]


@dataclass(frozen=True)
class Comparison:
    """How far a mesh is from the truth. These are the figures that vrecon-eval prints."""

    p2s_mm: float
    """The mean distance from the result to the truth."""
    chamfer_mm: float
    """The mean of `p2s_mm` and the same distance from the truth to the result."""
    normal_consistency: float
    """The mean absolute cosine between a sample's face and the other mesh's nearest face, in both directions."""
    normal_error_deg: float
    """The mean angle between those faces."""
    fscore_5mm: float
    """The harmonic mean of the shares of each mesh that lie within 5 mm of the other."""


@dataclass(frozen=True)
class RigCheck:
    """How well a rig's cameras agree about where the subject is."""

    disagreement_m: list[float | None]
    """For each camera, the median distance from its surface to the others', or None if they share too little."""
    misfit: str | None
    """What is wrong, if a camera's view does not fit the others at all."""
    picture: NDArray[np.uint8]
    """The subject from the front, from the side and in three level slices, with one colour for each camera."""


@dataclass(frozen=True)
class Lighting:
    """What a mirror object's reflections revealed about its surroundings and its colour."""

    panorama_from_world: NDArray[np.float64]
    """The rotation from the world's axes to the panorama's."""
    panorama_distance: float | None
    """How far away the surroundings are, in the units of the poses, or None if they are far."""
    tint: NDArray[np.float64]
    """The shares of red, green and blue that the object reflects."""
    agreement: float
    """This is 1 if the reflections match the photos perfectly, and 0 if a matte object would match as well."""
    comparison: NDArray[np.uint8]
    """A picture of some photos beside their re-renderings and the differences."""
    fresnel: float
    """How fully the tint gives way to white at grazing angles. It is 1 for a real metal."""
    roughness_rad: float
    """The typical tilt of the facets that are too small for the mesh."""
    estimated_panorama: NDArray[np.float32] | None
    """The surroundings in linear light, as (H, W, 3), if no panorama was given."""


@dataclass(frozen=True)
class MirrorResult:
    """A reconstructed mirror object."""

    mesh: "Mesh"
    origin: NDArray[np.float64]
    """Add this to each vertex. It is zero unless the object lies too far out for 32-bit floats."""
    lighting: Lighting | None
    """This is None if the mesh is only the visual hull."""

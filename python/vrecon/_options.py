"""The types of arguments that several functions share.

The keywords themselves come from the library's tables of options. A test holds these declarations against those.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, TypedDict

if TYPE_CHECKING:
    from vrecon._core import Field, Observation, Rig

File = str | os.PathLike[str]
Files = File | Sequence[File]
Frames = tuple[int | None, int | None]
Device = Literal["auto", "cpu", "cuda"]
Format = Literal["ply", "obj", "glb", "usd", "take"]
Progress = Callable[[int, int], object]


class Options(TypedDict, total=False):
    """How `reconstruct`, `fuse` and a `Reconstructor` make meshes. The defaults are those of vrecon-fuse."""

    preset: Literal["default", "live"]
    """The preset "live" changes the defaults below to the fastest that still look right."""
    window: int
    """How many frames are fused into each mesh: 1, 3, 5 or 7."""
    look_ahead: bool
    """Whether the window is centred on its frame. Otherwise it ends there, and no mesh waits for later frames."""
    surface: Literal["network", "tsdf"]
    """GeoNet gives closed meshes. TSDF fusion leaves open whatever no camera measured."""
    color: Literal["network", "blend"]
    """Whether ColorNet or fixed weights blend the photos."""
    voxel_mm: float
    """The side of a voxel, from 1 to 20, which is about the length of a mesh's edges."""
    depth_pixel_mm: float
    """Depth is binned to pixels of about this width, from 2 to 20."""
    faces: int | None
    """Each mesh is simplified to at most this many faces."""
    texture_px: int | None
    """The side of a texture to bake from the photos, from 256 to 8192."""
    bounds_m: Sequence[float] | None
    """The box (x0, y0, z0, x1, y1, z1) in which to look for the subjects, in frames that have no masks."""
    keep: Literal["people", "all"]
    refine_poses: bool
    """Whether slightly wrong camera poses are corrected."""
    weights: File | None
    """A folder from vrecon-train, whose networks replace those that come with vrecon."""
    device: Device
    """Where to compute. "auto" is the CPU."""
    frames_at_once: int | None
    """How many frames are made side by side, from 1 to 16. More keep the cores busier, but add delay and memory."""
    threads: int | None
    """How many threads to compute with. The default is one for each core."""
    settings: Mapping[str, float] | None
    """The stages' settings, by names such as "cleanup.smoothing_passes" (docs/settings.md)."""
    field: "Callable[[Observation], Field] | None"
    """Takes GeoNet's place. If frames are made side by side, several threads call it."""


class ReadingOptions(TypedDict, total=False):
    """How a capture is opened."""

    frames: Frames | None
    """The frames numbered from the first up to, but without, the second."""
    rig: "Rig | File | None"
    """Takes the place of the capture's rig.json."""
    time_offset_ms: Mapping[str, float] | None
    """What to add to the timestamps of the cameras of these names."""


class StreamOptions(ReadingOptions, Options, total=False):
    """The keyword arguments of `reconstruct`."""

    background: Files | None
    """A capture of the empty room, by the same cameras."""


class FuseOptions(StreamOptions, total=False):
    """The keyword arguments of `fuse`."""

    format: Format
    also: Format | Sequence[Format] | None
    """Further formats, which are written beside the first."""
    page: bool
    """Whether index.html is written."""
    report: bool
    """Whether report.json and preview.png are written."""
    resume: bool
    """Whether to keep the frames that the folder has, and make only the others."""
    audio: File | None
    """A take's sound, from any sound or video file."""
    audio_offset_ms: float | None
    """The sound starts this long after frame 0."""

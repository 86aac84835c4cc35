"""The types of arguments that several functions share."""

import os
from collections.abc import Callable, Sequence
from typing import Literal, TypedDict

File = str | os.PathLike[str]
Files = File | Sequence[File]
Frames = tuple[int | None, int | None]
Device = Literal["auto", "cpu", "cuda"]
Format = Literal["ply", "obj", "glb", "usd", "take"]
Progress = Callable[[int, int], object]


class Options(TypedDict, total=False):
    """The keyword arguments of `reconstruct`, `fuse` and `Reconstructor`. Their defaults are those of vrecon-fuse."""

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

"""The types of arguments that several functions share."""

import os
from collections.abc import Callable, Sequence
from typing import Literal, TypedDict

File = str | os.PathLike[str]
Files = File | Sequence[File]
Frames = tuple[int | None, int | None]
Device = Literal["auto", "cpu", "cuda"]
Format = Literal["ply", "obj", "glb", "usd"]
Progress = Callable[[int, int], object]


class Options(TypedDict, total=False):
    """The keywords of `reconstruct`, `fuse` and `Reconstructor`; docs/programs.md describes them as vrecon-fuse's."""

    window: int
    look_ahead: bool
    surface: Literal["network", "tsdf"]
    color: Literal["network", "blend"]
    voxel_mm: float
    faces: int | None
    texture_px: int | None
    bounds_m: Sequence[float] | None
    refine_poses: bool
    weights: File | None
    device: Device
    frames_at_once: int | None
    threads: int | None

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vrecon._core import Lens
from vrecon._options import Device, File, Progress
from vrecon._results import MirrorResult

type _Method = Literal["default", "paper", "hull", "oxholm1", "oxholm2", "oxholm3"]

class Photo:
    def __init__(
        self, image: ArrayLike, mask: ArrayLike, lens: Lens, world_from_camera: ArrayLike, name: str = ...
    ) -> None: ...
    @property
    def name(self) -> str: ...

def _read_cameras(capture: File, /) -> list[tuple[Path, Lens, NDArray[np.float64]]]: ...
def _project(lens: Lens, points: ArrayLike, /) -> NDArray[np.float32]: ...
def read_photos(capture: File) -> list[Photo]: ...
def read_panorama(path: File) -> NDArray[np.float32]: ...
def reconstruct(
    photos: Sequence[Photo],
    panorama: ArrayLike | None = None,
    *,
    method: _Method = "default",
    device: Device = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> MirrorResult: ...
def reconstruct_folder(
    capture: File,
    out: File,
    *,
    method: _Method = "default",
    panorama: File | None = None,
    device: Device = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> MirrorResult: ...

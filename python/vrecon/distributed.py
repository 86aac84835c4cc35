"""Spreads a take over a Dask cluster. It needs the extra: pip install "vrecon[distributed]"."""

import os
import time
import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, Unpack

from distributed import Client, as_completed

import vrecon
from vrecon._options import File, Files, Format, Frames, Options, Progress


def _absolute(value: Any) -> Any:  # noqa: ANN401
    """Makes a path, or each path in a list, absolute, because workers have working folders of their own."""
    if isinstance(value, list | tuple):
        return [_absolute(item) for item in value]
    return Path(value).absolute() if isinstance(value, str | os.PathLike) else value


def _fuse_part(job: dict[str, Any], frames: Frames | None, resume: bool) -> vrecon.FuseSummary:
    return vrecon.fuse(**job, frames=frames, resume=resume)


def fuse(
    client: Client,
    capture: Files,
    out: File,
    *,
    frames: Frames | None = None,
    rig: vrecon.Rig | File | None = None,
    background: Files | None = None,
    time_offset_ms: Mapping[str, float] | None = None,
    format: Format = "ply",
    resume: bool = False,
    audio: File | None = None,
    audio_offset_ms: float | None = None,
    part_frames: int = 50,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> vrecon.FuseSummary:
    """Does what `vrecon.fuse` does, with one Dask task for every `part_frames` frames.

    This process and all workers must see the same files under the same paths. If a worker dies, Dask gives its part to
    another. If the whole job dies, call this again with `resume=True`.
    """
    start = time.perf_counter()
    if part_frames < 1:
        raise vrecon.Error(f"part_frames is {part_frames}; expected at least 1")
    with warnings.catch_warnings(action="ignore", category=vrecon.CaptureWarning):  # The summary has the same ones.
        numbers = vrecon.Capture(capture, frames=frames, rig=rig, time_offset_ms=time_offset_ms).numbers
    if numbers is None:
        raise vrecon.Error("live cameras cannot be spread over a cluster; expected a capture folder or recordings")
    paths = {
        "capture": capture,
        "out": out,
        "rig": rig,
        "background": background,
        "weights": options.get("weights"),
        "audio": audio,
    }
    job = {**options, "format": format, "time_offset_ms": time_offset_ms, "audio_offset_ms": audio_offset_ms}
    job |= {name: _absolute(value) for name, value in paths.items()}
    submit = partial(client.submit, partial(_fuse_part, job), pure=False)
    # Parts begin at multiples of their length, so that a take's groups lie whole in them.
    parts = [list(part) for _, part in groupby(numbers, lambda number: number // part_frames)]
    tasks = [submit((part[0], part[-1] + 1), resume) for part in parts]
    done = kept = 0
    moved = []
    try:
        for task in as_completed(tasks):
            summary = task.result()
            done += summary.frames
            kept += summary.kept
            moved += summary.moves
            if progress:
                progress(done, len(numbers))
    finally:
        client.cancel(tasks)
    # One last task resumes the whole take. It finds every frame done, and so only checks them and sums them up.
    whole: vrecon.FuseSummary = submit(frames, True).result()
    whole = replace(whole, kept=kept, seconds=time.perf_counter() - start, warnings=moved + whole.warnings, moves=moved)
    for message in whole.warnings + whole.errors:
        warnings.warn(message, vrecon.CaptureWarning, stacklevel=2)
    return whole

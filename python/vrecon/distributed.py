"""Spreads a capture over a Dask cluster. It needs the extra: pip install "vrecon[distributed]"."""

import os
import time
import warnings
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, Unpack

from distributed import Client, as_completed

import vrecon
from vrecon._options import File, Files, Frames, FuseOptions, Progress, ReadingOptions

_PATH_OPTIONS = ("capture", "out", "rig", "background", "weights", "audio")


def _absolute(value: Any) -> Any:  # noqa: ANN401
    """Makes a path, or each path in a list, absolute, because workers have working folders of their own."""
    if isinstance(value, list | tuple):
        return [_absolute(item) for item in value]
    return Path(value).absolute() if isinstance(value, str | os.PathLike) else value


def _fuse_part(job: dict[str, Any], frames: Frames | None, resume: bool) -> vrecon.FuseSummary:
    part: dict[str, Any] = {**job, "frames": frames, "resume": resume}
    return vrecon.fuse(**part)


def fuse(
    client: Client,
    capture: Files,
    out: File,
    *,
    part_frames: int = 50,
    progress: Progress | None = None,
    **options: Unpack[FuseOptions],
) -> vrecon.FuseSummary:
    """Does what `vrecon.fuse` does, with one Dask task for every `part_frames` frames.

    This process and all workers must see the same files under the same paths. If a worker dies, Dask gives its part to
    another. If the whole job dies, call this again with `resume=True`.
    """
    start = time.perf_counter()
    if part_frames < 1:
        raise vrecon.Error(f"part_frames is {part_frames}; expected at least 1")
    job: dict[str, Any] = {"capture": capture, "out": out, **options}
    job |= {name: _absolute(job[name]) for name in _PATH_OPTIONS if name in job}
    reading = {name: job[name] for name in ReadingOptions.__optional_keys__ if name in job}
    with warnings.catch_warnings(action="ignore", category=vrecon.CaptureWarning):  # The summary has the same ones.
        numbers = vrecon.Capture(capture, **reading).numbers
    if numbers is None:
        raise vrecon.Error("live cameras cannot be spread over a cluster; expected a capture folder or recordings")
    submit = partial(client.submit, partial(_fuse_part, job), pure=False)
    # Parts begin at multiples of their length, so that a take's groups lie whole in them.
    parts = [list(part) for _, part in groupby(numbers, lambda number: number // part_frames)]
    tasks = [submit((part[0], part[-1] + 1), options.get("resume", False)) for part in parts]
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
    # One last task resumes the whole run. It finds every frame done, and so only checks them and sums them up.
    whole: vrecon.FuseSummary = submit(options.get("frames"), True).result()
    whole = replace(whole, kept=kept, seconds=time.perf_counter() - start, warnings=moved + whole.warnings)
    for message in whole.warnings + whole.errors:
        warnings.warn(message, vrecon.CaptureWarning, stacklevel=2)
    return whole

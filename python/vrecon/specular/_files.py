"""Writing files so that an interrupted run leaves none of them half written."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def completing(path: Path) -> Iterator[Path]:
    """Yields a hidden name to write a file or folder to, which becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield partial
        partial.rename(path)
    finally:
        if partial.is_dir():
            shutil.rmtree(partial)
        partial.unlink(missing_ok=True)


def fingerprint(files: Iterable[Path], *settings: object) -> str:
    """Returns a name for something cached, which changes if the files or the settings that it was made from do."""
    states = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return hashlib.sha256(repr((states, settings)).encode()).hexdigest()[:16]

"""Calling the compiled programs."""

import os
import subprocess
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1"}


def run(*words: object, alone: bool = True) -> str:
    """Runs a program and returns what it prints. Unless it is `alone` on the machine, it gets one thread."""
    return subprocess.check_output([str(word) for word in words], text=True, env=None if alone else ONE_THREAD)


def side_by_side[Job, Result](work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
    """Runs one job on each core, which wastes less time than sharing all cores among each job's steps."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(work, jobs))

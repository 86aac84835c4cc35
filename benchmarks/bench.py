"""What the benchmarks share: timing a process, the scoring tools, and Markdown tables."""

import json
import os
import subprocess
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

type Figures = dict[str, float]


@dataclass
class Cost:
    seconds: float
    peak_mb: float


def timed(*command: Path | str) -> Cost:
    """Runs a command, and returns the cost of its whole process, with start-up, reading and writing."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def evaluate(result: Path, truth: Path) -> Figures:
    """Returns vrecon-eval's figures for two meshes, or for two folders of meshes."""
    figures: Figures = json.loads(subprocess.check_output(["vrecon-eval", result, truth, "--json"]))
    return figures


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(row), "|")
    print(flush=True)


def print_output(*command: Path | str) -> None:
    """Runs a program that prints tables of its own."""
    print(subprocess.check_output(command, text=True))


@dataclass
class Bench:
    """Where a benchmark finds its data and its tools."""

    shared: Path
    """The folder with the scenes and scoring tools that are not distributed. It need not exist."""
    peers_python: Path
    """A Python that has Open3D."""
    work: Path
    """A temporary folder."""

    def tool_command(self, name: str, *arguments: Path | str) -> list[Path | str]:
        return [self.peers_python, "-B", self.shared / "tools" / name, *arguments]

    def tool(self, name: str, *arguments: Path | str) -> Figures:
        """Runs a script of the shared folder's tools/, and returns the JSON on the last line that it prints."""
        figures: Figures = json.loads(subprocess.check_output(self.tool_command(name, *arguments)).splitlines()[-1])
        return figures

"""Writes the benchmark's tables into the docs.

A page marks the place of a part's Nth table by the lines `<!-- table: PART N -->` and `<!-- end -->`.
"""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "docs/benchmarks.md", ROOT / "docs/gpu.md"]
PLACE = re.compile(r"^<!-- table: (\w+) (\d+) -->\n(.*?)^<!-- end -->$", re.M | re.S)


def describe_run() -> str:
    """Returns the commit and the machine that are being measured."""
    commit = subprocess.check_output(["git", "describe", "--always", "--dirty"], cwd=ROOT, text=True).strip()
    processor = re.findall(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)[0]
    return f"at {commit}, on {len(os.sched_getaffinity(0))} cores of {processor}"


def with_tables(page: str, part: str, printed: str, run: str) -> str:
    """Returns the text of a page, in which a part's tables are those that it has printed."""
    tables = re.findall(r"(?:^\|.*\n)+", printed, re.M)

    def fill(place: re.Match[str]) -> str:
        if place[1] != part:
            return place[0]
        table = tables[int(place[2]) - 1]
        return f"<!-- table: {part} {place[2]} -->\n{table}\n<sub>`--only {part}`, {run}</sub>\n<!-- end -->"

    return PLACE.sub(fill, page)


def write_tables(part: str, printed: str, run: str) -> None:
    for page in PAGES:
        page.write_text(with_tables(page.read_text(), part, printed, run))

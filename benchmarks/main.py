"""Measures vrecon beside its peers, and prints Markdown tables.

Start it with `./run benchmark`, on a machine that is doing nothing else.
"""

import argparse
import tempfile
from pathlib import Path

from export import Export
from mirrors import Mirrors
from people import People
from rigs import Rigs
from speed import Speed

TABLES = {
    "accuracy": People,
    "studio": People,
    "speed": Speed,
    "scaling": Speed,
    "live": Speed,
    "fusion": People,
    "raw": Rigs,
    "calibration": Rigs,
    "mirrors": Mirrors,
    "simulated_mirrors": Mirrors,
    "export": Export,  # Last: it makes this process large, and a child's peak memory starts at its parent's.
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run benchmark", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=TABLES, help="the tables to print")
    parser.add_argument("--shared", type=Path, default=Path(__file__).resolve().parents[2] / "shared")
    parser.add_argument("--peers-python", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not (arguments.shared / "bench").is_dir():
        parser.error(f"{arguments.shared} has no bench/ folder; give the benchmark's data with --shared")
    with tempfile.TemporaryDirectory() as work:
        for table in arguments.only:
            getattr(TABLES[table](arguments.shared, arguments.peers_python, Path(work)), table)()


if __name__ == "__main__":
    main()

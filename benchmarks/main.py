"""Measures vrecon beside its peers, and prints Markdown tables. Run it on a machine that is doing nothing else.

The parts "simulated", "live", "gpu_calls", "breadth" and "long" make their own scenes. All others need the
benchmark's data, which is not distributed.
"""

import argparse
import contextlib
import io
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import breadth
import export
import long_take
import mirrors
import pages
import people
import rigs
import rooms
import simulated
import speed
import takes
from bench import Bench

PARTS: dict[str, Callable[[Bench], None]] = {
    "accuracy": people.print_accuracy,
    "one_camera": people.print_one_camera,
    "studio": people.print_studio,
    "speed": speed.print_speed,
    "scaling": speed.print_scaling,
    "live": speed.print_live,
    "gpu_calls": speed.print_gpu_calls,
    "breadth": breadth.print_breadth,
    "fusion": people.print_fusion,
    "raw": rigs.print_raw,
    "rooms": rooms.print_rooms,
    "poses": rooms.print_pose_errors,
    "calibration": rigs.print_calibration,
    "mirrors": mirrors.print_mirrors,
    "simulated_mirrors": mirrors.print_simulated_mirrors,
    # These come last because they load meshes, and a child's peak memory starts at that of this process.
    "long": long_take.print_long,
    "simulated": simulated.print_simulated,
    "export": export.print_export,
    "takes": takes.print_takes,
}
PARTS_WITHOUT_DATA = {"simulated", "live", "gpu_calls", "breadth", "long"}
DEFAULT_SHARED = Path(__file__).resolve().parents[2] / "shared"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run benchmark", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, help="the parts to run (default: all that can be)")
    parser.add_argument("--shared", type=Path, help="the folder with the benchmark's data (default: ../shared)")
    parser.add_argument("--write", action="store_true", help="also write the tables into the docs")
    parser.add_argument("--peers-python", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()

    shared = arguments.shared or DEFAULT_SHARED
    names = arguments.only or list(PARTS)
    if not (shared / "bench").is_dir():
        if not arguments.only and not arguments.shared:
            print(f'There is no data in {shared}, so only the part "simulated" is run.', file=sys.stderr)
            names = ["simulated"]
        elif not set(names) <= PARTS_WITHOUT_DATA:
            parser.error(f"{shared} has no bench/ folder; give the data with --shared, or use --only simulated")

    run = pages.describe_run() if arguments.write else None
    for name in names:
        with tempfile.TemporaryDirectory() as work, contextlib.redirect_stdout(io.StringIO()) as printed:
            PARTS[name](Bench(shared=shared, peers_python=arguments.peers_python, work=Path(work)))
        print(printed.getvalue(), end="", flush=True)
        if run:
            pages.write_tables(name, printed.getvalue(), run)


if __name__ == "__main__":
    main()

"""Reruns the two papers' comparisons: prints Markdown tables, and draws their pictures."""

import argparse
import tempfile
from pathlib import Path

from experiments.mirrors import Mirrors
from experiments.people import People

EXPERIMENTS = {
    "networks": People,
    "key_volume": People,
    "cameras": People,
    "methods": Mirrors,
    "inter_reflections": Mirrors,
    "silhouettes": Mirrors,
}


def main() -> None:
    root = Path(__file__).resolve().parents[2]
    parser = argparse.ArgumentParser(prog="./run experiment", description=__doc__)
    parser.add_argument("names", nargs="*", choices=EXPERIMENTS, help="by default, all of them")
    parser.add_argument(
        "--shared", type=Path, default=root.parent / "shared", help="the folder with bench/ and assets/"
    )
    parser.add_argument("--out", type=Path, default=root / "out/experiments", help="for pictures, samples and weights")
    parser.add_argument("--steps", type=int, default=250, help="of each network's training")
    arguments = parser.parse_args()
    if not (arguments.shared / "bench").is_dir():
        parser.error(f"{arguments.shared} has no bench/ folder; give the benchmark's data with --shared")
    arguments.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work:
        folders = arguments.shared, arguments.out, Path(work)
        groups = {People: People(*folders, arguments.steps), Mirrors: Mirrors(*folders)}
        for name in arguments.names or EXPERIMENTS:
            getattr(groups[EXPERIMENTS[name]], name)()


if __name__ == "__main__":
    main()

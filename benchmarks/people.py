"""Measures vrecon-fuse beside Open3D's TSDF fusion and Screened Poisson, and prints Markdown tables.

Start it with `./run benchmark`, on a machine that is doing nothing else.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

PEOPLE = ["ball", "pair", "skirt", "sweater"]
STUDIO = ["jacket", "kick", "plaid"]
OURS = {"vrecon": [], "vrecon `--window 1`": ["--window", "1"], "vrecon `--surface tsdf`": ["--surface", "tsdf"]}
PEERS = {"Screened Poisson": "poisson", "Open3D TSDF": "tsdf"}

type Figures = dict[str, float]


@dataclass
class Cost:
    seconds: float
    peak_mb: float


def fuse(capture: Path, out: Path, options: Sequence[str]) -> Cost:
    """The cost of the whole process, start-up and files included."""
    command = ["vrecon-fuse", str(capture), "-o", str(out), *options]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def link_frames(capture: Path, target: Path, sources: dict[int, int]) -> Path:
    """A capture whose frame n is frame sources[n] of another."""
    for images in capture.glob("*/*/"):
        folder = target / images.relative_to(capture)
        folder.mkdir(parents=True)
        files = {int(file.stem): file for file in images.iterdir()}
        for number, source in sources.items():
            (folder / f"{number:06}{files[source].suffix}").symlink_to(files[source].resolve())
    shutil.copy(capture / "rig.json", target)
    return target


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(row), "|")
    print(flush=True)


@dataclass
class Benchmark:
    shared: Path
    peers_python: Path
    work: Path

    def tool(self, name: str, *arguments: Path | str) -> Figures:
        command = [self.peers_python, "-B", self.shared / "tools" / name, *arguments]
        figures: Figures = json.loads(subprocess.check_output(command).splitlines()[-1])
        return figures

    def score(self, method: str, scene: Path) -> Figures:
        with tempfile.TemporaryDirectory(dir=self.work) as folder:
            capture, out = scene / "capture", Path(folder) / "out"
            if method in OURS:
                fuse(capture, out, OURS[method])
            else:
                # The peers make each frame alone, so they need only those that have a truth.
                numbers = [int(file.stem) for file in scene.glob("truth/*.ply")] or [0]
                scored = link_frames(capture, Path(folder) / "capture", {number: number for number in numbers})
                self.tool("peers.py", PEERS[method], scored, out)
            return self.tool("score.py", scene, out)

    def accuracy(self) -> None:
        rows = []
        for method in OURS | PEERS:
            scores = [self.score(method, self.shared / "bench/people" / name) for name in PEOPLE]
            chamfers = [score["chamfer_mm"] for score in scores]
            normal_deg, fscore = (mean(score[key] for score in scores) for key in ("normal_error_deg", "fscore_5mm"))
            figures = [f"{value:.3f}" for value in (*chamfers, mean(chamfers))] + [f"{normal_deg:.1f}", f"{fscore:.3f}"]
            rows.append([method, *figures, f"{max(score['open_edges'] for score in scores):.0f}"])
        print_table(["Chamfer mm", *PEOPLE, "Mean", "Normal error, degrees", "F-score", "Open edges"], rows)

    def studio(self) -> None:
        rows = []
        formats = {"depth_error_mm": ".2f", "silhouette_iou": ".3f", "color_psnr_db": ".2f", "open_edges": ".0f"}
        for method in ("vrecon", *PEERS):
            scores = [self.score(method, self.shared / "bench/studio" / name) for name in STUDIO]
            rows.append(
                [method, *(format(mean(score[key] for score in scores), form) for key, form in formats.items())]
            )
        print_table(["Real captures", "Depth error mm", "Silhouette IoU", "Colour PSNR dB", "Open edges"], rows)

    def speed(self) -> None:
        capture, frames = self.shared / "bench/people/skirt/capture", 30
        seconds = {
            method: fuse(capture, self.work / f"timed{i}", options).seconds / frames
            for i, (method, options) in enumerate(OURS.items())
        }
        for method, name in PEERS.items():
            seconds[method] = self.tool("peers.py", name, capture, self.work / name, "9")["seconds_per_frame"]
        rows = [
            [method, f"{time:.3f}", f"{seconds['Screened Poisson'] / time:.1f}"] for method, time in seconds.items()
        ]
        print_table(["Speed", "Seconds a frame", "Times Poisson's speed"], rows)
        stages = json.loads((self.work / "timed0/report.json").read_text())["stage_seconds_per_frame"]
        print_table(["Stage", *stages], [["ms a frame", *(f"{1000 * time:.0f}" for time in stages.values())]])

    def memory(self) -> None:
        rows = []
        for frames in (30, 300):
            with tempfile.TemporaryDirectory(dir=self.work) as folder:
                to_and_fro = {number: 29 - abs(number % 58 - 29) for number in range(frames)}
                capture = link_frames(self.shared / "bench/people/skirt/capture", Path(folder) / "capture", to_and_fro)
                rows.append([str(frames), f"{fuse(capture, Path(folder) / 'out', []).peak_mb:.0f}"])
        print_table(["Frames", "Peak memory MB"], rows)

    def fusion(self) -> None:
        subprocess.run(["fusion_benchmark", self.shared], check=True)


def main() -> None:
    tables = ["accuracy", "studio", "speed", "memory", "fusion"]
    parser = argparse.ArgumentParser(prog="./run benchmark", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=tables, default=tables, help="the tables to print")
    parser.add_argument("--shared", type=Path, default=Path(__file__).resolve().parents[2] / "shared")
    parser.add_argument("--peers-python", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not (arguments.shared / "bench").is_dir():
        parser.error(f"{arguments.shared} has no bench/ folder; give the benchmark's data with --shared")
    with tempfile.TemporaryDirectory() as work:
        benchmark = Benchmark(arguments.shared, arguments.peers_python, Path(work))
        for table in arguments.only:
            getattr(benchmark, table)()


if __name__ == "__main__":
    main()

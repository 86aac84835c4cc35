"""How fast vrecon-fuse is beside its peers, and how its time grows."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench import Bench, print_output, print_table
from people import OURS, PEERS, fuse, link_frames

ROUNDS = 3
PEER_FRAMES = 9


def skirt(bench: Bench) -> Path:
    return bench.shared / "bench/people/skirt/capture"


@dataclass
class Measurement:
    seconds_per_frame: float
    peak_mb: float
    first_mesh_faces: int
    stage_seconds: dict[str, float]


def measure(bench: Bench, capture: Path, options: Sequence[str]) -> Measurement:
    with tempfile.TemporaryDirectory(dir=bench.work) as out:
        cost = fuse(capture, Path(out), options)
        report = json.loads(Path(out, "report.json").read_text())
    return Measurement(
        seconds_per_frame=cost.seconds / report["meshes"],
        peak_mb=cost.peak_mb,
        first_mesh_faces=report["frames"][0]["faces"],
        stage_seconds=report["stage_seconds_per_frame"],
    )


def time_each_method(bench: Bench) -> dict[str, float]:
    """Returns each method's seconds for a frame."""
    seconds = {}
    for method, options in OURS.items():
        seconds[method] = measure(bench, skirt(bench), options).seconds_per_frame
    for method, name in PEERS.items():
        figures = bench.tool("peers.py", name, skirt(bench), bench.work / name, str(PEER_FRAMES))
        seconds[method] = figures["seconds_per_frame"]
    return seconds


def print_stage_limits(bench: Bench) -> None:
    """Compares each stage's time on one core with the least that its arithmetic or its memory traffic allows."""
    stage_seconds = measure(bench, skirt(bench), ["--threads", "1"]).stage_seconds
    limits = json.loads(subprocess.check_output(["limits_benchmark", skirt(bench)]))
    print_table(["One core does"], [[limits.pop("rates")[0]]])
    rows = []
    for stage, (work, least_seconds) in limits.items():
        rows.append([stage, f"{1000 * stage_seconds[stage]:.0f}", work, f"{1000 * least_seconds:.1f}"])
    print_table(["Stage", "ms on one core", "Multiply-adds, or bytes", "ms at the limit"], rows)


def print_speed(bench: Bench) -> None:
    # The methods take turns, so that a change in the machine's speed touches all of them alike.
    rounds = [time_each_method(bench) for _ in range(ROUNDS)]
    seconds = {method: median(times[method] for times in rounds) for method in rounds[0]}
    rows = []
    for method, time in seconds.items():
        speedups = [f"{seconds[peer] / time:.1f}" for peer in PEERS]
        rows.append([method, f"{time:.3f}", *speedups])
    print_table(["Speed", "Seconds a frame", "Times Poisson's speed", "Times Open3D TSDF's"], rows)
    print_stage_limits(bench)


def print_scaling(bench: Bench) -> None:
    """Shows how time and memory grow with the take's length, the voxel size and the number of cameras."""
    # The long take plays the 30 frames forwards and backwards: 0 to 29, 28 to 0, 1 to 29, and so on.
    to_and_fro = {number: 29 - abs(number % 58 - 29) for number in range(300)}
    runs: dict[str, tuple[Path, list[str]]] = {
        "skirt, 30 frames": (skirt(bench), []),
        "skirt, 300 frames": (link_frames(skirt(bench), bench.work / "long", to_and_fro), []),
        "skirt, 12 mm": (skirt(bench), ["--voxel-mm", "12"]),
        "skirt, 3 mm": (skirt(bench), ["--voxel-mm", "3"]),
    }
    for cameras in ("3", "8"):
        take = bench.work / f"cameras{cameras}"
        simulate = ["vrecon-simulate", "-o", str(take), "--frames", "20", "--cameras", cameras]
        subprocess.run(simulate, check=True, stdout=subprocess.DEVNULL)
        runs[f"The demo's puppet, {cameras} cameras"] = (take / "capture", [])
    measured = {name: measure(bench, capture, options) for name, (capture, options) in runs.items()}
    unit_s = next(iter(measured.values())).seconds_per_frame
    rows = [
        [name, f"{run.first_mesh_faces:,}", f"{run.seconds_per_frame / unit_s:.2f}", f"{run.peak_mb:.0f}"]
        for name, run in measured.items()
    ]
    print_table(["Scaling", "Faces", "A frame's time, against the first row's", "Peak memory MB"], rows)


def print_live(bench: Bench) -> None:
    print_output("live_benchmark", "cpu")


def print_gpu_calls(bench: Bench) -> None:
    print_output("gpu_calls_benchmark")

"""How fast vrecon-fuse is beside its peers, and how its time grows."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from bench import Bench, Cost, print_table
from people import OURS, PEERS, fuse, link_frames

QUICKEST = {"vrecon `--window 1 --voxel-mm 10`": ["--window", "1", "--voxel-mm", "10"]}
ROUNDS = 3


class Speed(Bench):
    @property
    def skirt(self) -> Path:
        return self.shared / "bench/people/skirt/capture"

    def run(self, capture: Path, options: Sequence[str]) -> tuple[Cost, int, dict[str, float]]:
        """The cost of a frame, the first mesh's faces, and the seconds of each stage."""
        with tempfile.TemporaryDirectory(dir=self.work) as out:
            cost = fuse(capture, Path(out), options)
            report = json.loads(Path(out, "report.json").read_text())
        stages = report["stage_seconds_per_frame"]
        return Cost(cost.seconds / report["meshes"], cost.peak_mb), report["frames"][0]["faces"], stages

    def speed(self) -> None:
        rounds = [
            {method: self.run(self.skirt, options)[0].seconds for method, options in (OURS | QUICKEST).items()}
            | {
                method: self.tool("peers.py", name, self.skirt, self.work / name, "9")["seconds_per_frame"]
                for method, name in PEERS.items()
            }
            for _ in range(ROUNDS)
        ]
        seconds = {method: median(times[method] for times in rounds) for method in rounds[0]}
        rows = [
            [method, f"{time:.3f}", *(f"{seconds[peer] / time:.1f}" for peer in PEERS)]
            for method, time in seconds.items()
        ]
        print_table(["Speed", "Seconds a frame", "Times Poisson's speed", "Times Open3D TSDF's"], rows)
        stages = self.run(self.skirt, ["--threads", "1"])[2]
        limits = json.loads(subprocess.check_output(["limits_benchmark", self.skirt]))
        print(f"One core does {limits.pop('rates')[0]}.\n")
        rows = [
            [stage, f"{1000 * stages[stage]:.0f}", work, f"{1000 * least:.1f}"]
            for stage, (work, least) in limits.items()
        ]
        print_table(["Stage", "ms on one core", "Multiply-adds, or bytes", "ms at the limit"], rows)

    def scaling(self) -> None:
        to_and_fro = {number: 29 - abs(number % 58 - 29) for number in range(300)}
        runs: dict[str, tuple[Path, list[str]]] = {
            "skirt, 30 frames": (self.skirt, []),
            "skirt, 300 frames": (link_frames(self.skirt, self.work / "long", to_and_fro), []),
            "skirt, 10 mm": (self.skirt, ["--voxel-mm", "10"]),
            "skirt, 2.5 mm": (self.skirt, ["--voxel-mm", "2.5"]),
        }
        for cameras in ("3", "8"):
            take = self.work / f"cameras{cameras}"
            simulate = ["vrecon-simulate", "-o", str(take), "--frames", "20", "--cameras", cameras]
            subprocess.run(simulate, check=True, stdout=subprocess.DEVNULL)
            runs[f"The demo's puppet, {cameras} cameras"] = (take / "capture", [])
        rows = []
        for name, (capture, options) in runs.items():
            cost, faces, _ = self.run(capture, options)
            rows.append([name, f"{faces:,}", f"{cost.seconds:.3f}", f"{cost.peak_mb:.0f}"])
        print_table(["Scaling", "Faces", "Seconds a frame", "Peak memory MB"], rows)

    def live(self) -> None:
        subprocess.run(["live_benchmark", "cpu"], check=True)

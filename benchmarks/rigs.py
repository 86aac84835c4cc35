"""Raw captures, and calibration on simulated rigs."""

import json
import subprocess
from itertools import product
from pathlib import Path

import numpy as np
from bench import Bench, print_table, timed
from numpy.typing import NDArray

# Points around a person who stands at the origin, at three heights.
BODY = np.array([[x, y, z, 1] for x, y, z in product((-0.25, 0.25), (0.1, 0.9, 1.7), (-0.25, 0.25))]).T


def read_poses(file: Path) -> list[NDArray[np.float64]]:
    return [np.array(camera["world_from_depth"]) for camera in json.loads(file.read_text())["cameras"]]


def pose_error_mm(found_file: Path, true_file: Path) -> float:
    """How far the worst camera misplaces a body, once the first cameras coincide."""
    found, truth = read_poses(found_file), read_poses(true_file)
    truth_from_found = truth[0] @ np.linalg.inv(found[0])
    moved = (truth_from_found @ pose @ np.linalg.inv(true) @ BODY for pose, true in zip(found, truth, strict=True))
    return max(1000 * float(np.linalg.norm(points - BODY, axis=0).mean()) for points in moved)


class Rigs(Bench):
    def raw(self) -> None:
        rows = []
        for name, options in [("raw/room", []), ("raw/room", ["--no-refine"]), ("people/sweater", [])]:
            scene, out = self.shared / "bench" / name, self.work / name
            seconds = min(timed("vrecon-fuse", scene / "capture", "-o", out, *options).seconds for _ in range(3))
            score = self.tool("score.py", scene, out)
            figures = [f"{score['chamfer_mm']:.2f}", f"{score['open_edges']:.0f}", f"{seconds / 9:.3f}"]
            rows.append([" ".join([name, *options]), *figures])
        print_table(["Scene", "Chamfer mm", "Open edges", "Seconds a frame"], rows)

    def calibration(self) -> None:
        take, found = self.work / "calibration", self.work / "found.json"
        person = self.shared / "bench/people/sweater/truth"
        rows = []
        for act, cameras in product(("board", "turn"), ("3", "4")):
            errors = []
            for seed in ("11", "12", "13"):
                options = ["--act", act, "--cameras", cameras, "--seed", seed, "--frames", "16"]
                timed("vrecon-simulate", "--mkv", "--meshes", person, *options, "-o", take)
                command: list[Path | str] = ["vrecon-rig", "calibrate", take / "capture", "-o", found]
                failed = subprocess.run(command, capture_output=True, check=False).returncode != 0
                errors.append("failed" if failed else f"{pose_error_mm(found, take / 'truth/rig.json'):.1f}")
            rows.append([act, cameras, ", ".join(errors)])
        print_table(["Target", "Cameras", "Error mm, on three rigs"], rows)

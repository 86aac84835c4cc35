"""Raw captures, and calibration on simulated rigs."""

import json
import subprocess
from itertools import product
from pathlib import Path

import numpy as np
from bench import Bench, print_table, timed
from numpy.typing import NDArray

SCENE_FRAMES = 9
TARGETS = {"board": "The board", "turn": "A person who turns"}

# The columns are homogeneous points around a person who stands at the origin, at three heights.
BODY = np.array([[x, y, z, 1] for x, y, z in product((-0.25, 0.25), (0.1, 0.9, 1.7), (-0.25, 0.25))]).T


def read_poses(file: Path) -> list[NDArray[np.float64]]:
    return [np.array(camera["world_from_depth"]) for camera in json.loads(file.read_text())["cameras"]]


def pose_error_mm(found_file: Path, true_file: Path) -> float:
    """Returns the mean distance by which the worst camera misplaces a body, once the first cameras coincide."""
    found, truth = read_poses(found_file), read_poses(true_file)
    truth_from_found = truth[0] @ np.linalg.inv(found[0])
    errors_m = []
    for found_from_camera, truth_from_camera in zip(found, truth, strict=True):
        misplaced = truth_from_found @ found_from_camera @ np.linalg.inv(truth_from_camera) @ BODY
        errors_m.append(float(np.linalg.norm(misplaced - BODY, axis=0).mean()))
    return 1000 * max(errors_m)


def print_raw(bench: Bench) -> None:
    """Shows what it costs to have no masks and slightly wrong poses."""
    rows = []
    for name, options in [("raw/room", []), ("raw/room", ["--no-refine"])]:
        scene, out = bench.shared / "bench" / name, bench.work / name
        seconds = min(timed("vrecon-fuse", scene / "capture", "-o", out, *options).seconds for _ in range(3))
        score = bench.tool("score.py", scene, out)
        figures = [f"{score['chamfer_mm']:.2f}", f"{score['open_edges']:.0f}", f"{seconds / SCENE_FRAMES:.3f}"]
        rows.append([" ".join([name, *(f"`{option}`" for option in options)]), *figures])
    print_table(["Scene", "Chamfer mm", "Open edges", "Seconds a frame"], rows)


def print_calibration(bench: Bench) -> None:
    """Shows how well vrecon-rig finds the poses of simulated rigs."""
    take, found = bench.work / "calibration", bench.work / "found.json"
    person = bench.shared / "bench/people/sweater/truth"
    rows = []
    for act, cameras in product(TARGETS, ("3", "4")):
        errors = []
        for seed in ("11", "12", "13"):
            options = ["--act", act, "--cameras", cameras, "--seed", seed, "--frames", "16"]
            timed("vrecon-simulate", "--mkv", "--meshes", person, *options, "-o", take)
            command: list[Path | str] = ["vrecon-rig", "calibrate", take / "capture", "-o", found]
            failed = subprocess.run(command, capture_output=True, check=False).returncode != 0
            errors.append("failed" if failed else f"{pose_error_mm(found, take / 'truth/rig.json'):.1f}")
        rows.append([TARGETS[act], cameras, ", ".join(errors)])
    print_table(["Target", "Cameras", "Error mm, on three rigs"], rows)

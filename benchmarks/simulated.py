"""The tables that anybody can reproduce: scenes from vrecon-simulate, scored by vrecon-eval."""

import subprocess
from pathlib import Path

import numpy as np
import trimesh
from bench import Bench, evaluate, print_table, timed
from people import PEERS, fuse

FRAMES = 12
MIRROR_OPTIONS = ["--mirror", "dented", "--photos", "30", "--width", "640"]


def count_open_edges(file: Path) -> int:
    """Counts the edges that belong to only one face."""
    mesh = trimesh.load_mesh(file, process=False)
    _, faces_per_edge = np.unique(mesh.edges_sorted, axis=0, return_counts=True)
    return int(np.count_nonzero(faces_per_edge == 1))


def accuracy_cells(result: Path, truth: Path) -> list[str]:
    score = evaluate(result, truth)
    return [f"{score['chamfer_mm']:.3f}", f"{score['normal_error_deg']:.1f}"]


def print_puppet_table(bench: Bench) -> None:
    """Compares vrecon-fuse with Open3D on the demo's marching puppet. Open edges are those of the worst frame."""
    scene = bench.work / "puppet"
    timed("vrecon-simulate", "-o", scene, "--frames", str(FRAMES))
    rows = []
    for method in ("vrecon", *PEERS):
        out = scene / method
        if method in PEERS:
            script = Path(__file__).with_name("open3d_peers.py")
            printed = subprocess.check_output([bench.peers_python, "-B", script, PEERS[method], scene / "capture", out])
            seconds = float(printed.split()[-1])
        else:
            seconds = fuse(scene / "capture", out, []).seconds / FRAMES
        open_edges = max(count_open_edges(file) for file in out.glob("*.ply"))
        rows.append([method, *accuracy_cells(out, scene / "truth"), str(open_edges), f"{seconds:.2f}"])
    print_table(["Simulated puppet", "Chamfer mm", "Normal error, degrees", "Open edges", "Seconds a frame"], rows)


def print_mirror_table(bench: Bench) -> None:
    """Compares vrecon-specular with its own visual hull on a dented ball, whose dents no silhouette shows."""
    scene = bench.work / "dented"
    timed("vrecon-simulate", *MIRROR_OPTIONS, "-o", scene)
    rows = []
    for title, method in {"vrecon": "default", "Visual hull (`--method hull`)": "hull"}.items():
        out = scene / f"{method}.ply"
        cost = timed("vrecon-specular", scene / "capture", "-o", out, "--method", method)
        rows.append([title, *accuracy_cells(out, scene / "truth.ply"), f"{cost.seconds:.1f}"])
    print_table(["Simulated mirror", "Chamfer mm", "Normal error, degrees", "Seconds"], rows)


def print_simulated(bench: Bench) -> None:
    print_puppet_table(bench)
    print_mirror_table(bench)

"""Captures without masks: what is kept of a room, and how well wrong poses are corrected."""

import shutil

from bench import Bench, evaluate, print_output, print_table, timed

SCENES = ["rooms/office", "rooms/family", "rooms/stereo", "rooms/rough", "real/desk", "real/corridor", "real/chair"]
FRESH_SEEDS = range(201, 211)
STILL_ROOMS = 80


def print_rooms(bench: Bench) -> None:
    """Shows how much of the people is lost, and how much else is kept."""
    rows = []
    for name in SCENES:
        scene, out = bench.shared / "bench" / name, bench.work / name
        timed("vrecon-fuse", scene / "capture", "-o", out)
        score = bench.tool("score_real.py" if name.startswith("real") else "score.py", scene, out)
        chamfer = f"{score['chamfer_mm']:.2f}" if "chamfer_mm" in score else ""
        rows.append([name, f"{score['lost_percent']:.1f}", f"{score['stray_percent']:.1f}", chamfer])
    print_table(["Scene", "Lost %", "Stray %", "Chamfer mm"], rows)
    print_output("rooms_benchmark", bench.shared / "assets/humans", str(STILL_ROOMS))


def print_pose_errors(bench: Bench) -> None:
    """Compares corrected poses with exact ones, in freshly simulated rooms."""
    take, out = bench.work / "room", bench.work / "room-meshes"
    simulate = ["vrecon-simulate", "--room", "--frames", "8", "--pose-error-mm", "10"]
    variants = {"Exact": ["--rig", str(take / "truth/rig.json"), "--no-refine"], "10 mm off, and corrected": []}
    rows = {name: [name] for name in variants}
    for seed in FRESH_SEEDS:
        timed(*simulate, "--assets", bench.shared / "assets/humans", "--seed", str(seed), "-o", take)
        for name, options in variants.items():
            timed("vrecon-fuse", take / "capture", "--frames", "4:5", "-o", out, *options)
            rows[name].append(f"{evaluate(out / '000004.ply', take / 'truth/000004.ply')['chamfer_mm']:.2f}")
            shutil.rmtree(out)
    print_table(["Chamfer mm, by seed", *map(str, FRESH_SEEDS)], rows.values())

"""vrecon-specular beside the visual hull."""

from pathlib import Path

from bench import Bench, print_table, timed

# Each scene has a shape, a panorama (None for a generated one), and further options of vrecon-simulate.
SIMULATED = {
    "part": ("part", None, ""),
    "part, in a grey hall": ("part", "empty_warehouse_01", ""),
    "relief": ("relief", "forest_slope", ""),
    "pebble, copper, loose masks": ("pebble", None, "--phone --tint 0.95 0.64 0.54 --loose-px 2"),
    "relief, poses off by 0.1 degree": ("relief", "forest_slope", "--pose-error-deg 0.1"),
    "relief, walls 2 m away": ("relief", "forest_slope", "--walls-m 2"),
}


def measure(bench: Bench, scene: Path, method: str) -> list[str]:
    """Reconstructs a scene by a --method or by hull.py, and returns two cells: the errors, and the cost."""
    out = bench.work / "mirror" / f"{method}.ply"
    out.parent.mkdir(exist_ok=True)
    if method == "hull.py":
        cost = timed(*bench.tool_command(method, scene / "capture", out))
    else:
        cost = timed("vrecon-specular", scene / "capture", "-o", out, "--method", method)
    score = bench.tool("score.py", scene, out)
    shape = f"{score['chamfer_mm']:.3f} mm, {score['normal_error_deg']:.2f}"
    return [shape, f"{cost.seconds:.0f} s, {cost.peak_mb:.0f} MB"]


def print_mirrors(bench: Bench) -> None:
    """Compares the methods on photos that Blender rendered."""
    methods = ["default", "paper", "hull", "hull.py"]
    rows = []
    for name in ("bunny", "elephant", "phone"):
        cells = [measure(bench, bench.shared / "bench/mirrors" / name, method) for method in methods]
        rows += [[name, *(cell[0] for cell in cells)], ["", *(cell[1] for cell in cells)]]
    print_table(["Scene", *methods], rows)


def print_simulated_mirrors(bench: Bench) -> None:
    """Shows the default method on harder scenes, from vrecon-simulate."""
    rows = []
    scene = bench.work / "simulated"
    for name, (shape, panorama, options) in SIMULATED.items():
        panorama_option = ["--panorama", f"{bench.shared}/assets/panoramas/{panorama}_1k.hdr"] if panorama else []
        timed("vrecon-simulate", "--mirror", shape, "-o", scene, *panorama_option, *options.split())
        rows.append([name, *measure(bench, scene, "default"), measure(bench, scene, "hull.py")[0]])
    print_table(["Scene", "default", "Cost", "hull.py"], rows)

"""vrecon-specular beside the visual hull."""

import json
from pathlib import Path

from bench import Bench, print_table, timed

ON_TABLE = "--phone --table --fresnel --contrast 0.4"

# Each scene has a shape, a panorama (None for a generated one), and further options of vrecon-simulate.
SIMULATED = {
    "milled 1": ("milled", "empty_warehouse_01", "--seed 21 --phone"),
    "milled 2": ("milled", "forest_slope", "--seed 22"),
    "milled 3": ("milled", None, "--seed 23 --phone"),
    "ribbed 1": ("ribbed", "immenstadter_horn", "--seed 24 --phone"),
    "ribbed 2": ("ribbed", "empty_warehouse_01", "--seed 25"),
    "ribbed 3": ("ribbed", None, "--seed 26 --phone"),
    "relief, poses off by 0.1 degree": ("relief", "forest_slope", "--pose-error-deg 0.1"),
    "pebble, copper, loose masks": ("pebble", None, "--phone --tint 0.95 0.64 0.54 --loose-px 2"),
}

# These are reconstructed without their panoramas.
SIMULATED_ON_TABLES = {
    "ribbed, gold, walls 2 m away": ("ribbed", "st_fagans_interior", "--seed 27 --tint 1 0.77 0.34 --walls-m 2"),
    "relief, steel, tight masks": ("relief", "potsdamer_platz", "--seed 28 --tint 0.6 0.6 0.6 --loose-px -1"),
    "milled, a little rough": ("milled", "immenstadter_horn", "--seed 29 --roughness-rad 0.02"),
}


def measure(bench: Bench, scene: Path, method: str, *, with_panorama: bool = True) -> list[str]:
    """Reconstructs a scene by a --method or by hull.py, and returns two cells: the errors, and the cost."""
    out = bench.work / "mirror" / f"{method}.ply"
    out.parent.mkdir(exist_ok=True)
    capture = scene / "capture"
    if not with_panorama:
        capture = out.parent / "capture"
        capture.mkdir(exist_ok=True)
        for name in ("images", "masks", "sparse"):
            (capture / name).unlink(missing_ok=True)
            (capture / name).symlink_to((scene / "capture" / name).resolve())
        out = out.with_name("estimated.ply")
    if method == "hull.py":
        cost = timed(*bench.tool_command(method, capture, out))
    else:
        cost = timed("vrecon-specular", capture, "-o", out, "--method", method)
    if scene.is_relative_to(bench.work) and not with_panorama:
        # No camera sees the lowest centimetre of an object on a table, so it is not scored.
        table = json.loads(out.with_suffix(".report.json").read_text())["table"]
        (scene / "lowest_z.txt").write_text(str(table["point"][2] + 0.01))
    score = bench.tool("score.py", scene, out)
    shape = f"{score['chamfer_mm']:.3f} mm, {score['normal_error_deg']:.2f}"
    return [shape, f"{cost.seconds:.0f} s, {cost.peak_mb:.0f} MB"]


def print_mirrors(bench: Bench) -> None:
    """Compares the methods on photos that Blender rendered."""
    rows = []
    for name in ("bunny", "elephant", "phone", "table"):
        scene = bench.shared / "bench/mirrors" / name
        cells = [measure(bench, scene, "default"), measure(bench, scene, "default", with_panorama=False)]
        cells += [measure(bench, scene, method) for method in ("paper", "hull", "hull.py")]
        rows += [[name, *(cell[0] for cell in cells)], ["", *(cell[1] for cell in cells)]]
    print_table(["Scene", "default", "No panorama", "`paper`", "`hull`", "hull.py"], rows)


def print_simulated_mirrors(bench: Bench) -> None:
    """Shows the default method on harder scenes, from vrecon-simulate."""
    for scenes, on_table in (SIMULATED, False), (SIMULATED_ON_TABLES, True):
        rows = []
        scene = bench.work / ("on_table" if on_table else "simulated")
        for name, (shape, panorama, options) in scenes.items():
            arguments = options.split() + (ON_TABLE.split() if on_table else [])
            if panorama:
                arguments += ["--panorama", f"{bench.shared}/assets/panoramas/{panorama}_1k.hdr"]
            timed("vrecon-simulate", "--mirror", shape, "-o", scene, *arguments)
            cells = measure(bench, scene, "default", with_panorama=not on_table)
            rows.append([name, *cells, measure(bench, scene, "hull")[0]])
        print_table(["On a table, no panorama" if on_table else "Scene", "default", "Cost", "`hull`"], rows)

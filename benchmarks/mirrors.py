"""vrecon-specular beside the visual hull."""

from pathlib import Path

from bench import Bench, print_table, timed

# The shape, the panorama (by default a generated one), and further options of vrecon-simulate.
SIMULATED = {
    "part": ("part", None, ""),
    "part, in a grey hall": ("part", "empty_warehouse_01", ""),
    "relief": ("relief", "forest_slope", ""),
    "pebble, copper, loose masks": ("pebble", None, "--phone --tint 0.95 0.64 0.54 --loose-px 2"),
    "relief, poses off by 0.1 degree": ("relief", "forest_slope", "--pose-error-deg 0.1"),
    "relief, walls 2 m away": ("relief", "forest_slope", "--walls-m 2"),
}


class Mirrors(Bench):
    def row(self, scene: Path, method: str) -> list[str]:
        out = self.work / "mirror" / f"{method}.ply"
        out.parent.mkdir(exist_ok=True)
        if method == "hull.py":
            cost = timed(*self.tool_command(method, scene / "capture", out))
        else:
            cost = timed("vrecon-specular", scene / "capture", "-o", out, "--method", method)
        score = self.tool("score.py", scene, out)
        shape = f"{score['chamfer_mm']:.3f} mm, {score['normal_error_deg']:.2f}"
        return [shape, f"{cost.seconds:.0f} s, {cost.peak_mb:.0f} MB"]

    def mirrors(self) -> None:
        methods = ["default", "paper", "hull", "hull.py"]
        rows = []
        for name in ("bunny", "elephant", "phone"):
            cells = [self.row(self.shared / "bench/mirrors" / name, method) for method in methods]
            rows += [[name, *(cell[0] for cell in cells)], ["", *(cell[1] for cell in cells)]]
        print_table(["Scene", *methods], rows)

    def simulated_mirrors(self) -> None:
        rows = []
        scene = self.work / "simulated"
        for name, (shape, panorama, options) in SIMULATED.items():
            around = ["--panorama", f"{self.shared}/assets/panoramas/{panorama}_1k.hdr"] if panorama else []
            timed("vrecon-simulate", "--mirror", shape, "-o", scene, *around, *options.split())
            rows.append([name, *self.row(scene, "default"), self.row(scene, "hull.py")[0]])
        print_table(["Scene", "default", "Cost", "hull.py"], rows)

"""Function4D's comparisons."""

import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import mean

import open3d as o3d
from bench import Figures, evaluate, print_table
from open3d_peers import poisson_surface
from people import PEOPLE

from experiments.pictures import Gallery, draw_curves
from experiments.programs import run, side_by_side

CLIPS = 360
OWN_NETWORKS = ["paper", "geonet"]
RIVALS = ["depth-only", "rgbd", "pifu", "ifnet"]
MEASURES = {"p2s_mm": "P2S mm", "chamfer_mm": "Chamfer mm", "normal_consistency": "Normal consistency"}


@dataclass(frozen=True)
class Method:
    name: str
    """The method's name on the command line of make_meshes."""
    trained: str | None = None
    """The network that this experiment trains for it. None means the shipped weights, or no network."""
    window: int = 3
    poisson: bool = False
    """Whether Screened Poisson then closes the mesh."""


SHIPPED, SLIDING = Method("geonet"), Method("tsdf")
COMPARED = {
    "Fusion alone": SLIDING,
    "Fusion, then Screened Poisson": Method("tsdf", poisson=True),
    "Multi-view PIFu": Method("pifu", "pifu", window=1),
    "IF-Net": Method("ifnet", "ifnet"),
    "Paper's GeoNet, no PSDF, depth only": Method("depth-only", "depth-only"),
    "Paper's GeoNet, no PSDF, RGB-D": Method("rgbd", "rgbd"),
    "Paper's GeoNet, no sliding fusion": Method("geonet", "paper", window=1),
    "Paper's GeoNet": Method("geonet", "paper"),
    "Small GeoNet, no sliding fusion": Method("geonet", "geonet", window=1),
    "Small GeoNet": Method("geonet", "geonet"),
    "Shipped weights, no sliding fusion": Method("geonet", window=1),
    "Shipped weights": SHIPPED,
}
OVER_TIME = {"One key volume": Method("key-volume"), "Sliding window": SLIDING, "Sliding window, then GeoNet": SHIPPED}


def close_by_poisson(file: Path) -> float:
    """Replaces an open mesh by the surface through its vertices. Returns the seconds that took."""
    mesh = o3d.io.read_triangle_mesh(str(file))
    start = time.perf_counter()
    points = o3d.geometry.PointCloud(mesh.vertices)
    points.normals = mesh.compute_vertex_normals().vertex_normals
    closed = poisson_surface(points)
    seconds = time.perf_counter() - start
    o3d.io.write_triangle_mesh(str(file), closed)
    return seconds


def print_means(title: str, scores: Mapping[str, Sequence[Figures]]) -> None:
    """Prints a row for each method, with its means over the scenes."""
    rows = [
        [name, *(f"{mean(scene[key] for scene in scenes):.3f}" for key in (*MEASURES, "seconds"))]
        for name, scenes in scores.items()
    ]
    print_table([title, *MEASURES.values(), "Seconds a frame"], rows)


@dataclass
class People:
    """Each of the methods `networks`, `key_volume` and `cameras` is the section of that name in docs/experiments.md."""

    shared: Path
    out: Path
    work: Path
    steps: int

    @cached_property
    def scenes(self) -> list[Path]:
        return [self.shared / "bench/people" / name for name in PEOPLE]

    def weights(self, network: str) -> Path:
        return self.out / f"weights-{self.steps}" / network

    def train(self, network: str) -> None:
        """Trains a network. Training goes on from its checkpoint, so a second call only validates."""
        samples, weights = self.out / "samples", self.weights(network)
        if network in RIVALS:
            run("train_rival", network, samples, weights, self.steps, alone=False)
        else:
            options = ["--network", network, "--steps", self.steps, "--checkpoint-steps", 100]
            run("vrecon-train", samples, "-o", weights, *options, alone=False)

    def make(self, method: Method, scene: Path) -> tuple[Path, float]:
        """Reconstructs a scene, and returns the folder of its meshes and the seconds that each took."""
        folder = Path(tempfile.mkdtemp(dir=self.work))
        weights = [self.weights(method.trained)] if method.trained else []
        seconds = float(run("make_meshes", method.name, method.window, scene, folder, *weights))
        if method.poisson:
            seconds += mean(close_by_poisson(file) for file in sorted(folder.glob("*.ply")))
        return folder, seconds

    def measure(self, method: Method, scene: Path) -> Figures:
        folder, seconds = self.make(method, scene)
        return evaluate(folder, scene / "truth") | {"seconds": seconds}

    def puppet(self, frames: int, scored: Sequence[int], *options: object) -> Path:
        """Simulates the demo's puppet, and keeps the true meshes of the `scored` frames only."""
        scene = Path(tempfile.mkdtemp(dir=self.work))
        run("vrecon-simulate", "-o", scene, "--frames", frames, *options)
        for truth in list(scene.glob("truth/*.ply")):
            if int(truth.stem) not in scored:
                truth.unlink()
        return scene

    def parting_balls(self, frames: int) -> Path:
        """Simulates a slow change of topology: two overlapping balls drift apart, and separate in frame 10."""
        meshes, scene = (Path(tempfile.mkdtemp(dir=self.work)) for _ in range(2))
        for frame in range(frames):
            shift_m = 0.1 + 0.01 * frame
            upper, lower = (
                o3d.geometry.TriangleMesh.create_sphere(0.2, 60).translate((0.4 * away_m, 0.92 * away_m, 0))
                for away_m in (shift_m, -shift_m)
            )
            o3d.io.write_triangle_mesh(str(meshes / f"{frame:02}.ply"), upper + lower)
        run("vrecon-simulate", "--meshes", meshes, "-o", scene)
        return scene

    def draw(self, name: str, scene: Path, results: Mapping[str, Path], columns: int) -> None:
        """Draws each result's last frame, coloured by its error."""
        last = max(scene.glob("truth/*.ply"))
        meshes = {title: folder / last.name for title, folder in results.items()}
        gallery = Gallery(truth=last, toward_eye=(0.35, 0.1, 1), up=(0, 1, 0), size_px=(230, 360), most_mm=15)
        gallery.draw(self.out / f"{name}.jpg", meshes, columns)

    def networks(self) -> None:
        assets = self.shared / "assets/humans"
        run("vrecon-simulate", "--assets", assets, "--samples", CLIPS, "--clips", "-o", self.out / "samples")
        side_by_side(self.train, RIVALS + OWN_NETWORKS)
        print_means(
            "Method",
            {name: [self.measure(method, scene) for scene in self.scenes] for name, method in COMPARED.items()},
        )
        puppet = self.puppet(frames=3, scored=[1])
        shown = {name: self.make(method, puppet)[0] for name, method in COMPARED.items() if "no sliding" not in name}
        self.draw("networks", puppet, shown, columns=5)

    def key_volume(self) -> None:
        scores = {name: [self.measure(method, scene) for scene in self.scenes] for name, method in OVER_TIME.items()}
        print_means("Over time", scores)
        rows = [[name, *(f"{scene['chamfer_mm']:.2f}" for scene in scenes)] for name, scenes in scores.items()]
        print_table(["Chamfer mm", *PEOPLE], rows)
        panels = {}
        for title, take in {"Marching": self.puppet(24, range(24)), "Parting": self.parting_balls(24)}.items():
            results = {name: self.make(method, take)[0] for name, method in OVER_TIME.items()}
            panels[title] = {
                name: [
                    evaluate(file, take / "truth" / file.name)["chamfer_mm"] for file in sorted(folder.glob("*.ply"))
                ]
                for name, folder in results.items()
            }
            self.draw(f"key-volume-{title.lower()}", take, results, columns=3)
        draw_curves(self.out / "key-volume.png", panels, "Frame", "Chamfer distance, mm")

    def cameras(self) -> None:
        scores: dict[str, list[Figures]] = {}
        shown = {}
        single = Method("geonet", window=1)
        for count in (1, 2, 3, 4, 8):
            name = f"{count} camera{'s' if count > 1 else ''}"
            for scene in self.scenes:
                take = self.work / f"{scene.name}-{count}"
                run("vrecon-simulate", "--meshes", scene / "truth", "--cameras", count, "-o", take)
                scores.setdefault(name, []).append(self.measure(single, take))
            puppet = self.puppet(1, [0], "--cameras", count)
            shown[name] = self.make(single, puppet)[0]
        print_means("Cameras", scores)
        self.draw("cameras", puppet, shown, columns=5)

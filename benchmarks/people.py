"""vrecon-fuse beside Open3D's TSDF fusion and Screened Poisson."""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

from bench import Bench, Cost, Figures, print_table, timed

PEOPLE = ["ball", "pair", "skirt", "sweater"]
STUDIO = ["jacket", "kick", "plaid"]
OURS = {"vrecon": [], "vrecon `--window 1`": ["--window", "1"], "vrecon `--surface tsdf`": ["--surface", "tsdf"]}
PEERS = {"Screened Poisson": "poisson", "Open3D TSDF": "tsdf"}


def fuse(capture: Path, out: Path, options: Sequence[str]) -> Cost:
    return timed("vrecon-fuse", capture, "-o", out, *options)


def link_frames(capture: Path, target: Path, sources: dict[int, int]) -> Path:
    """A capture whose frame n is frame sources[n] of another."""
    for images in capture.glob("*/*/"):
        folder = target / images.relative_to(capture)
        folder.mkdir(parents=True)
        files = {int(file.stem): file for file in images.iterdir()}
        for number, source in sources.items():
            (folder / f"{number:06}{files[source].suffix}").symlink_to(files[source].resolve())
    shutil.copy(capture / "rig.json", target)
    return target


class People(Bench):
    def score(self, method: str, scene: Path) -> Figures:
        with tempfile.TemporaryDirectory(dir=self.work) as folder:
            capture, out = scene / "capture", Path(folder) / "out"
            if method in OURS:
                fuse(capture, out, OURS[method])
            else:
                # The peers make each frame alone, so they need only those that have a truth.
                numbers = [int(file.stem) for file in scene.glob("truth/*.ply")] or [0]
                scored = link_frames(capture, Path(folder) / "capture", {number: number for number in numbers})
                self.tool("peers.py", PEERS[method], scored, out)
            return self.tool("score.py", scene, out)

    def accuracy(self) -> None:
        rows = []
        for method in OURS | PEERS:
            scores = [self.score(method, self.shared / "bench/people" / name) for name in PEOPLE]
            chamfers = [score["chamfer_mm"] for score in scores]
            normal_deg, fscore = (mean(score[key] for score in scores) for key in ("normal_error_deg", "fscore_5mm"))
            figures = [f"{value:.3f}" for value in (*chamfers, mean(chamfers))] + [f"{normal_deg:.1f}", f"{fscore:.3f}"]
            rows.append([method, *figures, f"{max(score['open_edges'] for score in scores):.0f}"])
        print_table(["Chamfer mm", *PEOPLE, "Mean", "Normal error, degrees", "F-score", "Open edges"], rows)

    def studio(self) -> None:
        rows = []
        formats = {"depth_error_mm": ".2f", "silhouette_iou": ".3f", "color_psnr_db": ".2f", "open_edges": ".0f"}
        for method in ("vrecon", *PEERS):
            scores = [self.score(method, self.shared / "bench/studio" / name) for name in STUDIO]
            rows.append(
                [method, *(format(mean(score[key] for score in scores), form) for key, form in formats.items())]
            )
        print_table(["Real captures", "Depth error mm", "Silhouette IoU", "Colour PSNR dB", "Open edges"], rows)

    def fusion(self) -> None:
        subprocess.run(["fusion_benchmark", self.shared], check=True)

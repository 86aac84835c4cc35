"""vrecon-fuse beside Open3D's TSDF fusion and Screened Poisson."""

import json
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

from bench import Bench, Cost, Figures, print_output, print_table, timed

PEOPLE = ["ball", "pair", "skirt", "sweater"]
STUDIO = ["jacket", "kick", "plaid"]
OURS = {
    "vrecon": [],
    "vrecon `--preset live`": ["--preset", "live"],
    "vrecon `--window 1`": ["--window", "1"],
    "vrecon `--surface tsdf`": ["--surface", "tsdf"],
}
PEERS = {"Screened Poisson": "poisson", "Open3D TSDF": "tsdf"}


def fuse(capture: Path, out: Path, options: Sequence[str]) -> Cost:
    return timed("vrecon-fuse", capture, "-o", out, *options)


def scored_frames(scene: Path) -> list[int]:
    """Returns the numbers of the frames that have a true mesh. A real capture has none, and is scored on frame 0."""
    return [int(file.stem) for file in scene.glob("truth/*.ply")] or [0]


def link_frames(capture: Path, target: Path, sources: dict[int, int]) -> Path:
    """Makes `target` a capture whose frame n is a link to frame sources[n] of `capture`, and returns it."""
    for images in capture.glob("*/*/"):
        folder = target / images.relative_to(capture)
        folder.mkdir(parents=True)
        files = {int(file.stem): file for file in images.iterdir()}
        for number, source in sources.items():
            (folder / f"{number:06}{files[source].suffix}").symlink_to(files[source].resolve())
    shutil.copy(capture / "rig.json", target)
    return target


def score_method(bench: Bench, method: str, scene: Path) -> Figures:
    """Reconstructs a scene by one of OURS or PEERS, and scores the result."""
    with tempfile.TemporaryDirectory(dir=bench.work) as folder:
        capture, out = scene / "capture", Path(folder) / "out"
        if method in OURS:
            fuse(capture, out, OURS[method])
        else:
            # The peers make each frame alone, so they need only those that have a truth.
            numbers = scored_frames(scene)
            scored = link_frames(capture, Path(folder) / "capture", {number: number for number in numbers})
            bench.tool("peers.py", PEERS[method], scored, out)
        return bench.tool("score.py", scene, out)


def print_accuracy(bench: Bench) -> None:
    """Compares the methods on simulated recordings of scanned people, whose true shape is known."""
    rows = []
    for method in OURS | PEERS:
        scores = [score_method(bench, method, bench.shared / "bench/people" / name) for name in PEOPLE]
        chamfers = [score["chamfer_mm"] for score in scores]
        normal_deg = mean(score["normal_error_deg"] for score in scores)
        fscore = mean(score["fscore_5mm"] for score in scores)
        figures = [f"{value:.3f}" for value in (*chamfers, mean(chamfers))] + [f"{normal_deg:.1f}", f"{fscore:.3f}"]
        rows.append([method, *figures, f"{max(score['open_edges'] for score in scores):.0f}"])
    print_table(["Chamfer mm", *PEOPLE, "Mean", "Normal error, degrees", "F-score", "Open edges"], rows)


def print_one_camera(bench: Bench) -> None:
    """Shows how well the back is guessed, from the first camera of each scene with one person."""
    names, chamfers = ["ball", "skirt", "sweater"], []
    for name in names:
        scene, rig_file, out = bench.shared / "bench/people" / name, bench.work / "one.json", bench.work / f"one-{name}"
        rig = json.loads((scene / "capture/rig.json").read_text())
        rig_file.write_text(json.dumps(rig | {"cameras": rig["cameras"][:1]}))
        fuse(scene / "capture", out, ["--rig", str(rig_file)])
        chamfers.append(bench.tool("score.py", scene, out)["chamfer_mm"])
    figures = [f"{value:.1f}" for value in (*chamfers, mean(chamfers))]
    print_table(["One camera", *names, "Mean"], [["Chamfer mm", *figures]])


def print_studio(bench: Bench) -> None:
    """Compares the methods on real captures, by what five further cameras saw."""
    rows = []
    formats = {"depth_error_mm": ".2f", "silhouette_iou": ".3f", "color_psnr_db": ".2f", "open_edges": ".0f"}
    for method in ("vrecon", *PEERS):
        scores = [score_method(bench, method, bench.shared / "bench/studio" / name) for name in STUDIO]
        means = {key: mean(score[key] for score in scores) for key in formats}
        rows.append([method, *(format(means[key], formats[key]) for key in formats)])
    print_table(["Real captures", "Depth error mm", "Silhouette IoU", "Colour PSNR dB", "Open edges"], rows)


def print_fusion(bench: Bench) -> None:
    """Shows how much noise sliding fusion removes from the depth."""
    print_output("fusion_benchmark", bench.shared)

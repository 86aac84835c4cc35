"""What --faces and --texture cost."""

import shutil
import tempfile
from pathlib import Path
from statistics import mean

import numpy as np
import trimesh
from bench import Bench, Figures, print_table
from people import PEOPLE, STUDIO, fuse, scored_frames

FACES = ["--faces", "40000"]
VARIANTS = {"default": [], "`--faces 40000`": FACES, "and `--texture 2048`": [*FACES, "--texture", "2048"]}


def paint_vertices(file: Path) -> None:
    """Replaces a mesh's texture by vertex colours, which are all that the scoring tool reads.

    Each face is first cut into 64, which are about a texel across, so no detail is lost.
    """
    mesh = trimesh.load_mesh(file, process=False)
    assert isinstance(mesh.visual, trimesh.visual.TextureVisuals)
    points, faces = np.hstack([mesh.vertices, mesh.visual.uv]), mesh.faces
    for _ in range(3):
        points, faces = trimesh.remesh.subdivide(points, faces)
    image = mesh.visual.material.image
    uvs = (points[:, 3:] * image.width - 0.5) / (image.width - 1)  # trimesh counts from the centres of texels.
    colors = trimesh.visual.color.uv_to_interpolated_color(uvs, image)
    trimesh.Trimesh(points[:, :3], faces, vertex_colors=colors, process=False).export(file)


def score_options(bench: Bench, scene: Path, options: list[str]) -> Figures:
    """Makes the frames that can be scored with these options of vrecon-fuse, and scores them."""
    with tempfile.TemporaryDirectory(dir=bench.work) as folder:
        out = Path(folder)
        for number in scored_frames(scene):
            fuse(scene / "capture", out, [*options, "--frames", f"{number}:{number + 1}"])
        if "--texture" in options:
            paint_vertices(out / "000000.ply")
        return bench.tool("score.py", scene, out)


def measure(bench: Bench, options: list[str]) -> Figures:
    figures = {}
    if "--texture" not in options:
        people = [score_options(bench, bench.shared / "bench/people" / scene, options) for scene in PEOPLE]
        figures["chamfer_mm"] = mean(score["chamfer_mm"] for score in people)
        figures["open_edges"] = max(score["open_edges"] for score in people)
    studio = [score_options(bench, bench.shared / "bench/studio" / scene, options) for scene in STUDIO]
    figures["psnr_db"] = mean(score["color_psnr_db"] for score in studio)
    out = bench.work / "export"
    figures["seconds"] = fuse(bench.shared / "bench/people/skirt/capture", out, options).seconds
    figures["megabytes"] = sum(file.stat().st_size for file in out.glob("000015.*")) / 1e6
    shutil.rmtree(out)
    return figures


def print_export(bench: Bench) -> None:
    """Compares each variant with the default, whose own figures stand in other tables."""
    measured = {name: measure(bench, options) for name, options in VARIANTS.items()}
    default, rows = measured["default"], []
    for name, figures in measured.items():
        shape = ["", ""]
        if "chamfer_mm" in figures:
            shape = [f"{figures['chamfer_mm'] - default['chamfer_mm']:+.3f}", f"{figures['open_edges']:.0f}"]
        psnr, time = figures["psnr_db"] - default["psnr_db"], figures["seconds"] / default["seconds"]
        rows.append([name, *shape, f"{psnr:+.2f}", f"{time:.1f}", f"{figures['megabytes']:.1f}"])
    print_table(["Against the default", "Chamfer mm", "Open edges", "Colour PSNR dB", "Time", "MB a frame"], rows)

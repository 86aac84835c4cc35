"""Charts, and meshes coloured by their error."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import open3d as o3d
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter
from numpy.typing import NDArray

type Curves = Mapping[str, Sequence[float]]

ERROR_COLORS = LinearSegmentedColormap.from_list("error", ["#ececec", "#f2b134", "#c0182c"])


def draw_curves(file: Path, panels: Mapping[str, Curves], x_label: str, y_label: str) -> None:
    """Draws a chart for each panel, on one logarithmic scale. A curve's values stand at x = 0, 1, 2 and so on."""
    figure = Figure((3.2 * len(panels) + 2, 3.2), layout="constrained")
    charts = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for chart, (title, curves) in zip(charts, panels.items(), strict=True):
        for name, values in curves.items():
            chart.semilogy(values, marker=".", label=name)
        chart.set(title=title, xlabel=x_label)
        chart.xaxis.set_major_locator(MaxNLocator(integer=True))
        chart.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        chart.yaxis.set_major_formatter("{x:g}")
        chart.yaxis.set_minor_formatter(NullFormatter())
        chart.grid(which="both", alpha=0.25)
    charts[0].set_ylabel(y_label)
    figure.legend(*charts[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(file, dpi=90)


def load(file: Path) -> o3d.t.geometry.RaycastingScene:
    scene = o3d.t.geometry.RaycastingScene()
    scene.add_triangles(o3d.t.io.read_triangle_mesh(str(file)))
    return scene


@dataclass
class Gallery:
    """Meshes of one thing, side by side. Only simulated ones are drawn: the benchmark's may not be published."""

    truth: Path
    toward_eye: tuple[float, float, float]
    up: tuple[float, float, float]
    size_px: tuple[int, int]
    most_mm: float
    """The error at which the colour scale ends."""

    def render(self, mesh: Path) -> NDArray[np.float64]:
        """Returns a picture of a mesh on white, lit from the eye and coloured by its distance to the truth."""
        vertices = o3d.t.io.read_triangle_mesh(str(self.truth)).vertex.positions.numpy()
        middle, size = (vertices.min(0) + vertices.max(0)) / 2, np.ptp(vertices, axis=0).max()
        eye = middle + 4 * size * np.array(self.toward_eye) / np.linalg.norm(self.toward_eye)
        width, height = self.size_px
        scene = load(mesh)
        rays = scene.create_rays_pinhole(17 * width / height, middle, eye, -np.array(self.up), width, height)
        hits = scene.cast_rays(rays)
        starts, directions = rays.numpy()[..., :3], rays.numpy()[..., 3:]
        reach = hits["t_hit"].numpy()[..., None]  # It is infinite where a ray misses.
        points = starts + np.nan_to_num(reach, posinf=0) * directions
        error_mm = 1000 * load(self.truth).compute_distance(points).numpy()
        normals = hits["primitive_normals"].numpy()
        facing = np.abs(np.sum(normals * directions, -1)) / np.linalg.norm(directions, axis=-1)
        shaded = ERROR_COLORS(error_mm / self.most_mm)[..., :3] * (0.25 + 0.75 * facing[..., None])
        return np.where(np.isfinite(reach), shaded, 1).clip(0, 1)

    def draw(self, file: Path, meshes: Mapping[str, Path], columns: int) -> None:
        rows = math.ceil(len(meshes) / columns)
        figure = Figure(
            (columns * self.size_px[0] / 100 + 1, rows * (self.size_px[1] / 100 + 0.5)), layout="constrained"
        )
        for place, (title, mesh) in enumerate(meshes.items(), 1):
            tile = figure.add_subplot(rows, columns, place)
            tile.imshow(self.render(mesh))
            tile.set_title(title.replace("`", "").replace(", ", ",\n", 1), fontsize=10)
            tile.set_axis_off()
        scale = ScalarMappable(Normalize(0, self.most_mm), ERROR_COLORS)
        figure.colorbar(scale, ax=figure.axes, shrink=0.6, extend="max", label="Distance to the truth, mm")
        figure.savefig(file, dpi=100, bbox_inches="tight", pil_kwargs={"quality": 85})

"""Godard et al.'s comparisons."""

import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bench import print_table

from experiments.masks import Noise
from experiments.pictures import Gallery, draw_curves
from experiments.programs import run, side_by_side

SCENES = ["bunny", "elephant", "phone"]
METHODS = ["default", "paper", "oxholm1", "oxholm2", "oxholm3"]
SIGMAS_PX = [0.5, 1, 2, 4, 8]
GROW_ONLY_BY_TITLE = {"growing only": True, "unconstrained": False}


@dataclass(frozen=True)
class Trial:
    """One reconstruction to make."""

    scene: Path
    method: str = "default"
    inter_reflections: bool = True
    noise: Noise | None = None


@dataclass
class Trace:
    """How a trial's error went from iteration to iteration."""

    chamfers_mm: list[float]
    """The Chamfer distance at the start, and after each iteration."""
    result_mm: float | None
    """The final Chamfer distance, or None if vrecon refused to give a mesh."""
    mesh: Path


@dataclass
class Mirrors:
    """Each of `methods`, `inter_reflections` and `silhouettes` is the section of that name in docs/experiments.md."""

    shared: Path
    out: Path
    work: Path
    traces: dict[Trial, Trace] = field(default_factory=dict)

    def scene(self, name: str) -> Path:
        return self.shared / "bench/mirrors" / name

    def trace(self, trial: Trial) -> Trace:
        folder = Path(tempfile.mkdtemp(dir=self.work))
        capture, mesh = trial.scene / "capture", folder / "result.ply"
        if trial.noise:
            capture = trial.noise.copy_capture(capture, folder / "capture")
        words = trial.method, int(trial.inter_reflections), capture, trial.scene / "truth.ply", mesh
        try:
            *iterations, result = map(float, run("trace_mirror", *words, alone=False).split())
        except subprocess.CalledProcessError as refusal:
            if refusal.returncode != 1:
                raise
            return Trace(list(map(float, refusal.output.split())), None, mesh)
        return Trace(iterations, result, mesh)

    def try_all(self, trials: Iterable[Trial]) -> None:
        """Runs the trials that have not been run yet, and the hulls of their scenes."""
        new = []
        for trial in trials:
            for needed in (trial, Trial(trial.scene, "hull")):
                if needed not in self.traces and needed not in new:
                    new.append(needed)
        self.traces.update(zip(new, side_by_side(self.trace, new), strict=True))

    def relative(self, trial: Trial, chamfer_mm: float) -> float:
        """Divides a Chamfer distance by that of the scene's visual hull from clean masks."""
        hull_mm = self.traces[Trial(trial.scene, "hull")].result_mm
        if hull_mm is None:
            raise RuntimeError(f"{trial.scene} has no visual hull")
        return chamfer_mm / hull_mm

    def print_results(self, title: str, columns: Mapping[str, Mapping[str, Trial]]) -> None:
        self.try_all(trial for column in columns.values() for trial in column.values())
        rows: dict[str, list[str]] = {}
        for column in columns.values():
            for name, trial in column.items():
                result_mm = self.traces[trial].result_mm
                cell = "refused" if result_mm is None else f"{self.relative(trial, result_mm):.3f}"
                rows.setdefault(name, [name]).append(cell)
        print_table([title, *columns], rows.values())

    def compare(self, title: str, picture: str, columns: Mapping[str, Mapping[str, Trial]]) -> None:
        """Prints the trials' table, and draws a chart of the error by iteration for each of its columns."""
        self.print_results(title, columns)
        panels = {
            heading: {
                name.replace("`", ""): [self.relative(trial, mm) for mm in self.traces[trial].chamfers_mm]
                for name, trial in column.items()
            }
            for heading, column in columns.items()
        }
        draw_curves(self.out / picture, panels, "Iteration", "Error over the clean hull's")

    def methods(self) -> None:
        columns = {name: {f"`{method}`": Trial(self.scene(name), method) for method in METHODS} for name in SCENES}
        self.compare("Method", "mirror-methods.png", columns)
        dented = self.work / "dented"
        run("vrecon-simulate", "--mirror", "dented", "-o", dented, "--width", 320)
        self.try_all(Trial(dented, method) for method in METHODS)
        meshes = {method: self.traces[Trial(dented, method)].mesh for method in ("hull", *reversed(METHODS))}
        gallery = Gallery(dented / "truth.ply", toward_eye=(1, -0.6, 0.6), up=(0, 0, 1), size_px=(200, 200), most_mm=4)
        gallery.draw(self.out / "mirror-methods.jpg", meshes, columns=6)

    def inter_reflections(self) -> None:
        columns = {
            name: {
                f"`{method}`, {word}": Trial(self.scene(name), method, inter_reflections=word == "with")
                for method in METHODS[:2]
                for word in ("with", "without")
            }
            for name in SCENES
        }
        self.compare("Inter-reflections", "inter-reflections.png", columns)

    def silhouettes(self) -> None:
        bunny = self.scene("bunny")
        columns = {
            f"{method}, {kind}": {"clean": Trial(bunny, method)}
            | {f"{sigma} px": Trial(bunny, method, noise=Noise(sigma, grow_only)) for sigma in SIGMAS_PX}
            for method in METHODS[:2]
            for kind, grow_only in GROW_ONLY_BY_TITLE.items()
        }
        self.compare("Noise on bunny", "silhouettes.png", columns)
        noises = {"clean": None} | {
            f"2 px, {kind}": Noise(2, grow_only) for kind, grow_only in GROW_ONLY_BY_TITLE.items()
        }
        noises["2 px, unconstrained, every tenth point"] = Noise(sigma_px=2, grow_only=False, spacing_px=10)
        self.print_results(
            "The default",
            {name: {title: Trial(self.scene(name), noise=noise) for title, noise in noises.items()} for name in SCENES},
        )

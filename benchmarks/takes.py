"""What tracking a take gains and costs, beside meshes that are made frame by frame."""

import json
import shutil
import subprocess
from pathlib import Path
from statistics import mean

from bench import Bench, evaluate, print_table, timed
from people import fuse

VARIANTS = {
    "`--format take`": ["--format", "take"],
    "`--format glb --faces 40000 --texture 2048`": ["--format", "glb", "--faces", "40000", "--texture", "2048"],
}
COLUMNS = {
    "Chamfer mm": "chamfer_mm",
    "Colour PSNR dB": "color_psnr_db",
    "Jitter mm": "jitter_mm",
    "Flicker": "flicker",
    "Frames a keyframe": "frames_per_keyframe",
    "Slip mm": "slip_mm",
}
SIMULATED = {
    "One person": ["--seed", "821"],
    "One person, two cameras": ["--seed", "822", "--cameras", "2"],
    "One person with props, stereo depth": ["--seed", "823", "--props", "--sensor", "stereo"],
    "Two people with props": ["--seed", "824", "--people", "2", "--props"],
}
SIMULATED_FRAMES = 25


def megabits_a_second(out: Path) -> float:
    report = json.loads((out / "report.json").read_text())
    size = sum(file.stat().st_size for file in out.iterdir() if file.suffix in (".mp4", ".glb"))
    return float(8e-6 * size * report["fps"] / report["meshes"])


def convert(source: Path, out: Path, kind: str) -> int:
    """Returns the number of meshes."""
    timed("vrecon-convert", source, "-o", out, "--format", kind)
    return len(list(out.glob(f"*.{kind}")))


def print_dance(bench: Bench) -> None:
    scene, rows = bench.shared / "bench/takes/dance", []
    out, converted = bench.work / "dance", bench.work / "dance-obj"
    for name, options in VARIANTS.items():
        seconds = fuse(scene / "capture", out, options).seconds / convert(out, converted, "obj")
        score = bench.tool("score_take.py", scene, converted)
        figures = [megabits_a_second(out), *(score[key] for key in COLUMNS.values()), seconds]
        rows.append([name, *("" if figure is None else f"{figure:.3g}" for figure in figures)])
        shutil.rmtree(out)
        shutil.rmtree(converted)
    print_table(["dance", "Mbit/s", *COLUMNS, "Seconds a frame"], rows)


def print_simulated_takes(bench: Bench) -> None:
    rows = []
    for name, options in SIMULATED.items():
        scene = bench.work / name
        simulate = ["vrecon-simulate", "-o", str(scene), "--frames", str(SIMULATED_FRAMES), *options]
        subprocess.run([*simulate, "--assets", bench.shared / "assets/humans"], check=True, stdout=subprocess.DEVNULL)
        fuse(scene / "capture", scene / "own", [])
        fuse(scene / "capture", scene / "take", ["--format", "take"])
        convert(scene / "take", scene / "tracked", "ply")
        truths = sorted((scene / "truth").glob("*.ply"))[1::3]
        own, tracked = ([evaluate(scene / of / t.name, t)["chamfer_mm"] for t in truths] for of in ("own", "tracked"))
        keyframes = (scene / "take/take.mp4").read_bytes().count(b"vrecon-take-mesh")
        worst = max(after / before for after, before in zip(tracked, own, strict=True))
        figures = [megabits_a_second(scene / "take"), SIMULATED_FRAMES / keyframes, mean(own), mean(tracked), worst]
        rows.append([name, *(f"{figure:.3g}" for figure in figures)])
    print_table(["Simulated", "Mbit/s", "Frames a keyframe", "Own meshes mm", "Take mm", "Worst ratio"], rows)


def print_takes(bench: Bench) -> None:
    print_dance(bench)
    print_simulated_takes(bench)

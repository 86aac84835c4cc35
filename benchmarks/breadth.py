"""How long each feature takes, on small and large captures that are simulated for the purpose."""

import sys
from pathlib import Path

from bench import Bench, print_table, timed

type Command = list[Path | str]


def list_jobs(work: Path) -> dict[str, Command]:
    timed(sys.executable, "-B", Path(__file__).with_name("breadth_scenes.py"), work)
    one, three, eight, crowd, recordings, turn = (
        work / name / "capture" for name in ("one", "three", "eight", "crowd", "recordings", "turn")
    )

    def fuse(capture: Path, name: str, *options: str) -> Command:
        return ["vrecon-fuse", capture, "-o", work / name, *options]

    def python(statement: str) -> Command:
        return [sys.executable, "-c", f"import sys, vrecon; {statement}", three, work / "python"]

    def convert(name: str, kind: str) -> Command:
        return ["vrecon-convert", work / name, "-o", work / f"{name}-{kind}", "--format", kind]

    return {
        "One frame, with start-up": fuse(three, "first", "--frames", ":1"),
        "Three cameras": fuse(three, "ply"),
        "The same by Python's `fuse`": python("vrecon.fuse(sys.argv[1], sys.argv[2])"),
        "The same by Python's `reconstruct`": python("all(vrecon.reconstruct(sys.argv[1]))"),
        "The same by C++'s `MeshStream`": ["stream_benchmark", three],
        "Five people": fuse(crowd, "five"),
        "One camera": fuse(one, "single"),
        "Eight cameras": fuse(eight, "many"),
        "Eight cameras with 13-megapixel photos": fuse(work / "large", "sharp"),
        "Three `.mkv` files without masks": fuse(recordings, "mkv"),
        "The same with `--preset live`": fuse(recordings, "mkv-live", "--preset", "live"),
        "Three `.db3` files without masks": fuse(work / "db3", "realsense"),
        "A still scene": fuse(work / "still", "scene", "--surface", "tsdf"),
        "`--format obj`": fuse(three, "obj", "--format", "obj"),
        "`--format glb`": fuse(three, "glb", "--format", "glb"),
        "`--format usd`": fuse(three, "usd", "--format", "usd"),
        "`--faces 40000`": fuse(three, "faces", "--faces", "40000"),
        "and `--texture 2048`": fuse(three, "texture", "--faces", "40000", "--texture", "2048"),
        "`--format take`": fuse(three, "take", "--format", "take"),
        "Converting the take to GLB": convert("take", "glb"),
        "Converting PLY to GLB": convert("ply", "glb"),
        "Converting OBJ to PLY": convert("obj", "ply"),
        "`vrecon-eval`": ["vrecon-eval", work / "ply", three.parent / "truth"],
        "`vrecon-rig calibrate`": ["vrecon-rig", "calibrate", turn, "-o", work / "rig.json"],
    }


def print_breadth(bench: Bench) -> None:
    rows = []
    for name, command in list_jobs(bench.work / "breadth").items():
        cost = timed(*command)
        rows.append([name, f"{cost.seconds:.1f}", f"{cost.peak_mb:.0f}"])
    print_table(["12 frames", "Seconds", "Peak memory MB"], rows)

"""How long each feature takes, on small and large captures that are simulated for the purpose."""

import json
import shutil
import sys
from pathlib import Path

from bench import Bench, print_table, timed
from PIL import Image

FRAMES = 12
PHOTO_SCALE = 6  # This turns 640 x 576 into 3840 x 3456, which is more than 4K.

type Command = list[Path | str]


def simulate(folder: Path, *options: str) -> Path:
    timed("vrecon-simulate", "-o", folder, "--frames", str(FRAMES), "--seed", "841", *options)
    return folder / "capture"


def with_large_photos(capture: Path, target: Path) -> Path:
    """Returns a copy of a capture folder whose photos are enlarged."""
    shutil.copytree(capture, target)
    rig = json.loads((target / "rig.json").read_text())
    for camera in rig["cameras"]:
        lens = camera.get("color", camera["depth"])
        scaled = {key: PHOTO_SCALE * lens[key] for key in ("width", "height", "fx", "fy")}
        camera["color"] = lens | scaled | {key: PHOTO_SCALE * (lens[key] + 0.5) - 0.5 for key in ("cx", "cy")}
        camera.setdefault("color_from_depth", [[int(row == column) for column in range(4)] for row in range(4)])
        for file in list((target / camera["name"] / "color").iterdir()):
            photo = Image.open(file).resize((scaled["width"], scaled["height"]), Image.Resampling.BILINEAR)
            file.unlink()
            photo.save(file.with_suffix(".jpg"), quality=90)
    (target / "rig.json").write_text(json.dumps(rig))
    return target


def list_jobs(work: Path) -> dict[str, Command]:
    three = simulate(work / "three")
    eight = simulate(work / "eight", "--cameras", "8")
    recordings = simulate(work / "recordings", "--mkv")
    turn = simulate(work / "turn", "--mkv", "--act", "turn")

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
        "One camera": fuse(simulate(work / "one", "--cameras", "1"), "single"),
        "Eight cameras": fuse(eight, "many"),
        "Eight cameras with 13-megapixel photos": fuse(with_large_photos(eight, work / "large"), "sharp"),
        "Three `.mkv` files without masks": fuse(recordings, "mkv"),
        "The same with `--preset live`": fuse(recordings, "mkv-live", "--preset", "live"),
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
    print_table([f"{FRAMES} frames", "Seconds", "Peak memory MB"], rows)

"""Usage: breadth_scenes.py FOLDER

Makes the captures that breadth.py times. It is a process of its own, since a child's peak memory starts at that
of its parent.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from bench import timed
from db3_recorder import Device, Frame, Stream, write_db3
from PIL import Image

FRAMES = 12
PHOTO_SCALE = 6  # This turns 640 x 576 into 3840 x 3456, which is more than 4K.
CROWD = 5
CROWD_RADIUS_M = 0.9


def simulate(folder: Path, *options: str) -> Path:
    timed("vrecon-simulate", "-o", folder, "--frames", str(FRAMES), "--seed", "841", *options)
    return folder / "capture"


def enlarge_photos(capture: Path, target: Path) -> None:
    """Makes a copy of a capture folder whose photos are enlarged."""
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


def cameras_of(capture: Path) -> list[dict[str, Any]]:
    cameras: list[dict[str, Any]] = json.loads((capture / "rig.json").read_text())["cameras"]
    return cameras


def convert_to_db3(capture: Path, target: Path) -> None:
    """Writes a recording for each camera of a capture folder, and its rig beside them."""
    target.mkdir()
    shutil.copy(capture / "rig.json", target)
    for camera in cameras_of(capture):
        depth, color = Stream(camera["depth"], "z16", 2), Stream(camera["color"], "rgb8", 3)
        device = Device(camera["serial"], depth, color, camera["depth_unit_m"], camera["color_from_depth"])
        files = [sorted((capture / camera["name"] / kind).iterdir()) for kind in ("depth", "color")]
        frames = [
            Frame(n, 1.7e12 + n * 1000 / 30, np.array(Image.open(depth_file), "u2"), np.array(Image.open(color_file)))
            for n, (depth_file, color_file) in enumerate(zip(*files, strict=True))
        ]
        write_db3(target / f"{camera['name']}.db3", device, frames)


def form_crowd(meshes: Path, target: Path) -> None:
    """Writes, for each mesh, copies of it that stand in a circle."""
    target.mkdir()
    angles = np.linspace(0, 2 * np.pi, CROWD, endpoint=False)
    for file in meshes.glob("*.ply"):
        mesh = trimesh.load_mesh(file, process=False)
        copies = [mesh.copy().apply_translation(CROWD_RADIUS_M * np.array([np.cos(a), 0, np.sin(a)])) for a in angles]
        trimesh.util.concatenate(copies).export(target / file.name)


def walk_around(capture: Path, target: Path) -> None:
    """Writes a still scene in the layout of 7-Scenes, whose shots are the cameras' first images in turn."""
    target.mkdir()
    cameras = cameras_of(capture)
    lens = cameras[0]["depth"]
    np.savetxt(target / "camera-intrinsics.txt", [[lens["fx"], 0, lens["cx"]], [0, lens["fy"], lens["cy"]], [0, 0, 1]])
    for shot in range(FRAMES):
        camera, stem = cameras[shot % len(cameras)], f"{target}/frame-{shot:06}"
        np.savetxt(f"{stem}.pose.txt", camera["world_from_depth"])
        shutil.copy(capture / camera["name"] / "depth/000000.png", f"{stem}.depth.png")
        shutil.copy(capture / camera["name"] / "color/000000.jpg", f"{stem}.color.jpg")


def make_scenes(work: Path) -> None:
    simulate(work / "one", "--cameras", "1")
    simulate(work / "three")
    eight = simulate(work / "eight", "--cameras", "8")
    enlarge_photos(eight, work / "large")
    walk_around(eight, work / "still")
    simulate(work / "recordings", "--mkv")
    simulate(work / "turn", "--mkv", "--act", "turn")
    convert_to_db3(simulate(work / "room", "--room"), work / "db3")
    form_crowd(work / "three/truth", work / "crowd-meshes")
    simulate(work / "crowd", "--meshes", str(work / "crowd-meshes"))


if __name__ == "__main__":
    make_scenes(Path(sys.argv[1]))

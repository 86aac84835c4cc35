"""live.py CAPTURE OUT: makes meshes from arrays, pushed as a camera's SDK would deliver them."""

import sys
from pathlib import Path

import vrecon


def main(capture: Path, out: Path) -> None:
    cameras = vrecon.Capture(capture)  # Stands in for the SDK.
    live = vrecon.Reconstructor(cameras.rig, voxel_mm=10)

    def save(meshes: list[vrecon.Mesh]) -> None:
        for mesh in meshes:
            vrecon.write_mesh(out / f"{mesh.frame:06}.ply", mesh)
            print(f"frame {mesh.frame}: {len(mesh.faces)} faces")

    for frame in cameras:
        save(live.push(frame.depths, frame.colors, frame.masks, time_us=1e6 * frame.number / cameras.rig.fps))
    save(live.flush())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

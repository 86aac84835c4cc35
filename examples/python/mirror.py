"""mirror.py CAPTURE OUT.ply: reconstructs a mirror-like object, and shows the progress."""

import sys
from pathlib import Path

import vrecon
from vrecon import specular


def main(capture: Path, out: Path) -> None:
    photos = specular.read_photos(capture)  # Or a specular.Photo for each of your own arrays.
    panorama = specular.read_panorama(capture / "panorama.hdr")
    result = specular.reconstruct(photos, panorama, progress=lambda done, total: print(f"{done}/{total}", end="\r"))
    vrecon.write_mesh(out, result.mesh)
    if result.lighting:
        print(f"agreement with the photos: {result.lighting.agreement:.2f}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

"""stages.py CAPTURE OUT: writes the same meshes as vrecon-fuse, by calling each stage in turn."""

import sys
from pathlib import Path

import vrecon

VOXEL_MM = 6
geonet, colornet = vrecon.GeoNet(), vrecon.ColorNet()


def make_mesh(views: vrecon.Views) -> vrecon.Mesh:
    """Turns one frame's depth into a coloured mesh in the rig's world. Each stage takes its settings as keywords."""
    views = vrecon.align_views(views)
    field = geonet.infer(vrecon.Observation(views))
    mesh = field.mesh(VOXEL_MM, exact=False, balls=vrecon.find_lost_thin_parts(views, field))
    mesh = mesh.replace(confidence=vrecon.compute_confidence(mesh, views))
    mesh = vrecon.smooth(vrecon.remove_specks(mesh))
    mesh = mesh.replace(colors=colornet.infer(vrecon.gather_colors(mesh, views, VOXEL_MM)))
    return vrecon.transform(mesh, views.world_from_upright)


def write_frame(window: dict[int, vrecon.Views], number: int, out: Path) -> None:
    """Fuses a frame with the ones before and after it, and writes its mesh."""
    before, after = ([window[other]] if other in window else [] for other in (number - 1, number + 1))
    try:
        views = vrecon.fuse_window(window[number], before, after) if before or after else window[number]
        vrecon.write_mesh(out / f"{number:06}.ply", make_mesh(views))
    except vrecon.FrameError as error:  # As when nobody is in the frame.
        print(f"frame {number}: {error}", file=sys.stderr)


def main(capture_path: Path, out: Path) -> None:
    capture = vrecon.Capture(capture_path, color_spacing_mm=VOXEL_MM)

    # The survey learns the room, corrects the poses, and finds cameras that are whole frames out of step.
    intake = vrecon.Intake(capture.rig, refine_poses=True)
    capture.shift_views(intake.survey(capture).view_shifts)

    window: dict[int, vrecon.Views] = {}
    for frame in capture:
        window = dict(list(window.items())[-2:]) | {frame.number: intake.prepare(frame)}
        if len(window) > 1:
            write_frame(window, list(window)[-2], out)
    if window:
        write_frame(window, max(window), out)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))

"""Reconstructs a simulated capture with Open3D, by TSDF fusion or by Screened Poisson reconstruction.

It runs in the environment of benchmarks/environment.yml, and uses none of vrecon's code. It reads only what
vrecon-simulate writes by default: pinhole cameras with masks. Each frame is made alone and left uncoloured. It prints
the median seconds from a frame's decoded images to its mesh in memory.
"""

import argparse
import json
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np
import open3d as o3d
from numpy.typing import NDArray

VOXEL_M = 0.005
"""The same as vrecon-fuse's default."""
TRUNCATION_M = 4 * VOXEL_M
POISSON_OCTREE_DEPTH = 8
NORMAL_NEIGHBOURS = 20
LEAST_PART_SHARE = 0.02
"""Poisson makes blobs around stray points. Parts with fewer faces than this share of the largest one's are dropped."""


@dataclass
class View:
    """One camera's image of one frame. The depth is 0 outside the mask."""

    depth_m: NDArray[np.float32]
    lens: o3d.camera.PinholeCameraIntrinsic
    world_from_camera: NDArray[np.float64]


def read_views(capture: Path, frame_name: str) -> list[View]:
    views = []
    for camera in json.loads((capture / "rig.json").read_text())["cameras"]:
        folder = capture / camera["name"]
        depth = np.asarray(o3d.io.read_image(str(folder / "depth" / f"{frame_name}.png")))
        mask = np.asarray(o3d.io.read_image(str(folder / "mask" / f"{frame_name}.png")))
        depth_m = np.where(mask > 0, depth * camera["depth_unit_m"], 0).astype(np.float32)
        lens = o3d.camera.PinholeCameraIntrinsic(**camera["depth"])
        views.append(View(depth_m, lens, np.array(camera["world_from_depth"])))
    return views


def fuse_tsdf(views: list[View]) -> o3d.geometry.TriangleMesh:
    integration = o3d.pipelines.integration
    volume = integration.ScalableTSDFVolume(VOXEL_M, TRUNCATION_M, integration.TSDFVolumeColorType.NoColor)
    for view in views:
        image = o3d.geometry.RGBDImage()
        image.depth = o3d.geometry.Image(view.depth_m)
        volume.integrate(image, view.lens, np.linalg.inv(view.world_from_camera))
    return volume.extract_triangle_mesh()


def poisson_surface(points: o3d.geometry.PointCloud) -> o3d.geometry.TriangleMesh:
    """Returns the Screened Poisson surface through points that have normals, without its small parts."""
    mesh, _ = o3d.geometry.TriangleMesh.create_from_point_cloud_poisson(points, depth=POISSON_OCTREE_DEPTH)
    part_of_face, part_sizes, _ = mesh.cluster_connected_triangles()
    least_size = LEAST_PART_SHARE * max(part_sizes)
    mesh.remove_triangles_by_mask(np.asarray(part_sizes)[np.asarray(part_of_face)] < least_size)
    return mesh.remove_unreferenced_vertices()


def fuse_poisson(views: list[View]) -> o3d.geometry.TriangleMesh:
    merged = o3d.geometry.PointCloud()
    for view in views:
        points = o3d.geometry.PointCloud.create_from_depth_image(o3d.geometry.Image(view.depth_m), view.lens)
        points, _ = points.remove_statistical_outlier(NORMAL_NEIGHBOURS, std_ratio=2.0)  # These are flying pixels.
        points.estimate_normals(o3d.geometry.KDTreeSearchParamKNN(NORMAL_NEIGHBOURS))
        points.orient_normals_towards_camera_location()
        merged += points.transform(view.world_from_camera)
    return poisson_surface(merged)


METHODS = {"tsdf": fuse_tsdf, "poisson": fuse_poisson}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", choices=METHODS)
    parser.add_argument("capture", type=Path)
    parser.add_argument("out", type=Path, help="the folder for the meshes")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    seconds = []
    for frame_name in sorted({file.stem for file in arguments.capture.glob("*/depth/*.png")}):
        views = read_views(arguments.capture, frame_name)
        start = time.perf_counter()
        mesh = METHODS[arguments.method](views)
        seconds.append(time.perf_counter() - start)
        o3d.io.write_triangle_mesh(str(arguments.out / f"{frame_name}.ply"), mesh)
    print(median(seconds))


if __name__ == "__main__":
    main()

"""Each format is read back by another program: trimesh or OpenUSD."""

import json
import struct

import numpy as np
import pytest
import trimesh
from helpers import Z_UP_FROM_Y_UP, assert_closed_and_outward, fuse, points_of, read_ply, run, write_png
from PIL import Image
from pxr import Sdf, Usd, UsdGeom, UsdShade

LIGHT = ("--voxel-mm", 10, "--faces", 6000)
TEXTURE = ("--texture", 512)


@pytest.fixture(scope="module")
def expected(z_up):
    """The triangles of frame 0, in the world and upright, and their corners' colours."""
    assert fuse(z_up, z_up.parent / "ply", *LIGHT, "--frames", ":1").returncode == 0
    vertices, faces = read_ply(z_up.parent / "ply/000000.ply")
    world = points_of(vertices)[faces]
    upright = world @ Z_UP_FROM_Y_UP[:3, :3]
    assert upright[..., 1].min() == pytest.approx(0, abs=0.05)
    assert upright[..., 1].max() > 1.4
    return world, upright, np.column_stack([vertices[name] for name in ("red", "green", "blue")])[faces].astype(float)


def srgb(linear):
    return 255 * np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def assert_texture_shows(image, corner_uvs, colors):
    pixels = np.asarray(image.convert("RGB"))
    u, v = corner_uvs.mean(axis=1).T
    assert pixels.shape == (512, 512, 3)
    assert np.median(np.abs(pixels[(512 * (1 - v)).astype(int), (512 * u).astype(int)] - colors.mean(axis=1))) < 5
    assert colors.std(axis=(0, 1)).min() > 15


def test_fewer_faces_stay_closed_and_accurate(puppet, out, tmp_path):
    def chamfer_mm(folder, *options):
        assert fuse(puppet / "capture", folder, "--frames", "1:2", *options).returncode == 0
        return json.loads(run("vrecon-eval", folder, puppet / "truth", "--json").stdout)["chamfer_mm"]

    assert chamfer_mm(out, "--faces", 40000) < 1.1 * chamfer_mm(tmp_path / "full")
    assert_closed_and_outward(out / "000001.ply")
    assert 39000 < len(read_ply(out / "000001.ply")[1]) <= 40000


def test_obj_has_the_worlds_frame_and_vertex_colours(z_up, out, expected):
    assert fuse(z_up, out, *LIGHT, "--frames", ":1", "--format", "obj").returncode == 0
    mesh = trimesh.load_mesh(out / "000000.obj", process=False)
    assert np.allclose(mesh.triangles, expected[0], atol=1e-6)
    assert np.array_equal(mesh.visual.vertex_colors[mesh.faces, :3], expected[2])
    assert mesh.is_volume


def test_glb_is_upright_with_linear_colours(z_up, out, expected):
    assert fuse(z_up, out, *LIGHT, "--frames", ":1", "--format", "glb").returncode == 0
    scene = trimesh.load_scene(out / "000000.glb", process=False)
    assert np.allclose(scene.triangles, expected[1], atol=1e-5)
    (mesh,) = scene.geometry.values()
    assert mesh.is_volume
    assert np.allclose(srgb(mesh.visual.vertex_attributes["color"][mesh.faces, :3] / 65535), expected[2], atol=0.5)
    data = (out / "000000.glb").read_bytes()
    length, json_length = struct.unpack_from("<II", data, 8)
    document = json.loads(data[20 : 20 + json_length])
    assert (length, json_length % 4) == (len(data), 0)
    assert np.allclose([document["accessors"][0][end] for end in ("min", "max")], scene.bounds)


def test_eval_turns_a_glb_back_into_its_captures_world(z_up, tmp_path):
    for kind in ("ply", "glb"):
        assert fuse(z_up, tmp_path / kind, *LIGHT, "--frames", ":1", "--format", kind).returncode == 0
    for pair in (("glb", "ply"), ("ply/000000.ply", "glb/000000.glb")):
        result = run("vrecon-eval", *(tmp_path / name for name in pair), "--json", "--samples", 2000)
        assert json.loads(result.stdout)["chamfer_mm"] < 0.001


@pytest.mark.parametrize("kind", ["ply", "obj", "glb"])
def test_a_texture_is_found_and_shows_the_vertices_colours(z_up, out, expected, kind):
    assert fuse(z_up, out, *LIGHT, *TEXTURE, "--frames", ":1", "--format", kind).returncode == 0
    (mesh,) = trimesh.load_scene(out / f"000000.{kind}", process=False).geometry.values()
    assert np.allclose(mesh.triangles, expected[kind == "glb"], atol=1e-5)
    image = mesh.visual.material.baseColorTexture if kind == "glb" else mesh.visual.material.image
    assert_texture_shows(image, mesh.visual.uv[mesh.faces], expected[2])


def test_usd_is_one_upright_stage_with_a_sample_for_each_frame(z_up, out, expected):
    assert fuse(z_up, out, *LIGHT, *TEXTURE, "--format", "usd").returncode == 0
    (file,) = out.rename(out.with_name("moved")).glob("*.usd*")
    stage = Usd.Stage.Open(str(file))
    assert (UsdGeom.GetStageUpAxis(stage), UsdGeom.GetStageMetersPerUnit(stage)) == ("Y", 1)
    assert (stage.GetStartTimeCode(), stage.GetEndTimeCode(), stage.GetTimeCodesPerSecond()) == (0, 2, 30)
    mesh = UsdGeom.Mesh(stage.GetPrimAtPath("/Take/Subject"))
    assert mesh.GetSubdivisionSchemeAttr().Get() == "none"
    points = [np.array(mesh.GetPointsAttr().Get(time)) for time in (0, 0.5, 1, 2)]
    faces = np.reshape(mesh.GetFaceVertexIndicesAttr().Get(0), (-1, 3))
    assert list(mesh.GetFaceVertexCountsAttr().Get(0)) == [3] * len(faces)
    assert np.allclose(points[0][faces], expected[1], atol=1e-5)
    assert [np.array_equal(points[0], other) for other in points] == [True, True, False, False]
    assert np.allclose(srgb(np.array(mesh.GetDisplayColorAttr().Get(0)))[faces], expected[2], atol=0.5)

    material = UsdShade.MaterialBindingAPI(mesh).ComputeBoundMaterial()[0]
    (source,) = material.ComputeSurfaceSource()[0].GetInput("diffuseColor").GetConnectedSources()[0]
    images = [source.source.GetInput("file").Get(time).resolvedPath for time in range(3)]
    assert len(set(images)) == 3
    uvs = np.reshape(UsdGeom.PrimvarsAPI(mesh).GetPrimvar("st").ComputeFlattened(0), (-1, 3, 2))
    assert_texture_shows(Image.open(images[0]), uvs, expected[2])
    assert Sdf.Layer.FindOrOpen(str(file.parent / "take/000002.usda")).ListAllTimeSamples() == [2]


def test_usd_hides_the_subject_in_a_frame_without_a_mesh(capture, out):
    for camera in capture.glob("cam*"):
        write_png(camera / "mask/000001.png", np.zeros((576, 640), "u1"))
    assert fuse(capture, out, "--voxel-mm", 15, "--format", "usd").returncode == 0
    stage = Usd.Stage.Open(str(out / "take.usda"))
    mesh = UsdGeom.Mesh(stage.GetPrimAtPath("/Take/Subject"))
    assert [mesh.ComputeVisibility(time) for time in range(3)] == ["inherited", "invisible", "inherited"]
    assert mesh.GetPointsAttr().GetTimeSamples() == [0, 2]


@pytest.mark.parametrize(
    ("options", "words"), [(("--faces", 3), "at least 100"), (("--texture", 100000), "expected 256 to 8192")]
)
def test_sizes_out_of_range_are_refused(capture, out, options, words):
    assert words in fuse(capture, out, *options).stderr
    assert not out.exists()


def test_a_users_picture_is_not_replaced_by_a_texture(capture, out):
    out.mkdir()
    (out / "000001.jpg").write_text("mine")
    assert "000001.jpg was not written by vrecon" in fuse(capture, out, *TEXTURE).stderr
    assert [file.name for file in out.iterdir()] == ["000001.jpg"]

"""vrecon-fuse --format take, and vrecon-convert. FFmpeg, trimesh and OpenUSD read the results back."""

import json
import shutil
import struct
import subprocess
import wave

import numpy as np
import pytest
import trimesh
from helpers import SMALL_TAKE, assert_closed_and_outward, fuse, read_report, run, write_clicks, write_png
from pxr import Usd, UsdGeom, UsdMedia, UsdShade

import vrecon


def convert(source, out, kind, *options):
    return run("vrecon-convert", source, "-o", out, "--format", kind, *options)


def renumbered(capture, folder, numbers):
    """Returns a copy of the capture's first frames under other numbers."""
    folder.mkdir()
    shutil.copy(capture / "rig.json", folder)
    for index, number in enumerate(numbers):
        for file in capture.rglob(f"{index:06}.*"):
            copy = (folder / file.relative_to(capture)).with_stem(f"{number:06}")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)
    return folder


def click_times(file):
    command = ["ffmpeg", "-v", "error", "-i", file, "-ac", "1", "-ar", "8000", "-f", "f32le", "-"]
    samples = np.frombuffer(subprocess.run(command, capture_output=True, check=True).stdout, "f4")
    loud = np.flatnonzero(np.abs(samples) > 0.3)
    return loud[np.diff(loud, prepend=-1000) > 400] / 8000


@pytest.fixture(scope="module")
def across(long_capture, tmp_path_factory):
    """The frames 21 to 28, across the end of a group. 26 has nobody in it, and 27 is missing."""
    folder = renumbered(long_capture, tmp_path_factory.mktemp("across") / "capture", [21, 22, 23, 24, 25, 26, 28])
    for camera in folder.glob("cam*"):
        write_png(camera / "mask/000026.png", np.zeros((576, 640), "u1"))
    return folder


@pytest.fixture(scope="module")
def result(across):
    out = across.parent / "-ma prise: 100%"
    sound = write_clicks(across.parent / "pipe:1 %d.wav", [0.3, 0.45])
    assert fuse(across, out, *SMALL_TAKE, "--audio", sound, "--audio-offset-ms", 450).returncode == 0
    return out


def test_a_take_is_as_accurate_as_its_frames_and_keeps_one_topology(puppet, out, tmp_path):
    assert fuse(puppet / "capture", out, "--format", "take").returncode == 0
    assert convert(out, tmp_path / "ply", "ply").returncode == 0
    assert json.loads(run("vrecon-eval", tmp_path / "ply", puppet / "truth", "--json").stdout)["chamfer_mm"] < 0.85
    meshes = list(vrecon.Take(out / "take.mp4"))
    assert [np.array_equal(mesh.faces, meshes[0].faces) for mesh in meshes] == [True] * 3
    own = next(vrecon.reconstruct(puppet / "capture", frames=(2, 3)))
    nearest = [np.linalg.norm(own.vertices - point, axis=1).argmin() for point in meshes[2].vertices[::50]]
    assert np.abs(own.colors[nearest] - meshes[2].colors[::50].astype(int)).mean() < 5
    assert np.abs(own.confidence[nearest] - meshes[2].confidence[::50]).mean() < 0.05
    vrecon.write_mesh(tmp_path / "plain.ply", vrecon.Mesh(meshes[2].vertices, meshes[2].faces))
    assert_closed_and_outward(tmp_path / "plain.ply")
    assert [frame["mesh"] for frame in read_report(out)["frames"]] == ["take.mp4"] * 3


def test_a_video_player_finds_every_frame_and_the_sound_in_step(result):
    probe = run("ffprobe", "-v", "error", "-count_frames", "-show_streams", "-of", "json", result / "take.mp4")
    video, sound = json.loads(probe.stdout)["streams"]
    assert probe.stderr == ""
    assert (video["codec_name"], video["nb_read_frames"], video["r_frame_rate"]) == ("h264", "8", "30/1")
    assert sound["codec_name"] == "aac"
    assert click_times(result / "take.mp4") == pytest.approx(np.array([0.75, 0.9]) - 21 / 30, abs=0.003)


def test_empty_and_missing_frames_keep_their_time(result):
    take = vrecon.Take(result / "take.mp4")
    assert (take.numbers, take.keyframes, take.fps, take.has_sound) == (range(21, 29), [21, 25, 26, 28], 30, True)
    assert [mesh.frame for mesh in take] == [21, 22, 23, 24, 25, 28]
    assert take.read(27) is None


def test_parts_that_end_with_a_group_give_the_same_bytes_in_any_order(across, result, out):
    sound = ("--audio", across.parent / "pipe:1 %d.wav", "--audio-offset-ms", 450)
    assert fuse(across, out, *SMALL_TAKE, "--frames", "25:", "--threads", 1).returncode == 0
    assert vrecon.Take(out / "take.mp4").numbers == range(25, 29)
    assert "where 3 were done already" in fuse(across, out, *SMALL_TAKE, *sound, "--resume").stdout
    assert (out / "take.mp4").read_bytes() == (result / "take.mp4").read_bytes()


def test_parts_may_overlap(across, out):
    for frames in ("23:25", "21:24"):
        assert fuse(across, out, *SMALL_TAKE, "--frames", frames).returncode == 0
    take = vrecon.Take(out / "take.mp4")
    assert (take.keyframes, [mesh.frame for mesh in take]) == ([21, 24], [21, 22, 23, 24])


def test_resuming_remakes_a_damaged_group_and_one_whose_images_changed(across, result, out, tmp_path):
    capture = shutil.copytree(across, tmp_path / "capture")
    shutil.copytree(result, out)
    (out / ".vrecon/groups/25-25").write_bytes(b"")
    (photo,) = capture.glob("cam0/color/000022.*")
    photo.write_bytes(photo.read_bytes() + b"saved again")
    assert "where 2 were done already" in fuse(capture, out, *SMALL_TAKE, "--resume").stdout
    assert [mesh.frame for mesh in vrecon.Take(out / "take.mp4")] == [21, 22, 23, 24, 25, 28]


def test_another_run_moves_the_take_aside_and_a_users_video_stops_it(across, result, out, tmp_path):
    shutil.copytree(result, out)
    assert fuse(across, out, "--voxel-mm", 15, "--frames", "21:22").returncode == 0
    assert (out / "earlier-1/take.mp4").read_bytes() == (result / "take.mp4").read_bytes()
    assert run("ffmpeg", "-i", result / "take.mp4", "-c", "copy", tmp_path / "take.mp4").returncode == 0
    assert "take.mp4 was not written by vrecon" in fuse(across, tmp_path, *SMALL_TAKE).stderr
    assert "not a copy that a video tool made" in convert(tmp_path / "take.mp4", out, "obj").stderr


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--format", "take", "--audio", "absent.wav"), "absent.wav"),
        (("--format", "take", "--audio", __file__), "could not find sound in"),
        (("--format", "take", "--audio-offset-ms", 5), "there is no sound"),
        (("--format", "take", "--texture", 1000), "a multiple of 16"),
        (("--audio", __file__), "only a take has sound"),
    ],
)
def test_wrong_options_are_refused_before_any_work(puppet, out, options, words):
    assert words in fuse(puppet / "capture", out, *options).stderr
    assert not out.exists()


def test_a_recordings_own_sound_is_kept_or_named(tmp_path, out):
    assert run("vrecon-simulate", "-o", tmp_path, "--mkv", "--frames", 3, "--cameras", 2).returncode == 0
    silent = sorted(tmp_path.rglob("*.mkv"))[-1]
    capture, loud = silent.parent, tmp_path / "loud.mkv"
    inputs = ("-i", silent, "-i", write_clicks(tmp_path / "clicks.wav", [0.04]))
    copying = ("-map", 0, "-map", 1, "-c", "copy", "-allow_raw_vfw", 1)
    assert run("ffmpeg", *inputs, *copying, loud).returncode == 0
    loud.replace(silent)
    assert "has sound, which only the format take keeps" in fuse(capture, out, "--voxel-mm", 20).stderr
    assert fuse(capture, out, *SMALL_TAKE).returncode == 0
    assert click_times(out / "take.mp4") == pytest.approx([0.04], abs=0.003)


def test_obj_frames_share_their_faces_up_to_the_next_keyframe(result, out):
    assert convert(result / "take.mp4", out, "obj", "--frames", "23:").returncode == 0
    faces = [file.read_text().split("usemtl")[1] for file in sorted(out.glob("*.obj"))]
    assert len(faces) == 4
    assert faces[0] == faces[1] != faces[3]
    assert trimesh.load_mesh(out / "000024.obj").visual.material.image.size == (256, 256)
    assert click_times(out / "take.wav") == pytest.approx([0.9 - 23 / 30], abs=0.003)
    with wave.open(str(out / "take.wav")) as sound:
        assert sound.getnframes() / sound.getframerate() == pytest.approx(6 / 30, abs=0.001)


def test_the_glb_shows_exactly_its_frames_node_at_each_time(result, out):
    assert convert(result, out, "glb").returncode == 0
    data = (out / "take.glb").read_bytes()
    (json_length,) = struct.unpack_from("<I", data, 12)
    document, buffer = json.loads(data[20 : 20 + json_length]), data[28 + json_length :]

    def floats(accessor):
        view = document["bufferViews"][document["accessors"][accessor]["bufferView"]]
        return np.frombuffer(buffer, "<f4", view["byteLength"] // 4, view["byteOffset"])

    (animation,) = document["animations"]
    shown = {number: [] for number in range(21, 29)}
    for channel in animation["channels"]:
        sampler = animation["samplers"][channel["sampler"]]
        times, scales = floats(sampler["input"]), floats(sampler["output"])[::3]
        assert np.all(np.diff(times) > 0)
        for number, names in shown.items():
            if scales[np.searchsorted(times, (number - 21) / 30, "right") - 1] == 1:
                names.append(int(document["nodes"][channel["target"]["node"]]["name"]))
    assert shown == {number: [] if number in (26, 27) else [number] for number in shown}
    assert "extensionsUsed" not in document
    assert len(trimesh.load_scene(out / "take.glb").geometry) == 6


def test_the_usd_has_a_clip_for_each_keyframe_with_a_material_and_sound(result, out):
    assert convert(result, out, "usd").returncode == 0
    assert sorted(file.stem for file in out.glob("take/0*.usda")) == ["000021", "000025", "000028"]
    stage = Usd.Stage.Open(str(out / "take.usda"))
    mesh, take = UsdGeom.Mesh(stage.GetPrimAtPath("/Take/Subject")), vrecon.Take(result / "take.mp4")
    for frame in take:
        assert np.allclose(mesh.GetPointsAttr().Get(frame.frame), frame.vertices, atol=0.02)
        assert np.array_equal(mesh.GetFaceVertexIndicesAttr().Get(frame.frame), frame.faces.ravel())
    assert mesh.GetPointsAttr().Get(24.5) == mesh.GetPointsAttr().Get(24)
    assert mesh.ComputeVisibility(27) == "invisible"
    assert UsdShade.MaterialBindingAPI(mesh).ComputeBoundMaterial()[0]
    assert UsdMedia.SpatialAudio(stage.GetPrimAtPath("/Take/Sound")).GetFilePathAttr().Get().resolvedPath
    script = (out / "open_in_blender.py").read_text()
    assert '"first":21,"fps":30.0,"gaps":[[26,28]],"last":28,"sound":"take.wav"' in script


@pytest.mark.parametrize("texture", [(), ("--texture", 256)])
@pytest.mark.parametrize("kind", ["ply", "obj", "glb", "usd"])
def test_a_folder_of_any_format_converts_to_what_fuse_would_have_written(z_up, tmp_path, kind, texture):
    options = ("--voxel-mm", 15, "--faces", 1000, "--window", 1, "--frames", "1:2", *texture)
    for folder, form in (("given", kind), ("expected", "obj")):
        assert fuse(z_up, tmp_path / folder, *options, "--format", form).returncode == 0
    assert convert(tmp_path / "given", tmp_path / "converted", "obj").returncode == 0
    expected, converted = (trimesh.load_mesh(tmp_path / name / "000001.obj") for name in ("expected", "converted"))
    assert np.allclose(converted.triangles, expected.triangles, atol=1e-5)
    if texture:
        assert np.allclose(converted.visual.uv[converted.faces], expected.visual.uv[expected.faces], atol=1e-5)
        assert np.abs(np.asarray(converted.visual.material.image, int) - expected.visual.material.image).mean() < 2
    else:
        assert np.array_equal(*(mesh.visual.vertex_colors[mesh.faces] for mesh in (converted, expected)))


def test_a_folder_from_version_0_4_has_its_rate_only_in_its_page(puppet, out, tmp_path):
    assert fuse(puppet / "capture", out, "--voxel-mm", 20, "--frames", ":1").returncode == 0
    (out / "report.json").write_text((out / "report.json").read_text().replace(' "fps": 30.0,\n', ""))
    (out / "index.html").write_text('<!DOCTYPE html><!-- made by vrecon --><script>{"fps":12.5,"frames":[]}</script>')
    assert vrecon.convert(out, tmp_path / "usd", format="usd") == 1
    assert Usd.Stage.Open(str(tmp_path / "usd/take.usda")).GetTimeCodesPerSecond() == 12.5


def test_converting_replaces_no_file(result, out):
    assert [convert(result, out, "obj", "--frames", ":22").returncode for _ in range(2)] == [0, 0]
    (out / "000021.jpg").write_text("retouched")
    assert "000021.jpg is there already" in convert(result, out, "obj").stderr
    assert (out / "000021.jpg").read_text() == "retouched"

"""The outputs of vrecon-fuse in combination, and its settings and warnings in the report."""

import itertools
import shutil

import pytest
from ball_takes import film_ball, shown_frames
from helpers import ROOT, fuse, mesh_bytes, mesh_names, read_report

import vrecon

BALL = ("--voxel-mm", 12, "--faces", 400, "--texture", 256, "--window", 1)
FILES = {"ply": "000002.ply", "obj": "000002.obj", "glb": "000002.glb", "usd": "take.usda", "take": "take.mp4"}


@pytest.fixture(scope="module")
def ball(tmp_path_factory):
    return film_ball(tmp_path_factory.mktemp("ball") / "capture", range(4))


@pytest.fixture(scope="module")
def alone(ball, tmp_path_factory):
    """The bytes of each format's file, from a run of its own."""
    folder = tmp_path_factory.mktemp("alone")
    for name in FILES:
        assert fuse(ball, folder / name, *BALL, "--format", name).returncode == 0
    return {name: (folder / name / file).read_bytes() for name, file in FILES.items()}


@pytest.mark.parametrize("names", [*itertools.permutations(("ply", "usd", "take"), 2), tuple(FILES)], ids="+".join)
def test_formats_combine_and_each_is_as_it_would_be_alone(ball, alone, out, names):
    options = (*BALL, "--format", names[0], *(word for name in names[1:] for word in ("--also", name)))
    assert fuse(ball, out, *options).returncode == 0
    assert {name: (out / FILES[name]).read_bytes() for name in names} == {name: alone[name] for name in names}
    assert "4 were done already" in fuse(ball, out, *options, "--resume").stdout
    assert not list(out.glob("earlier-*"))


def test_resuming_mends_whichever_format_lost_a_file(ball, alone, out):
    options = (*BALL, "--format", "take", "--also", "ply", "--also", "glb")
    assert fuse(ball, out, *options).returncode == 0
    (out / FILES["glb"]).unlink()
    assert fuse(ball, out, *options, "--resume").returncode == 0
    assert all((out / FILES[name]).read_bytes() == alone[name] for name in ("take", "ply", "glb"))


def test_the_page_and_the_report_may_be_left_out(ball, out):
    assert fuse(ball, out, "--voxel-mm", 12, "--no-page", "--no-report").returncode == 0
    assert sorted(file.name for file in out.glob("[!.]*")) == mesh_names(out)
    assert len(mesh_names(out)) == 4


def test_a_take_that_is_served_has_every_frame(ball, alone, out):
    assert fuse(ball, out, *BALL, "--format", "take", "--serve", 0).returncode == 0
    assert shown_frames(out) == [0, 1, 2, 3]
    assert (out / "take.mp4").read_bytes() == alone["take"]


def test_a_setting_reaches_the_meshes_the_report_and_the_runs_identity(ball, out, tmp_path):
    assert fuse(ball, tmp_path / "plain").returncode == 0
    assert fuse(ball, out, "--set", "cleanup.smoothing_passes=0").returncode == 0
    assert mesh_bytes(out) != mesh_bytes(tmp_path / "plain")
    assert read_report(out)["options"]["settings"] == {"cleanup.smoothing_passes": 0}
    assert "settings" in fuse(ball, out, "--resume").stderr

    vrecon.fuse(ball, tmp_path / "python", settings={"cleanup.smoothing_passes": 0})
    assert mesh_bytes(out) == mesh_bytes(tmp_path / "python")
    assert fuse(ball, tmp_path / "plain", "--set", "cleanup.smoothing_passes=2", "--resume").returncode == 0


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("cleanup.passes=1", "cleanup.smoothing_passes"),
        ("cleanup.smoothing_passes=1.5", "whole number"),
        ("fusion.tear_m=nan", "tear_m"),
        ("fusion.tear_m", "NAME=X"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_work(ball, out, setting, words):
    assert words in fuse(ball, out, "--set", setting).stderr
    assert not out.exists()


def test_the_report_gives_each_warning_a_code_and_a_camera(capture, out, tmp_path):
    camera = vrecon.read_rig(capture / "rig.json").cameras[1].name
    next((capture / camera / "color").glob("000001.*")).unlink()
    (tmp_path / "weights").mkdir()
    shutil.copy(ROOT / "data/geonet.safetensors", tmp_path / "weights")
    assert fuse(capture, out, "--voxel-mm", 15, "--weights", tmp_path / "weights").returncode == 0
    report = read_report(out)
    assert [detail["text"] for detail in report["warning_details"]] == report["warnings"]
    found = {(detail["code"], detail["camera"]) for detail in report["warning_details"]}
    assert found == {("built_in_weights", None), ("missing_photo", camera)}

"""Nothing that was made is lost: by making a take again, by a signal, by converting, or by a newer version."""

import json
import multiprocessing
import os
import pickle
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
from ball_takes import BALL_TAKE, film_ball, hear_beep, make_take, red_of, shown_frames, write_beep
from helpers import ROOT, fuse, mesh_bytes, read_report, run

import vrecon

STORED = ROOT / "tests/data/0.5.0"
FRAMES = 28


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A capture of two groups and its take, whose sound has since been deleted."""
    folder = tmp_path_factory.mktemp("made")
    sound = write_beep(folder / "beep.wav", 2, 0.5)
    assert make_take(film_ball(folder / "capture", range(FRAMES)), folder / "out", "--audio", sound).returncode == 0
    sound.unlink()
    return folder


@pytest.fixture
def capture(made, tmp_path):
    return shutil.copytree(made / "capture", tmp_path / "capture")


@pytest.fixture
def show(made, tmp_path):
    return shutil.copytree(made / "out", tmp_path / "show")


def take_bytes(folder):
    return (folder / "take.mp4").read_bytes()


def all_files(folder):
    return {file: file.read_bytes() if file.is_file() else None for file in folder.rglob("*")}


def convert(source, out, *options):
    return run("vrecon-convert", source, "-o", out, *options)


@pytest.mark.parametrize("options", [(), ("--resume",), ("--frames", "25:")])
def test_a_run_remembers_its_sound(made, capture, show, options):
    assert make_take(capture, show, *options).returncode == 0
    assert take_bytes(show) == take_bytes(made / "out")
    assert not (show / "earlier-1").exists()


def test_the_offset_alone_can_be_changed_and_the_earlier_take_is_kept(made, capture, show):
    assert f"where {FRAMES} were done" in make_take(capture, show, "--resume", "--audio-offset-ms", -200).stdout
    assert hear_beep(show / "take.mp4")[0] == pytest.approx(0.3, abs=0.002)
    assert take_bytes(show / "earlier-1") == take_bytes(made / "out")


def test_a_sound_keeps_its_offset_and_a_lost_copy_of_it_is_made_again_or_named(capture, out, tmp_path):
    sound = write_beep(tmp_path / "beep.wav", 2, 0.7)
    assert make_take(capture, out, "--frames", ":5", "--audio", sound, "--audio-offset-ms", -200).returncode == 0
    assert make_take(capture, out, "--frames", ":5", "--audio", sound).returncode == 0
    (out / ".vrecon/sound.flac").write_bytes(b"")
    assert make_take(capture, out, "--resume").returncode == 0
    assert hear_beep(out / "take.mp4")[0] == pytest.approx(0.5, abs=0.002)
    for file in (sound, out / ".vrecon/sound.flac"):
        file.unlink()
    assert "cannot be made again from" in make_take(capture, out, "--resume").stderr
    assert vrecon.Take(out / "take.mp4").has_sound


@pytest.mark.parametrize("options", [(), ("--resume",)])
@pytest.mark.parametrize("bad", [10, 25])
@pytest.mark.parametrize("radius_m", [0, 0.14])
def test_a_bad_frame_that_is_deleted_from_the_capture_leaves_the_take(capture, out, bad, options, radius_m):
    film_ball(capture, [bad], radius_m=radius_m)
    assert make_take(capture, out).returncode == 0
    for image in list(capture.rglob(f"{bad:06}.png")):
        image.unlink()
    assert make_take(capture, out, *options).returncode == 0
    heights_m = [np.ptp(mesh.vertices[:, 1]) for mesh in vrecon.Take(out / "take.mp4")]
    assert heights_m == pytest.approx([0.2] * FRAMES, abs=0.025)


def test_a_take_may_give_its_sound_to_the_run_that_replaces_it(capture, show):
    assert make_take(capture, show, "--audio", show / "take.mp4", "--no-refine").returncode == 0
    assert hear_beep(show / "take.mp4")[0] == pytest.approx(0.5, abs=0.002)


@pytest.mark.parametrize("options", [("--resume",), ("--frames", "0:6"), ("--frames", "4:5"), ("--frames", "3:27")])
def test_a_frame_that_is_made_again_reaches_the_take_and_the_earlier_take_is_kept(made, capture, show, options):
    film_ball(capture, [4], radius_m=0.14)
    assert make_take(capture, show, *options).returncode == 0
    meshes = list(vrecon.Take(show / "take.mp4"))
    expected_m = [0.28 if number == 4 else 0.2 for number in range(FRAMES)]
    assert [np.ptp(mesh.vertices[:, 1]) for mesh in meshes] == pytest.approx(expected_m, abs=0.025)
    assert [mesh.colors[:, 0].mean() for mesh in meshes] == pytest.approx(list(map(red_of, range(FRAMES))), abs=6)
    assert take_bytes(show / "earlier-1") == take_bytes(made / "out")


def test_a_take_outlives_the_group_that_it_was_made_from(made, capture, show):
    (show / ".vrecon/groups/0-24").unlink()
    assert "frames 0 to 24 are empty" in make_take(capture, show, "--frames", "25:").stderr
    assert take_bytes(show / "earlier-1") == take_bytes(made / "out")
    assert make_take(capture, show, "--resume").returncode == 0
    assert take_bytes(show) == take_bytes(made / "out")


@pytest.mark.parametrize("damage", [lambda data: data[:300], lambda data: data[:300].ljust(len(data), b"\0")])
def test_resuming_mends_a_take_after_a_power_cut(made, capture, show, damage):
    (show / "take.mp4").write_bytes(damage(take_bytes(show)))
    assert make_take(capture, show, "--resume").returncode == 0
    assert take_bytes(show) == take_bytes(made / "out")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_the_whole_group_keeps_what_was_made(tmp_path, out, number):
    capture = film_ball(tmp_path / "capture", range(120))
    command = list(map(str, ["vrecon-fuse", capture, "-o", out, *BALL_TAKE]))
    with subprocess.Popen(
        command, process_group=0, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as process:
        while process.poll() is None and not (out / ".vrecon/groups/0-24").exists():
            time.sleep(0.002)
        os.killpg(process.pid, number)
    shown = shown_frames(out)
    assert process.returncode == -number
    assert shown == list(range(len(shown)))
    assert 25 <= len(shown) == read_report(out)["meshes"] < 120
    assert make_take(capture, out, "--resume").returncode == make_take(capture, tmp_path / "whole").returncode == 0
    assert take_bytes(out) == take_bytes(tmp_path / "whole")


def test_a_process_that_ignores_its_children_can_read_a_take(made):
    before = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        assert len(shown_frames(made / "out")) == FRAMES
    finally:
        signal.signal(signal.SIGCHLD, before)


def test_watching_a_finished_run_leaves_its_meshes(tmp_path, out):
    capture = film_ball(tmp_path / "capture", range(12), fps=1000)
    assert fuse(capture, out).returncode == 0
    finished = mesh_bytes(out)
    assert fuse(capture, out, "--serve", 0).returncode == 0
    assert "holds the finished meshes" in fuse(capture, out, "--serve", 0, "--preset", "live").stderr
    assert mesh_bytes(out) == finished
    assert not (out / "earlier-1").exists()


def reds(take, numbers):
    return [take.read(number).colors[:, 0].mean() for number in numbers]


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_parent_and_child_read_one_take_without_disturbing_each_other(made):
    take, context = vrecon.Take(made / "out/take.mp4"), multiprocessing.get_context("fork")
    take.read(0)
    answers = context.Queue()
    child = context.Process(target=lambda: answers.put(reds(take, [1, 2, 26])), daemon=True)
    child.start()
    assert answers.get(timeout=60) == pytest.approx([red_of(n) for n in (1, 2, 26)], abs=6)
    assert reds(take, [1, 2, 3]) == pytest.approx([red_of(n) for n in (1, 2, 3)], abs=6)


def test_a_pickled_take_opens_the_same_file_and_no_other(show):
    pickled = pickle.dumps(vrecon.Take(show / "take.mp4"))
    assert reds(pickle.loads(pickled), [5]) == pytest.approx([red_of(5)], abs=6)
    shutil.copy(STORED / "take/take.mp4", show)
    with pytest.raises(vrecon.Error, match=r"take\.mp4"):
        pickle.loads(pickled)


@pytest.mark.parametrize(("kind", "name"), [("ply", "000020.ply"), ("usd", "take.usda"), ("glb", "take.glb")])
def test_a_conversion_that_is_refused_leaves_nothing(made, out, kind, name):
    out.mkdir()
    (out / name).symlink_to("on a disk that is not mounted")
    assert f"{name} is there already" in convert(made / "out", out, "--format", kind).stderr
    assert list(all_files(out)) == [out / name]


def test_a_conversion_that_meets_damage_leaves_nothing(show, out):
    (show / "take.mp4").write_bytes(take_bytes(show)[:-20] + bytes(range(20)))
    assert convert(show, out / "frames").returncode == 1
    assert not out.exists()


def test_conversions_share_a_folder_and_each_has_its_own_sound(made, out):
    for options in (("--frames", ":10"), ("--frames", "10:"), ("--format", "glb"), ("--format", "usd")):
        before = all_files(out)
        assert convert(made / "out", out, *options).returncode == 0
        assert all_files(out).items() > before.items()
    assert len(mesh_bytes(out)) == FRAMES
    assert hear_beep(out / "take-2.wav")[0] == pytest.approx(0.5 - 10 / 30, abs=0.002)
    assert hear_beep(out / "take-3.wav")[0] == pytest.approx(0.5, abs=0.002)
    assert all("take-3.wav" in (out / name).read_text() for name in ("take.usda", "open_in_blender-2.py"))


@pytest.mark.parametrize("rewrite", [lambda text: "\ufeff" + text.replace("\n", "\r\n"), lambda text: " " + text])
def test_a_report_that_an_editor_has_saved_is_still_read(tmp_path, rewrite):
    folder = shutil.copytree(STORED / "frames", tmp_path / "frames")
    (folder / "report.json").write_text(rewrite((folder / "report.json").read_text()), newline="")
    assert vrecon.convert(folder, tmp_path / "obj", format="obj") == 2


def test_a_take_from_version_0_5_opens_whole(out):
    meshes, expected = list(vrecon.Take(STORED / "take/take.mp4")), json.loads((STORED / "take.json").read_text())
    for mesh, facts in zip(meshes, expected, strict=True):
        assert len(mesh.faces) == facts["faces"]
        assert mesh.vertices.mean(axis=0) == pytest.approx(facts["centre"], abs=1e-4)
        assert mesh.texture.mean(axis=(0, 1)) == pytest.approx(facts["colour"], abs=0.5)
    assert vrecon.convert(STORED / "take", out, format="usd") == len(expected)
    assert hear_beep(out / "take.wav")[1].max() > 0.05


def test_a_take_that_version_0_5_began_is_finished_with_its_texture_and_sound(out, tmp_path):
    shutil.copytree(STORED / "half-made", out)
    assert (
        make_take(film_ball(tmp_path / "capture", range(23, 27)), out, "--resume", "--audio-offset-ms", 0).returncode
        == 0
    )
    assert shown_frames(out) == [23, 24, 25, 26]
    assert reds(vrecon.Take(out / "take.mp4"), [23, 26]) == pytest.approx([red_of(23), red_of(26)], abs=6)
    assert hear_beep(out / "take.mp4")[0] == pytest.approx(0.78 - 23 / 30, abs=0.002)


@pytest.mark.parametrize("name", ["take", "frames"])
def test_a_folder_from_version_0_5_is_set_aside_whole_by_another_run(capture, out, name):
    shutil.copytree(STORED / name, out)
    assert make_take(capture, out, "--frames", ":1").returncode == 0
    for file, contents in all_files(STORED / name).items():
        if contents:
            assert (out / "earlier-1" / file.relative_to(STORED / name)).read_bytes() == contents


def test_a_folder_from_version_0_4_is_set_aside_whole_and_still_converts(capture, out, tmp_path):
    shutil.copytree(STORED / "frames", out)
    shutil.rmtree(out / ".vrecon/blocks")
    (out / ".vrecon/run.json").write_text('{"format": "vrecon-run-1", "settings": {}, "surveyed": []}')
    (out / ".vrecon/0123456789abcdef.jsonl").write_text('{"number": 0}\n')
    assert "before version 0.5.0" in fuse(capture, out, "--frames", ":1").stderr
    assert mesh_bytes(out / "earlier-1") == mesh_bytes(STORED / "frames")
    assert (out / "earlier-1/.vrecon/0123456789abcdef.jsonl").exists()
    assert vrecon.convert(out / "earlier-1", tmp_path / "obj", format="obj") == 2


def test_the_report_lists_every_option(made):
    flags = {word.strip(",)") for word in run("vrecon-fuse", "--help").stdout.split() if word.startswith("--")}
    unlisted = {
        "--help",
        "--version",
        "--out",
        "--preset",
        "--serve-host",
        "--serve-proxy",
    }  # A preset shows in others.
    renamed = {
        "--texture": "texture_px",
        "--bounds": "bounds_m",
        "--no-look-ahead": "look_ahead",
        "--no-refine": "refine_poses",
        "--no-page": "page",
        "--no-report": "report",
        "--set": "settings",
    }
    expected = {renamed.get(flag, flag[2:].replace("-", "_")) for flag in flags - unlisted}
    assert expected <= read_report(made / "out")["options"].keys()

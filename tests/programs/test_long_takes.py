import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
from helpers import QUICK, edit_rig, fuse, mesh_bytes, mesh_names, read_report, write_png


@pytest.fixture(scope="module")
def whole(long_capture, tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    assert fuse(long_capture, folder, *QUICK).returncode == 0
    return mesh_bytes(folder)


def start(capture, out, *options, **keywords):
    words = ["vrecon-fuse", capture, "-o", out, *QUICK, *options]
    return subprocess.Popen(list(map(str, words)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **keywords)


def write_times(folder):
    return {file.name: file.stat().st_mtime_ns for file in folder.glob("*.ply")}


def redone(capture, out, *options):
    before = write_times(out)
    result = fuse(capture, out, *QUICK, "--resume", *options)
    assert result.returncode == 0, result.stderr
    return sorted(int(name[:6]) for name, time_ns in write_times(out).items() if before.get(name) != time_ns)


def test_ranges_that_run_at_once_add_up_to_a_whole_run(long_capture, out, whole):
    parts = [start(long_capture, out, "--frames", frames, "--threads", 1) for frames in (":5", "5:6", "6:")]
    assert [(part.communicate()[1], part.returncode) for part in parts] == [(b"", 0)] * 3
    assert mesh_bytes(out) == whole
    assert [frame["number"] for frame in read_report(out)["frames"]] == list(range(12))


def test_resuming_after_a_kill_makes_only_what_is_missing(long_capture, out, whole):
    with start(long_capture, out) as process:
        while not (out / "000004.ply").exists():
            time.sleep(0.002)
        process.kill()
    (out / ".000011.ply.0badf00d.vrecon-tmp").write_text("half a mesh")
    for journal in out.glob(".vrecon/blocks/*/*.jsonl"):
        journal.write_text(journal.read_text() + '\n{"number": 11, "writ')
    frames = redone(long_capture, out)
    assert 4 <= frames[0] <= frames[-1] == 11
    assert mesh_bytes(out) == whole
    assert read_report(out)["meshes"] == 12
    assert not list(out.glob(".000011*"))
    assert redone(long_capture, out) == []


def test_resuming_after_a_full_disk(long_capture, out, whole):
    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (50000, 50000))

    assert fuse(long_capture, out, *QUICK, "--frames", ":3").returncode == 0
    process = start(long_capture, out, "--resume", preexec_fn=fill_disk)
    assert b"cannot write" in process.communicate()[1]
    assert process.returncode == 1
    assert not list(out.rglob("*tmp"))
    assert redone(long_capture, out) == list(range(3, 12))
    assert mesh_bytes(out) == whole


def test_resuming_redoes_lost_files_and_what_a_mended_image_touches(long_capture, out, whole, tmp_path):
    capture = shutil.copytree(long_capture, tmp_path / "capture")
    image = capture / "cam1/depth/000008.png"
    intact = image.read_bytes()
    image.write_bytes(intact[:100])
    assert fuse(capture, out, *QUICK).returncode == 1
    image.write_bytes(intact)
    (out / "000000.ply").unlink()
    (out / "000002.ply").write_bytes(whole["000002.ply"][:1000])
    assert redone(capture, out) == [0, 2, 7, 8, 9]
    assert mesh_bytes(out) == whole
    assert read_report(out)["errors"] == []


def test_resuming_remakes_a_file_with_one_wrong_byte(long_capture, out, whole):
    assert fuse(long_capture, out, *QUICK).returncode == 0
    damaged = bytearray(whole["000005.ply"])
    damaged[len(damaged) // 2] ^= 1
    (out / "000005.ply").write_bytes(damaged)
    assert redone(long_capture, out) == [5]
    assert mesh_bytes(out) == whole


def empty_all_but(capture, kept):
    for mask in capture.glob("*/mask/*"):
        if int(mask.stem) not in kept:
            write_png(mask, np.zeros((576, 640), "u1"))
            write_png(mask.parent.parent / "depth" / mask.name, np.zeros((576, 640), "u2"))


@pytest.mark.parametrize("kept", [(2, 3), (2, 3, 4)], ids=["the survey meets nobody", "it meets one person"])
def test_a_second_take_with_the_same_empty_frames_overwrites_nothing(long_capture, out, tmp_path, kept):
    first, second = (shutil.copytree(long_capture, tmp_path / name) for name in ("first", "second"))
    for image in second.glob("*/*/00000[234].*"):
        shutil.copy(image.with_stem(f"{int(image.stem) + 5:06}"), image)
    for capture in (first, second):
        empty_all_but(capture, kept)
    assert fuse(first, out, *QUICK).returncode == 0
    earlier = mesh_bytes(out)
    assert "the capture differs" in fuse(second, out, *QUICK, "--resume").stderr
    assert fuse(second, out, *QUICK).returncode == 0
    assert mesh_bytes(out / "earlier-1") == earlier != mesh_bytes(out)


def test_a_mesh_whose_images_now_give_none_is_moved_aside(long_capture, out, tmp_path):
    capture = shutil.copytree(long_capture, tmp_path / "capture")
    assert fuse(capture, out, *QUICK, "--frames", "2:4").returncode == 0
    earlier = (out / "000003.ply").read_bytes()
    for mask in capture.glob("*/mask/000003.png"):
        write_png(mask, np.zeros((576, 640), "u1"))
    assert "now give no mesh" in fuse(capture, out, *QUICK, "--frames", "2:4", "--resume").stderr
    assert mesh_names(out) == ["000002.ply"]
    assert mesh_bytes(out / "earlier-1")["000003.ply"] == earlier


def test_a_range_may_begin_with_a_frame_that_would_cast_doubt_on_the_rig(long_capture, out, tmp_path):
    capture = shutil.copytree(long_capture, tmp_path / "capture")
    write_png(capture / "cam1/depth/000003.png", np.full((576, 640), 60, "u2"))
    assert fuse(capture, tmp_path / "whole", *QUICK, "--window", 1).returncode == 0
    assert fuse(capture, out, *QUICK, "--window", 1, "--frames", "3:4").returncode == 0
    assert (out / "000003.ply").read_bytes() == (tmp_path / "whole/000003.ply").read_bytes()


def change_rig(capture):
    edit_rig(capture, lambda rig: rig.update(fps=25))


def replace_take(capture):
    for mask in capture.glob("cam0/mask/*"):
        write_png(mask, np.zeros((576, 640), "u1"))


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (None, ("--window", 1), "window was 3, and is 1"),
        (None, ("--format", "glb"), 'format was "ply", and is "glb"'),
        (change_rig, (), "the rig differs"),
        (replace_take, (), "the capture differs"),
        (lambda capture: shutil.rmtree(next(capture.parent.glob("*/.vrecon"))), (), "no record"),
    ],
)
def test_another_run_is_never_resumed_mixed_in_or_deleted(capture, out, change, options, words):
    assert fuse(capture, out, *QUICK).returncode == 0
    earlier = mesh_bytes(out)
    for name in ("notes.txt", "000007.stl", "playback/mine.js"):
        (out / name).write_text("mine")
    if change:
        change(capture)
    refused = fuse(capture, out, *QUICK, *options, "--resume")
    assert (refused.returncode, words in refused.stderr) == (1, True)
    assert mesh_bytes(out) == earlier

    result = fuse(capture, out, *QUICK, *options, "--frames", "1:2")
    assert (result.returncode, words in result.stderr) == (0, True)
    assert mesh_bytes(out / "earlier-1") == earlier
    assert (out / "earlier-1/index.html").exists()
    assert sorted(file.stem for file in out.glob("0*")) == ["000001", "000007"]
    assert sorted(file.name for file in out.glob("playback/*")) == ["000001.js", "mine.js"]
    assert (out / "notes.txt").exists()
    assert [frame["number"] for frame in read_report(out)["frames"]] == [1]


def test_a_resumed_run_that_would_keep_other_things_is_refused_by_that_name(capture, out):
    for masks in capture.glob("*/mask"):
        shutil.rmtree(masks)
    assert fuse(capture, out, *QUICK, "--frames", ":1").returncode == 0
    assert 'keep was "people", and is "all"' in fuse(capture, out, *QUICK, "--keep", "all", "--resume").stderr


def test_a_run_that_fails_before_its_first_mesh_leaves_the_earlier_one_in_place(capture, out):
    assert fuse(capture, out, *QUICK).returncode == 0
    edit_rig(capture, lambda rig: rig["cameras"][0].update(depth_unit_m=0.1))
    assert fuse(capture, out, *QUICK).returncode == 1
    assert len(mesh_names(out)) == read_report(out)["meshes"] == 3


def test_a_mesh_that_the_user_has_edited_is_not_replaced(capture, out):
    assert fuse(capture, out, *QUICK).returncode == 0
    (out / "000001.ply").write_text("ply\ncomment retouched\n")
    assert "000001.ply was not written by vrecon" in fuse(capture, out, *QUICK, "--resume").stderr
    assert "retouched" in (out / "000001.ply").read_text()

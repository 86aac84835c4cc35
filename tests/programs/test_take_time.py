"""A take over time: its sound, its rate, and what it shows where frames or photos are missing."""

import json
import os
import shutil
import struct

import numpy as np
import pytest
from ball_takes import ffmpeg, film_ball, hear_beep, make_take, mean_colors, red_of, shown_frames, write_beep
from helpers import SHARED, fuse, read_report, run

import vrecon

ON_TIME_S = 0.002


@pytest.fixture(scope="module")
def second(tmp_path_factory):
    return film_ball(tmp_path_factory.mktemp("second") / "capture", range(4), fps=4)


def fragment_times(file):
    """Yields the times of the pictures, and of the packets of sound, in each mdat box."""
    probe = ffmpeg(file, "-show_entries", "packet=codec_type,pts_time,pos", "-of", "json", program="ffprobe")
    packets, data, begin = json.loads(probe)["packets"], file.read_bytes(), 0
    while begin < len(data):
        size, name = struct.unpack_from(">I4s", data, begin)
        inside = [packet for packet in packets if begin < int(packet["pos"]) < begin + size]
        if name == b"mdat":
            yield ([float(p["pts_time"]) for p in inside if p["codec_type"] == kind] for kind in ("video", "audio"))
        begin += size


@pytest.mark.parametrize("fps", [30, 29.97])
def test_each_fragment_of_a_minute_has_its_own_sound_and_two_runs_give_the_same_bytes(tmp_path, fps):
    capture = film_ball(tmp_path / "capture", [*range(30), 1799], fps=fps)
    sound = write_beep(tmp_path / "beep.wav", 61, 59.5)
    for name in ("first", "second"):
        assert make_take(capture, tmp_path / name, "--audio", sound).returncode == 0
    take = tmp_path / "first/take.mp4"
    assert take.read_bytes() == (tmp_path / "second/take.mp4").read_bytes()
    spans = [(pictures, packets) for pictures, packets in fragment_times(take)]
    assert sum(len(pictures) for pictures, _ in spans) == 1800
    for pictures, packets in spans:
        assert (packets[0], packets[-1]) == pytest.approx((pictures[0], pictures[-1]), abs=0.06)
    assert spans[-1][0][-1] == pytest.approx(1799 / fps, abs=ON_TIME_S)
    assert hear_beep(take)[0] == pytest.approx(59.5, abs=ON_TIME_S)


def joined_mp3(wav):
    mp3 = ffmpeg("-i", wav, "-f", "mp3", "-")
    return mp3 + mp3


SPOILT_SOUNDS = {
    "cut off within a sample": lambda wav: wav.read_bytes()[:70001],
    "written to a pipe": lambda wav: ffmpeg("-i", wav, "-f", "wav", "-"),
    "two MP3 files joined": joined_mp3,
}


@pytest.mark.parametrize("spoilt", SPOILT_SOUNDS)
def test_sound_that_players_accept_is_accepted(second, out, tmp_path, spoilt):
    (tmp_path / "sound").write_bytes(SPOILT_SOUNDS[spoilt](write_beep(tmp_path / "beep.wav", 2, 0.5)))
    assert make_take(second, out, "--audio", tmp_path / "sound").returncode == 0
    assert hear_beep(out / "take.mp4")[0] == pytest.approx(0.5, abs=0.03)  # An MP3 from a pipe starts 23 ms late.


@pytest.mark.parametrize(
    ("levels", "heard"),
    [((0.5, 0), [0.5, 0]), ((0, 0, 0.5), [0.5]), ((0, 0, 0, 0.5, 0, 0), [0.5]), ((0.5,) * 7, [0.5]), ((1,), [0.79])],
)
def test_every_channel_is_heard_and_none_clips(second, out, tmp_path, levels, heard):
    assert make_take(second, out, "--audio", write_beep(tmp_path / "beep.wav", 1, 0.5, levels)).returncode == 0
    assert hear_beep(out / "take.mp4")[1] == pytest.approx(heard, abs=0.05)


def test_a_films_track_is_heard_after_one_that_is_silent_and_one_that_is_empty(second, out, tmp_path):
    silent, loud = (write_beep(tmp_path / f"{level}.wav", 1, 0.5, [level]) for level in (0, 0.5))
    tracks = ("-map", 0, "-map", 0, "-map", 1, "-c", "copy", "-bsf:a:1", "noise=drop=1")
    ffmpeg("-i", silent, "-i", loud, *tracks, tmp_path / "film.mkv")
    assert make_take(second, out, "--audio", tmp_path / "film.mkv").returncode == 0
    assert hear_beep(out / "take.mp4")[1] == pytest.approx([0.5], abs=0.05)


@pytest.mark.parametrize(
    ("level", "offset_ms", "words"),
    [(0.5, -5000, "misses all of"), (0.5, 5000, "misses all of"), (0.5, 700, "misses part of"), (0, 0, "only silence")],
)
def test_sound_that_is_not_heard_is_named(second, out, tmp_path, level, offset_ms, words):
    sound = write_beep(tmp_path / "beep.wav", 1, 0.1, [level])
    result = make_take(second, out, "--audio", sound, "--audio-offset-ms", offset_ms)
    assert (result.returncode, words in result.stderr, "beep.wav" in result.stderr) == (0, True, True)


def test_a_pipe_is_refused_as_sound_without_waiting_for_it(second, out, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "is a pipe" in make_take(second, out, "--audio", tmp_path / "pipe").stderr
    assert not out.exists()


@pytest.mark.parametrize(
    ("numbers", "fps", "words"), [([0, 1, 1_000_000], 30, "spans 1000001 frames"), ([0, 1], 1001, "0.01 to 1000")]
)
def test_a_capture_beyond_a_takes_limits_is_refused_before_its_first_frame(tmp_path, out, numbers, fps, words):
    assert words in make_take(film_ball(tmp_path / "capture", numbers, fps=fps), out).stderr
    assert not out.exists()


def test_a_take_has_the_rate_that_the_images_times_show(tmp_path, out):
    period_s, count = 0.03336, 900
    capture = film_ball(tmp_path / "capture", range(count))
    for file in list(capture.glob("cam0/*/*.png")):
        file.rename(file.with_stem(f"{1.7e9 + period_s * int(file.stem):.6f}"))
    sound = write_beep(tmp_path / "beep.wav", 31, period_s * (count - 2))
    assert make_take(capture, out, "--frames", f"{count - 5}:", "--audio", sound).returncode == 0
    assert vrecon.Take(out / "take.mp4").fps == pytest.approx(1 / period_s, rel=1e-5)
    assert read_report(out)["fps"] == pytest.approx(1 / period_s, rel=1e-5)
    assert hear_beep(out / "take.mp4")[0] == pytest.approx(3 * period_s, abs=ON_TIME_S)


@pytest.mark.parametrize("lost", [(3,), (24,), (25,), (23, 24, 25, 26)])
@pytest.mark.parametrize("loss", ["dropped", "damaged"])
def test_nobody_blinks_at_a_lost_frame(tmp_path, out, lost, loss):
    numbers = range(max(lost[0] - 3, 0), lost[-1] + 3)
    capture = film_ball(tmp_path / "capture", [n for n in numbers if loss == "damaged" or n not in lost])
    for number in lost if loss == "damaged" else ():
        os.truncate(capture / f"cam0/depth/{number:06}.png", 60)
    assert make_take(capture, out).returncode == int(loss == "damaged")
    assert shown_frames(out) == list(numbers)


def test_a_long_pause_shows_nobody(tmp_path, out):
    assert make_take(film_ball(tmp_path / "capture", [0, 1, 100]), out).returncode == 0
    assert shown_frames(out) == [0, 1, 100]


def test_one_cameras_damaged_image_costs_only_its_view(tmp_path, out):
    capture = film_ball(tmp_path / "capture", range(3), cameras=2)
    os.truncate(capture / "cam1/depth/000001.png", 60)
    result = make_take(capture, out)
    assert (result.returncode, "cam1: a view is left out" in result.stderr) == (0, True)
    assert mean_colors(out)[:, 0] == pytest.approx([red_of(n) for n in range(3)], abs=4)


@pytest.mark.parametrize("with_photo", [(22, 24, 26), (23, 27), (22,)])
def test_a_frame_without_a_photo_has_the_colour_of_those_around_it(tmp_path, out, with_photo):
    capture = film_ball(tmp_path / "capture", range(22, 28), color=(200, 40, 60))
    for photo in list(capture.glob("cam0/color/*")):
        if int(photo.stem) not in with_photo:
            photo.unlink()
    assert make_take(capture, out).returncode == 0
    assert mean_colors(out) == pytest.approx(np.tile([200, 40, 60], (6, 1)), abs=4)


def test_the_side_that_no_camera_sees_follows_the_exposure(tmp_path, out):
    levels = [0, 30, 90, 180, 180, 120]
    for number, level in enumerate(levels):
        film_ball(tmp_path / "capture", [number], color=(level,) * 3)
    assert make_take(tmp_path / "capture", out).returncode == 0
    assert mean_colors(out).mean(axis=1) == pytest.approx(levels, abs=4)


def test_two_people_get_more_faces_and_texels_than_one(tmp_path):
    assert run("vrecon-simulate", "-o", tmp_path / "one", "--frames", 1).returncode == 0
    one = vrecon.read_mesh(tmp_path / "one/truth/000000.ply")
    vertices = np.concatenate([one.vertices + np.array([x_m, 0, 0], "f4") for x_m in (-0.7, 0.7)])
    vrecon.write_mesh(tmp_path / "pair/0.ply", vrecon.Mesh(vertices, np.r_[one.faces, one.faces + len(one.vertices)]))
    assert run("vrecon-simulate", "-o", tmp_path / "two", "--meshes", tmp_path / "pair").returncode == 0
    meshes = []
    for name in ("one", "two"):
        assert fuse(tmp_path / name / "capture", tmp_path / name / "out", "--format", "take").returncode == 0
        meshes += vrecon.Take(tmp_path / name / "out/take.mp4")
    assert (len(meshes[0].faces), len(meshes[0].texture)) == (pytest.approx(20000, rel=0.1), 1408)
    assert len(meshes[1].faces) > 1.5 * len(meshes[0].faces)
    assert meshes[1].texture.size > 1.5 * meshes[0].texture.size


def test_a_real_recording_that_ffmpeg_has_copied_is_read_and_one_that_it_has_coded_anew_is_named(tmp_path):
    original = SHARED / "samples/recordings/azure_kinect/recording.mkv"
    if not original.exists():
        pytest.skip("the shared data is absent")
    copying = ("-i", shutil.copy(original, tmp_path), "-map", "0:v", "-map", "0:t", "-c", "copy", "-allow_raw_vfw", 1)
    ffmpeg(*copying, tmp_path / "copied.mkv")
    expected, copied = (next(vrecon.Capture(file)) for file in (original, tmp_path / "copied.mkv"))
    assert np.array_equal(copied.depths[0], expected.depths[0])
    assert np.array_equal(copied.colors[0], expected.colors[0])
    for track, codec, words in ((0, "libx264", "COLOR track .* anew.*AVC"), (1, "ffv1", "DEPTH track .* anew.*FFV1")):
        ffmpeg(*copying, f"-c:v:{track}", codec, tmp_path / f"{codec}.mkv")
        with pytest.raises(vrecon.Error, match=words):
            vrecon.Capture(tmp_path / f"{codec}.mkv")

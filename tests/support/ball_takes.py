"""Takes of any length that cost next to nothing: one tiny camera films a ball. Also their sound, written and heard."""

import json
import subprocess
import wave

import numpy as np
from helpers import fuse, write_png

import vrecon

SIDE_PX, FOCAL_PX, SAMPLE_RATE = 48, 150, 48000
BALL_TAKE = ("--format", "take", "--voxel-mm", 12, "--faces", 400, "--texture", 256, "--window", 1)


def film_ball(capture, numbers, *, fps=30, radius_m=0.1, color=None, cameras=1):
    """The ball is a metre from the camera. Unless `color` is given, its red tells the frame, as in red_of()."""
    lens = {"width": SIDE_PX, "height": SIDE_PX, "fx": FOCAL_PX, "fy": FOCAL_PX, "cx": 23.5, "cy": 23.5}
    camera = {"depth_unit_m": 0.001, "depth": lens, "world_from_depth": np.diag([1, -1, -1, 1]).tolist()}
    rig = {"fps": fps, "up": [0, 1, 0], "cameras": [camera | {"name": f"cam{c}"} for c in range(cameras)]}
    capture.mkdir(exist_ok=True)
    (capture / "rig.json").write_text(json.dumps(rig))
    y_m, x_m = (np.mgrid[:SIDE_PX, :SIDE_PX] - lens["cx"]) / FOCAL_PX
    height_m = np.sqrt(np.maximum(radius_m**2 - x_m**2 - y_m**2, 0))
    for number in numbers:
        images = {
            "depth": np.where(height_m > 0, 1000 * (1 - height_m), 0).astype("u2"),
            "mask": np.where(height_m > 0, 255, 0).astype("u1"),
            "color": np.full((SIDE_PX, SIDE_PX, 3), color or (red_of(number), 90, 160), "u1"),
        }
        for name in (each["name"] for each in rig["cameras"]):
            for kind, pixels in images.items():
                (capture / name / kind).mkdir(parents=True, exist_ok=True)
                write_png(capture / name / kind / f"{number:06}.png", pixels)
    return capture


def red_of(number):
    return 40 + 30 * (number % 7)


def make_take(capture, out, *options):
    return fuse(capture, out, *BALL_TAKE, *options)


def mean_colors(out):
    return np.array([mesh.colors.mean(axis=0) for mesh in vrecon.Take(out / "take.mp4")])


def shown_frames(out):
    return [mesh.frame for mesh in vrecon.Take(out / "take.mp4")]


def write_beep(path, seconds, at_s, levels=(0.5,)):
    """Writes a WAV file that is silent but for a beep of 50 ms. Each channel has it at one of the levels."""
    time_s = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE - at_s
    beep = np.sin(2 * np.pi * 1000 * time_s) * ((time_s >= 0) & (time_s < 0.05))
    with wave.open(str(path), "wb") as sound:
        sound.setparams((len(levels), 2, SAMPLE_RATE, 0, "NONE", ""))
        sound.writeframes(np.outer(32767 * beep, levels).astype("<i2").tobytes())
    return path


def ffmpeg(*arguments, program="ffmpeg"):
    return subprocess.check_output([program, "-v", "error", *map(str, arguments)], stdin=subprocess.DEVNULL)


def hear_beep(file):
    """Returns the time at which the sound reaches half of its peak, and each channel's peak."""
    probe = ffmpeg(
        file, "-select_streams", "a", "-show_entries", "stream=channels", "-of", "csv=p=0", program="ffprobe"
    )
    sizes = np.abs(np.frombuffer(ffmpeg("-i", file, "-f", "f32le", "-"), "f4")).reshape(-1, int(probe))
    return np.argmax(sizes.max(axis=1) > sizes.max() / 2) / SAMPLE_RATE, sizes.max(axis=0)

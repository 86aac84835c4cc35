"""A take of the size that users bring: a minute from three Kinects, with sound, no masks and default options."""

import subprocess
from pathlib import Path

import numpy as np
from bench import Bench, print_table, timed

FRAMES = 1800
FRAME_US = 33360
"""A Kinect's true period, when it is set to 30 frames a second."""
SIMULATED_FRAMES = 71
"""These are repeated. The figure jumps where they begin again, and its last jump stands for the clap."""
CLAP_FRAME = (FRAMES - 1) // SIMULATED_FRAMES * SIMULATED_FRAMES
SAMPLE_RATE = 48000


def ffmpeg(*arguments: Path | str) -> bytes:
    return subprocess.check_output(["ffmpeg", "-v", "error", "-nostdin", *arguments])


def record_minute(folder: Path) -> tuple[Path, Path]:
    """Returns the capture and its sound."""
    short, capture, sound = folder / "short", folder / "capture", folder / "sound.wav"
    timed("vrecon-simulate", "-o", short, "--mkv", "--full-hd", "--frames", str(SIMULATED_FRAMES), "--seed", "2501")
    capture.mkdir()
    (short / "capture/rig.json").rename(capture / "rig.json")
    copying = f"-map 0 -c copy -allow_raw_vfw 1 -frames:v {FRAMES} -bsf:v setts=ts=N*{FRAME_US}e-6/TB".split()
    for recording in (short / "capture").glob("*.mkv"):
        ffmpeg("-stream_loop", "-1", "-i", recording, *copying, capture / recording.name)
    clap_s = CLAP_FRAME * FRAME_US / 1e6
    hum_and_clap = f"0.05*sin(1400*t)+0.7*sin(9000*t)*between(t,{clap_s},{clap_s + 0.02})"
    ffmpeg("-f", "lavfi", "-i", f"aevalsrc='{hum_and_clap}':s={SAMPLE_RATE}:d={FRAMES * FRAME_US / 1e6}", sound)
    return capture, sound


def clap_delay_ms(file: Path) -> float:
    """Returns how long after its frame the clap is heard."""
    import vrecon  # Only now, since a child's peak memory starts at that of this process.

    take = vrecon.Take(file)
    last_second = take.numbers[-round(take.fps) :]
    meshes = [mesh for mesh in map(take.read, last_second) if mesh is not None]
    boxes_m = [np.r_[mesh.vertices.min(0), mesh.vertices.max(0)] for mesh in meshes]
    jump = meshes[1 + int(np.linalg.norm(np.diff(boxes_m, axis=0), axis=1).argmax())]
    samples = np.frombuffer(ffmpeg("-i", file, "-ac", "1", "-ar", str(SAMPLE_RATE), "-f", "f32le", "-"), "f4")
    heard_s = int(np.argmax(np.abs(samples) > np.abs(samples).max() / 2)) / SAMPLE_RATE
    return 1000 * (heard_s - take.numbers.index(jump.frame) / take.fps)


def print_long(bench: Bench) -> None:
    folder = bench.work / "long"
    capture, sound = record_minute(folder)
    cost = timed("vrecon-fuse", capture, "-o", folder / "out", "--format", "take", "--audio", sound)
    take = folder / "out/take.mp4"
    figures = {
        "Minutes": f"{cost.seconds / 60:.1f}",
        "Seconds a frame": f"{cost.seconds / FRAMES:.2f}",
        "Peak MB": f"{cost.peak_mb:.0f}",
        "take.mp4 MB": f"{take.stat().st_size / 1e6:.1f}",
        "Clap after its frame ms": f"{clap_delay_ms(take):+.1f}",
    }
    print_table(list(figures), [list(figures.values())])

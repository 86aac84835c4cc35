"""Runs the programs, and reads and writes their files without any of vrecon's code."""

import json
import re
import struct
import subprocess
import wave
import zlib
from contextlib import contextmanager
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
QUICK = ("--surface", "tsdf", "--voxel-mm", 15)
SMALL_TAKE = ("--format", "take", "--voxel-mm", 12, "--faces", 3000, "--texture", 256)
Z_UP_FROM_Y_UP = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1.0]])


def run(*arguments):
    return subprocess.run([str(word) for word in arguments], capture_output=True, text=True, check=False)


def fuse(capture, out, *options):
    return run("vrecon-fuse", capture, "-o", out, *options)


@contextmanager
def watching(capture, *options):
    """Runs vrecon-fuse --serve on a free port, and yields its address."""
    command = [str(word) for word in ("vrecon-fuse", capture, "--serve", 0, *options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[-1]
        finally:
            process.kill()


def mesh_names(folder):
    return sorted(file.name for file in folder.glob("*.ply"))


def read_report(folder):
    return json.loads((folder / "report.json").read_text())


def edit_rig(capture, change):
    rig = json.loads((capture / "rig.json").read_text())
    change(rig)
    (capture / "rig.json").write_text(json.dumps(rig))


def read_ply(path):
    header, body = path.read_bytes().split(b"end_header\n", 1)
    vertex_count, face_count = map(int, re.findall(rb"element \w+ (\d+)", header))
    kinds = {b"float": "<f4", b"double": "<f8", b"uchar": "u1"}
    properties = re.findall(rb"property (float|double|uchar) (\w+)", header)
    layout = [(name.decode(), kinds[kind]) for kind, name in properties]
    vertices = np.frombuffer(body, layout, vertex_count)
    faces = np.frombuffer(body, [("count", "u1"), ("corners", "<i4", 3)], offset=vertices.nbytes)
    assert len(faces) == face_count
    return vertices, faces["corners"]


def points_of(vertices):
    return np.column_stack([vertices[axis] for axis in "xyz"]).astype(float)


def assert_closed_and_outward(path):
    vertices, faces = read_ply(path)
    points = points_of(vertices)
    starts, ends = faces.astype("i8").ravel(), np.roll(faces, 1, axis=1).astype("i8").ravel()
    edges = np.sort(starts << 32 | ends)
    assert np.all(np.diff(edges) > 0)
    assert np.array_equal(edges, np.sort(ends << 32 | starts))
    assert len(np.unique(points, axis=0)) == len(points)
    assert 0.03 < np.linalg.det(points[faces]).sum() / 6 < 0.2


def mesh_bytes(folder):
    return {file.name: file.read_bytes() for file in folder.glob("*.ply")}


def write_png(path, pixels, claimed_size=None):
    height, width = pixels.shape[:2]
    colour_type = {1: 0, 3: 2, 4: 6}[pixels.size // (width * height)]
    header = struct.pack(">IIBBBBB", *(claimed_size or (width, height)), 8 * pixels.itemsize, colour_type, 0, 0, 0)
    rows = b"".join(b"\0" + row.astype(row.dtype.newbyteorder(">")).tobytes() for row in pixels)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


def write_clicks(path, times_s):
    """Writes a second of silence, with a short tone from each of these times on."""
    rate = 44100
    samples = np.zeros(rate, "<i2")
    for time_s in times_s:
        samples[int(time_s * rate) :][:441] = 30000 * np.sin(2 * np.pi * 1000 * np.arange(441) / rate)
    with wave.open(str(path), "wb") as sound:
        sound.setparams((1, 2, rate, 0, "NONE", ""))
        sound.writeframes(samples.tobytes())
    return path

"""--serve and vrecon.Server, as clients on the loopback see them."""

import json
import resource
import shutil
import signal
import struct
import subprocess
import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pytest
import websocket
from helpers import assert_closed_and_outward, edit_rig, fuse, mesh_names, read_report, run, watching

import vrecon


@pytest.fixture(scope="module")
def meshes(take):
    return list(vrecon.reconstruct(take / "capture", preset="live"))


@pytest.fixture
def server():
    with vrecon.Server(0) as started:
        yield started


def status_of(url, path="/", method="GET", **headers):
    with closing(HTTPConnection("127.0.0.1", urlsplit(url).port, timeout=30)) as connection:
        connection.request(method, path, headers=headers)
        return connection.getresponse().status


def viewer_of(url, query="", **options):
    address = f"ws://127.0.0.1:{urlsplit(url).port}/frames{query}"
    return closing(websocket.create_connection(address, timeout=30, **options))


def next_frame(viewer):
    """Returns a frame's facts, and the size of its message."""
    message = b""
    while not message:
        viewer.send("")
        message = viewer.recv()
    (length,) = struct.unpack_from("<I", message)
    return json.loads(message[4 : 4 + length]), len(message)


def test_the_live_preset_is_closed_coloured_and_near_the_truth_and_yields_to_other_options(take, out, meshes):
    assert fuse(take / "capture", out, "--preset", "live").returncode == 0
    assert_closed_and_outward(out / "000001.ply")
    assert vrecon.evaluate(out, take / "truth").chamfer_mm < 1.3
    assert np.array_equal(vrecon.read_mesh(out / "000001.ply").colors, meshes[1].colors)
    assert fuse(take / "capture", out, "--voxel-mm", 20, "--window", 3, "--preset", "live").returncode == 0
    options = read_report(out)["options"]
    assert (options["voxel_mm"], options["window"], options["color"]) == (20, 3, "blend")


def test_a_viewer_gets_only_the_latest_frame(server, meshes):
    with viewer_of(server.url) as viewer:
        for mesh in meshes:
            server.show(mesh, delay_s=0.5)
        facts, size = next_frame(viewer)
        assert (facts["number"], facts["delay_ms"] > 500) == (2, True)
        assert 8 * size * 25 < 30e6
        server.show(meshes[0])
        assert next_frame(viewer)[0]["number"] == 0


def test_only_the_page_is_served_and_only_to_this_machines_own_names(server):
    assert server.url.startswith("http://127.0.0.1:")
    assert status_of(server.url) == status_of(server.url, Host="localhost:80") == 200
    for path in ("/report.json", "/../../etc/passwd", "/playback/000000.js", "/frames"):
        assert status_of(server.url, path) == 404
    assert status_of(server.url, method="POST") == 403
    for name in ("site.example", "localhost.site.example:80"):
        assert status_of(server.url, Host=name) == 403
    for stranger in (
        {"origin": "http://site.example"},
        {"origin": "null"},
        {"origin": "http://a.example", "host": "a.example"},
    ):
        with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
            viewer_of(server.url, **stranger)


def test_any_other_address_needs_the_token(meshes):
    with vrecon.Server(0, host="0.0.0.0") as server:
        query = "?" + urlsplit(server.url).query
        assert len(query) > 32
        assert [status_of(server.url, "/" + given) for given in ("", query[:-1] + "x", query)] == [403, 403, 200]
        with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
            viewer_of(server.url)
        server.show(meshes[1])
        with viewer_of(server.url, query) as viewer:
            assert next_frame(viewer)[0]["number"] == 1


def test_stalled_viewers_hold_up_nobody_and_cost_no_memory(server, meshes):
    server.show(meshes[0])
    with ExitStack() as stack:
        viewers = [stack.enter_context(viewer_of(server.url)) for _ in range(8)]
        for viewer in viewers:
            next_frame(viewer)
        with viewer_of(server.url) as ninth:
            assert b"Too many" in ninth.recv_data()[1]
        for stalled in viewers[1:]:
            for _ in range(300):
                stalled.send("")  # It asks again and again, and never reads.
        before_kb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        for turn in range(1000):
            server.show(meshes[turn % 3])
            if turn % 20 == 0:
                assert next_frame(viewers[0])[0]["number"] == turn % 3
        assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before_kb < 100_000  # They are 700 MB together.


def test_a_port_that_is_taken_is_an_error_and_a_closed_one_is_free(server, take, meshes):
    port = urlsplit(server.url).port
    assert f"cannot listen on port {port}" in run("vrecon-fuse", take / "capture", "--serve", port).stderr
    server.close()
    vrecon.Server(port).close()
    with pytest.raises(vrecon.Error, match="closed"):
        server.show(meshes[0])


def test_a_recording_plays_again_and_again_and_no_faster_than_its_rate(capture):
    edit_rig(capture, lambda rig: rig.update(fps=2))
    with watching(capture, "--preset", "live") as url, viewer_of(url) as viewer:
        start, numbers = time.monotonic(), [next_frame(viewer)[0]["number"] for _ in range(7)]
        assert time.monotonic() - start > 1.5
        assert sorted(numbers) != numbers


def test_with_a_folder_it_records_the_frames_that_were_not_too_late(capture, out):
    edit_rig(capture, lambda rig: rig.update(fps=240))
    assert fuse(capture, out, "--preset", "live", "--serve", 0).returncode == 0
    assert mesh_names(out) == ["000000.ply", "000002.ply"]
    assert fuse(capture, out, "--preset", "live", "--resume").returncode == 0
    assert len(mesh_names(out)) == 3


def test_ctrl_c_finishes_the_folder(long_capture, tmp_path, out):
    capture = shutil.copytree(long_capture, tmp_path / "capture")
    edit_rig(capture, lambda rig: rig.update(fps=1))
    with subprocess.Popen(["vrecon-fuse", capture, "-o", out, "--preset", "live", "--serve", "0"]) as process:
        while process.poll() is None and not mesh_names(out):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
    assert 0 < read_report(out)["meshes"] == len(mesh_names(out)) < 12


def test_without_serving_a_folder_is_required(take):
    result = run("vrecon-fuse", take / "capture")
    assert (result.returncode, "--out is required" in result.stderr) == (2, True)

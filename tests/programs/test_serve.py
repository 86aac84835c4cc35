"""--serve and vrecon.Server, as clients on the loopback see them."""

import json
import resource
import shutil
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pytest
import websocket
from helpers import assert_closed_and_outward, edit_rig, fuse, mesh_names, read_report, run, watching

import vrecon


@pytest.fixture(scope="module")
def meshes(puppet):
    return list(vrecon.reconstruct(puppet / "capture", preset="live"))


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


def test_the_live_preset_is_closed_coloured_and_near_the_truth_and_yields_to_other_options(puppet, out, meshes):
    assert fuse(puppet / "capture", out, "--preset", "live").returncode == 0
    assert_closed_and_outward(out / "000001.ply")
    assert vrecon.evaluate(out, puppet / "truth").chamfer_mm < 1.3
    assert np.array_equal(vrecon.read_mesh(out / "000001.ply").colors, meshes[1].colors)
    assert fuse(puppet / "capture", out, "--voxel-mm", 20, "--window", 3, "--preset", "live").returncode == 0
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


@pytest.mark.parametrize("host", ["127.0.0.1", "Show.example"], ids=["it rewrites Host", "it passes Host on"])
def test_a_named_proxy_may_pass_requests_on_but_only_with_the_token(meshes, host):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with vrecon.Server(port, proxy="HTTPS://Show.example:443/live") as server:
        address, query = server.url.split("?")
        local, query = f"http://127.0.0.1:{port}", "?" + query
        assert address == "https://show.example/live/"
        assert [status_of(local, path, Host=host) for path in ("/", "/" + query, "/live/" + query)] == [403, 200, 200]
        server.show(meshes[1])
        with viewer_of(local, query, origin="https://show.example", host=host) as viewer:
            assert next_frame(viewer)[0]["number"] == 1
        with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
            viewer_of(local, query, origin="https://other.example", host=host)
    with pytest.raises(vrecon.Error, match="expected an address such as"):
        vrecon.Server(0, proxy="show.example")


def drip(connection, opening, filler):
    """Sends the opening, and then a filler every tenth of a second until the server hangs up."""
    with connection, suppress(OSError):
        connection.sendall(opening)
        while True:
            time.sleep(0.1)
            connection.sendall(filler)


def start_dripping(*arguments):
    thread = threading.Thread(target=drip, args=arguments, daemon=True)
    thread.start()
    return thread


def test_clients_that_drip_their_requests_are_dropped(server):
    address, opening = ("127.0.0.1", urlsplit(server.url).port), b"GET / HTTP/1.1\r\nAccept: "
    clients = [start_dripping(socket.create_connection(address), opening, b"x") for _ in range(20)]
    assert status_of(server.url) == 200
    for client in clients:
        client.join(30)
        assert not client.is_alive()


def test_a_viewer_that_only_pings_cannot_keep_the_server_open(server):
    with viewer_of(server.url) as viewer:
        client = start_dripping(viewer.sock, b"", websocket.ABNF.create_frame("", websocket.ABNF.OPCODE_PING).format())
        server.close()
        client.join(30)
        assert not client.is_alive()


def test_a_server_leaves_sigpipe_as_it_was():
    script = "from signal import *; import vrecon; signal(SIGPIPE, SIG_DFL); vrecon.Server(0); raise_signal(SIGPIPE)"
    assert run(sys.executable, "-c", script).returncode == -signal.SIGPIPE


def test_a_frames_error_reaches_the_viewer_and_is_printed_once(capture):
    (capture / "cam1/depth/000001.png").write_bytes((capture / "cam1/depth/000001.png").read_bytes()[:99])
    edit_rig(capture, lambda rig: rig.update(fps=2))
    command = ["vrecon-fuse", capture, "--serve", "0", "--preset", "live"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            with viewer_of(process.stdout.readline().split()[-1]) as viewer:
                frames = (next_frame(viewer)[0] for _ in range(60))
                for _ in range(2):
                    assert "000001.png is cut off" in next(f for f in frames if f["number"] == 1)["notes"][-1]
        finally:
            process.kill()
        (line,) = process.stderr.readlines()
        assert "frame 1 is skipped: cam1" in line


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


def test_a_port_that_is_taken_is_an_error_and_a_closed_one_is_free(server, puppet, meshes):
    port = urlsplit(server.url).port
    assert f"cannot listen on port {port}" in run("vrecon-fuse", puppet / "capture", "--serve", port).stderr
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


def test_without_serving_a_folder_is_required(puppet):
    result = run("vrecon-fuse", puppet / "capture")
    assert (result.returncode, "--out is required" in result.stderr) == (2, True)

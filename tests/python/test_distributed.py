import os
import signal
import threading
import time

import pytest
from distributed import Client, LocalCluster
from helpers import QUICK, fuse, mesh_bytes, read_report

import vrecon
import vrecon.distributed


@pytest.fixture(scope="module")
def client():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**settings) as cluster, Client(cluster) as connected:
        yield connected


def test_a_take_survives_a_killed_worker_and_has_one_report(client, long_capture, out, tmp_path, monkeypatch):
    assert fuse(long_capture, tmp_path / "whole", *QUICK).returncode == 0
    assert fuse(long_capture, out, *QUICK, "--window", 1, "--frames", ":1").returncode == 0
    workers = client.run(os.getpid)
    killed = []

    def kill_a_busy_worker():
        while not (out / "earlier-1").exists():
            time.sleep(0.002)
        busy = next(address for address, tasks in client.processing().items() if tasks)
        os.kill(workers[busy], signal.SIGKILL)
        killed.append(busy)

    threading.Thread(target=kill_a_busy_worker, daemon=True).start()
    monkeypatch.chdir(tmp_path)
    job = {"part_frames": 3, "surface": "tsdf", "voxel_mm": 15}
    summary = vrecon.distributed.fuse(client, long_capture, out.name, **job)
    assert killed[0] not in client.nthreads()
    assert (summary.meshes, summary.kept, summary.errors) == (12, 0, [])
    assert mesh_bytes(out) == mesh_bytes(tmp_path / "whole")
    assert [frame["faces"] for frame in read_report(out)["frames"]] == [
        frame["faces"] for frame in read_report(tmp_path / "whole")["frames"]
    ]

    (out / "000007.ply").unlink()
    assert vrecon.distributed.fuse(client, long_capture, out, resume=True, **job).kept == 11
    assert mesh_bytes(out) == mesh_bytes(tmp_path / "whole")


def test_a_workers_error_arrives_with_its_message(client, puppet, out):
    with pytest.raises(vrecon.Error, match="the window is 2 frames"):
        vrecon.distributed.fuse(
            client, puppet / "capture", out, window=2, rig=vrecon.read_rig(puppet / "capture/rig.json")
        )

import json
import shutil

import pytest
from helpers import QUICK, ROOT, fuse, mesh_names, read_ply, run

PROGRAMS = ["vrecon-eval", "vrecon-fuse", "vrecon-rig", "vrecon-simulate", "vrecon-specular", "vrecon-train"]


def write_square(path, height_mm):
    path.parent.mkdir(exist_ok=True)
    corners = "".join(f"v {x} {y} {height_mm / 1000}\n" for x, y in [(0, 0), (1, 0), (1, 1), (0, 1)])
    path.write_text(corners + "f 1 2 3 4\n")


@pytest.mark.parametrize("program", PROGRAMS)
def test_help_version_and_a_wrong_command_line(program):
    assert f"\n  {program} " in run(program, "--help").stdout.split("Example")[1]
    assert run(program, "--version").stdout.startswith(f"{program} 0.")
    wrong = run(program, "--nonsense")
    assert (wrong.returncode, wrong.stdout, wrong.stderr.count("\n")) == (2, "", 1)


@pytest.mark.parametrize("program", PROGRAMS[:-1])
def test_only_training_loads_libtorch(program):
    libraries = run("ldd", shutil.which(program)).stdout
    assert "libfmt" in libraries
    assert "torch" not in libraries


def test_eval_pairs_folders_by_name_and_takes_the_mean(tmp_path):
    for name, height_mm in [
        ("result/1", 2),
        ("result/2", 6),
        ("result/3", 90),
        ("truth/0", 0),
        ("truth/1", 0),
        ("truth/2", 0),
    ]:
        write_square(tmp_path / f"{name}.obj", height_mm)
    result = run("vrecon-eval", tmp_path / "result", tmp_path / "truth", "--json", "--samples", 1000)
    figures = json.loads(result.stdout)
    expected = {"p2s_mm": 4, "chamfer_mm": 4, "normal_consistency": 1, "fscore_5mm": 0.5, "frames": 2}
    assert {key: figures[key] for key in expected} == pytest.approx(expected, rel=1e-4)
    assert "0.obj" in result.stderr
    assert "only one" in run("vrecon-eval", tmp_path / "result", tmp_path / "truth/0.obj").stderr


def test_simulate_replaces_its_own_take_and_nobody_elses(take, tmp_path):
    own = shutil.copytree(take, tmp_path / "own")
    (own / "truth/notes.txt").write_text("mine")
    assert run("vrecon-simulate", "-o", own, "--meshes", take / "truth", "--frames", 1, "--cameras", 2).returncode == 0
    assert mesh_names(own / "truth") == ["000000.ply"]
    assert len(list(own.rglob("*.png"))) == 4
    assert (own / "truth/notes.txt").exists()
    assert fuse(own / "capture", tmp_path / "out", *QUICK).returncode == 0

    (own / "simulated.json").unlink()
    assert "would be overwritten" in run("vrecon-simulate", "-o", own).stderr


def test_simulate_does_not_replace_the_meshes_that_it_plays(take, tmp_path):
    own = shutil.copytree(take, tmp_path / "own")
    assert run("vrecon-simulate", "-o", own, "--meshes", own / "truth").returncode == 1
    assert len(mesh_names(own / "truth")) == 3


def test_weights_trained_on_a_folder_of_meshes_are_used(take, tmp_path):
    samples, weights = tmp_path / "samples", tmp_path / "weights"
    assert run("vrecon-simulate", "--meshes", take / "truth", "--samples", 2, "-o", samples).returncode == 0

    trained = run("vrecon-train", samples, "-o", weights, "--steps", 5, "--start-from", ROOT / "data")
    assert "unseen figures" in trained.stdout
    options = ("--frames", ":1", "--voxel-mm", 15)
    assert fuse(take / "capture", tmp_path / "a", *options).returncode == 0
    assert fuse(take / "capture", tmp_path / "b", *options, "--weights", weights).returncode == 0
    shipped_vertices, own_vertices = (read_ply(tmp_path / name / "000000.ply")[0] for name in "ab")
    assert shipped_vertices.tobytes() != own_vertices.tobytes()
    assert len(own_vertices) == pytest.approx(len(shipped_vertices), rel=0.1)

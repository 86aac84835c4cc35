import json
import re
import shutil

import pytest
from helpers import QUICK, ROOT, fuse, mesh_names, read_ply, run

PROGRAMS = ["vrecon-eval", "vrecon-fuse", "vrecon-rig", "vrecon-simulate", "vrecon-specular", "vrecon-train"]
COMMANDS = [*PROGRAMS, "vrecon-rig import", "vrecon-rig calibrate", "vrecon-rig check"]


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


@pytest.mark.parametrize("command", COMMANDS)
def test_help_shows_nothing_of_the_parser(command):
    shown = run(*command.split(), "--help").stdout
    assert f"\nUsage: {command} " in shown
    assert re.findall(r"TEXT|INT\b|FLOAT|ENUM|REQUIRED|Excludes|[{}]|default: \W*\)", shown) == []


def test_help_names_the_values_and_gives_the_defaults():
    shown = " ".join(run("vrecon-fuse", "--help").stdout.split())
    for words in "--out DIR", "--rig FILE", "--faces N", "--format ply|obj|glb|usd", "(default: ply)", "(default: 6)":
        assert words in shown


@pytest.mark.parametrize(
    "command",
    [
        "vrecon-eval a b surplus",
        "vrecon-eval absent.ply absent.ply",
        "vrecon-fuse absent -o out --nonsense",
        "vrecon-fuse absent -o out --format stl",
        "vrecon-fuse absent -o out --bounds 1,2",
        "vrecon-fuse absent -o out",
        "vrecon-rig import absent --nonsense",
        "vrecon-rig calibrate",
        "vrecon-rig check absent",
        "vrecon-simulate -o out surplus",
        "vrecon-simulate -o out --cameras 9",
        "vrecon-specular absent surplus -o out.ply",
        "vrecon-specular absent -o out.ply",
        "vrecon-train absent surplus -o out",
    ],
)
def test_an_error_names_the_program_once(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program, *arguments = command.split()
    said = run(program, *arguments).stderr
    assert said.startswith(f"{program}: ")
    assert (said.count(program), said.count("\n")) == (1, 1)
    assert re.findall(r"TEXT|INT\b|FLOAT|[{}]", said) == []


def test_each_option_that_a_library_error_points_to_is_a_flag():
    sources = "".join(file.read_text() for file in (ROOT / "src").rglob("*.[ch]pp"))
    options = set(re.findall(r'\.about\("(\w+)"\)', sources))
    assert "rig" in options
    flags = {"--texture" if option == "texture_px" else "--" + option.replace("_", "-") for option in options}
    shown = "".join(run(*command.split(), "--help").stdout for command in COMMANDS)
    assert flags <= set(re.findall(r"--[\w-]+", shown))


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


def test_simulate_replaces_its_own_take_and_nobody_elses(puppet, tmp_path):
    own = shutil.copytree(puppet, tmp_path / "own")
    (own / "truth/notes.txt").write_text("mine")
    assert (
        run("vrecon-simulate", "-o", own, "--meshes", puppet / "truth", "--frames", 1, "--cameras", 2).returncode == 0
    )
    assert mesh_names(own / "truth") == ["000000.ply"]
    assert len(list(own.rglob("*.png"))) == 4
    assert (own / "truth/notes.txt").exists()
    assert fuse(own / "capture", tmp_path / "out", *QUICK).returncode == 0

    (own / "simulated.json").unlink()
    assert "would be overwritten" in run("vrecon-simulate", "-o", own).stderr


def test_simulate_does_not_replace_the_meshes_that_it_plays(puppet, tmp_path):
    own = shutil.copytree(puppet, tmp_path / "own")
    assert run("vrecon-simulate", "-o", own, "--meshes", own / "truth").returncode == 1
    assert len(mesh_names(own / "truth")) == 3


def test_weights_trained_on_a_folder_of_meshes_are_used(puppet, tmp_path):
    samples, weights = tmp_path / "samples", tmp_path / "weights"
    assert run("vrecon-simulate", "--meshes", puppet / "truth", "--samples", 2, "-o", samples).returncode == 0

    trained = run("vrecon-train", samples, "-o", weights, "--steps", 5, "--start-from", ROOT / "data")
    assert "unseen figures" in trained.stdout
    options = ("--frames", ":1", "--voxel-mm", 15)
    assert fuse(puppet / "capture", tmp_path / "a", *options).returncode == 0
    assert fuse(puppet / "capture", tmp_path / "b", *options, "--weights", weights).returncode == 0
    shipped_vertices, own_vertices = (read_ply(tmp_path / name / "000000.ply")[0] for name in "ab")
    assert shipped_vertices.tobytes() != own_vertices.tobytes()
    assert len(own_vertices) == pytest.approx(len(shipped_vertices), rel=0.1)

"""Tests of vrecon-specular, run as a user would run it on a small simulated capture."""

import json
import shutil

import numpy as np
import pytest
from helpers import read_ply, run, write_png

HULL = ("--method", "hull")


@pytest.fixture
def photos(shoot, tmp_path):
    """Returns a copy of the capture that a test may change, under a name with spaces and accents."""
    return shutil.copytree(shoot / "capture", tmp_path / "théière en argent")


@pytest.fixture
def mesh(tmp_path):
    """Returns the name of an output in a folder that does not exist yet."""
    return tmp_path / "out" / "tea pot.ply"


def specular(capture, out, *options):
    return run("vrecon-specular", capture, "-o", out, *options)


def chamfer_mm(result, truth):
    return json.loads(run("vrecon-eval", result, truth, "--json", "--samples", 5000).stdout)["chamfer_mm"]


def rows(path):
    """Returns the words of each line of a COLMAP text file."""
    return [line.split() for line in path.read_text().splitlines() if line]


def disc(value=255, shape=(120, 160)):
    """Returns a round mask, by default of the photos' size."""
    y, x = np.indices(shape)
    return (value * (np.hypot(x - shape[1] / 2, y - shape[0] / 2) < 57)).astype("u1")


def test_a_run_writes_a_mesh_a_report_and_a_picture_whatever_the_threads(shoot, mesh):
    result = specular(shoot / "capture", mesh)
    assert (result.returncode, result.stderr) == (0, "")
    assert chamfer_mm(mesh, shoot / "truth.ply") < 0.2 * chamfer_mm(shoot / "hull.ply", shoot / "truth.ply")
    vertices, faces = read_ply(mesh)
    # By Euler's formula, a closed mesh without handles has half as many vertices as faces, plus two.
    assert len(np.unique(vertices[["x", "y", "z"]])) == len(vertices) == len(faces) / 2 + 2
    assert np.median(vertices["confidence"]) > 0.8
    report = json.loads(mesh.with_suffix(".report.json").read_text())
    assert report["tint"] == pytest.approx([1, 0.8, 0.4], abs=0.03)
    assert [photo["name"] for photo in report["photos"]] == [f"{i:02}.jpg" for i in range(16)]
    assert all(0 < photo["error"] < 15 for photo in report["photos"])
    assert mesh.with_suffix(".comparison.png").read_bytes().startswith(b"\x89PNG")
    first = mesh.read_bytes()
    assert specular(shoot / "capture", mesh, "--threads", 1).returncode == 0
    assert mesh.read_bytes() == first


def test_without_a_panorama_one_is_estimated_and_saved_but_never_over_another_file(shoot, photos, mesh):
    (photos / "panorama.hdr").unlink()
    saved = mesh.with_suffix(".panorama.hdr")
    assert specular(shoot / "capture", mesh).returncode == 0
    assert not saved.exists()
    saved.write_text("my panorama")
    assert "would be lost" in specular(photos, mesh).stderr
    assert saved.read_text() == "my panorama"
    saved.unlink()
    hull_mm = chamfer_mm(shoot / "hull.ply", shoot / "truth.ply")
    # The second run replaces the first one's estimate, and the third is given that estimate.
    for options in [(), (), ("--panorama", saved)]:
        result = specular(photos, mesh, *options)
        assert (result.returncode, result.stderr) == (0, "")
        assert json.loads(mesh.with_suffix(".report.json").read_text())["panorama_estimated"] == (not options)
        assert chamfer_mm(mesh, shoot / "truth.ply") < 0.3 * hull_mm


def test_a_setting_takes_effect_and_is_recorded_and_a_wrong_one_is_refused(shoot, mesh):
    for setting, words in ("hull.budget=1", "hull.vertex_budget"), ("hull.min_edge_length=0", "from 1 to 20"):
        result = specular(shoot / "capture", mesh, "--set", setting)
        assert result.returncode != 0
        assert words in result.stderr
    settings = ("--set", "hull.min_edge_length=6", "--set", "views.refine_poses=0")
    assert run("vrecon-specular", *settings, shoot / "capture", "-o", mesh, *HULL).returncode == 0
    assert len(read_ply(mesh)[0]) == pytest.approx(len(read_ply(shoot / "hull.ply")[0]) / 4, rel=0.1)
    options = json.loads(mesh.with_suffix(".report.json").read_text())["options"]
    assert (options["method"], options["settings"]) == ("hull", {"hull.min_edge_length": 6, "views.refine_poses": 0})


def test_a_wrong_mask_is_named_and_left_out(photos, mesh):
    write_png(photos / "masks/03.jpg.png", np.roll(disc(), 20, axis=1))
    result = specular(photos, mesh, *HULL)
    assert result.returncode == 0
    assert "(the other masks contradict its mask): 03.jpg" in result.stderr


def test_subfolders_spaces_and_the_other_mask_names_change_nothing(shoot, photos, mesh):
    for kind in ("images", "masks"):
        files = list((photos / kind).iterdir())
        (photos / kind / "day 1").mkdir()
        for file in files:
            file.rename(photos / kind / "day 1" / f"shot {file.name}".replace(".jpg.png", ".png"))
    poses = photos / "sparse/images.txt"
    poses.write_text("".join(f"{' '.join(row[:9])} day 1/shot {row[9]}\r\n\r\n" for row in rows(poses)))
    (photos / "sparse").rename(photos / "0")
    (photos / "sparse").mkdir()
    (photos / "0").rename(photos / "sparse/0")
    assert specular(photos, mesh, *HULL).returncode == 0
    assert mesh.read_bytes() == (shoot / "hull.ply").read_bytes()


@pytest.mark.parametrize("shift", [0, 6e6])
def test_transforms_json_gives_the_same_shape_at_any_origin(shoot, photos, mesh, shift):
    frames = []
    for _, *pose, _, name in rows(photos / "sparse/images.txt"):
        w, x, y, z, *translation = map(float, pose)
        cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
        rotation = np.eye(3) + 2 * w * cross + 2 * cross @ cross
        # The format's camera has y up and z backward. The factor of 3 is a scale that the reader must remove.
        matrix = np.column_stack([rotation.T * [3, -3, -3], shift - rotation.T @ translation])
        frames.append({"file_path": f"./images/{name}", "transform_matrix": [*matrix.tolist(), [0, 0, 0, 1]]})
    values = map(float, rows(photos / "sparse/cameras.txt")[0][2:])
    lens = dict(zip(["w", "h", "fl_x", "fl_y", "cx", "cy", "k1", "k2", "p1", "p2"], values, strict=True))
    (photos / "transforms.json").write_text(json.dumps(lens | {"frames": frames[::-1]}))
    shutil.rmtree(photos / "sparse")
    assert specular(photos, mesh, *HULL).returncode == 0
    found, expected = read_ply(mesh)[0], read_ply(shoot / "hull.ply")[0]
    for axis in "xyz":
        assert np.quantile(found[axis] - shift, [0, 1]) == pytest.approx(np.quantile(expected[axis], [0, 1]), abs=1e-5)


def test_masks_of_0_and_1_are_read_and_photos_left_out_are_listed(photos, mesh):
    write_png(photos / "masks/03.jpg.png", disc(1))
    (photos / "images/05.jpg").rename(photos / "images/extra.jpg")
    result = specular(photos, mesh, *HULL)
    assert result.returncode == 0
    assert "(no pose): extra.jpg" in result.stderr
    assert "(a pose but no file): 05.jpg" in result.stderr
    assert len(json.loads(mesh.with_suffix(".report.json").read_text())["left_out"]) == 2


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda c: (c / "masks/03.jpg.png").unlink(), ["03.jpg has no mask", "03.jpg.png", "masks/03.png"]),
        (lambda c: [write_png(mask, disc(0)) for mask in (c / "masks").iterdir()], ["0 photos", "all black"]),
        (lambda c: write_png(c / "masks/03.jpg.png", disc() | 255), ["03.jpg", "all white"]),
        (lambda c: write_png(c / "masks/03.jpg.png", ~disc()), ["03.jpg", "inverted"]),
        (lambda c: write_png(c / "masks/03.jpg.png", disc(shape=(60, 80))), ["03.jpg", "80 x 60", "160 x 120"]),
        (lambda c: write_png(c / "masks/03.jpg.png", disc(shape=(160, 120))), ["03.jpg", "EXIF"]),
        (lambda c: (c / "images/03.jpg").write_bytes(b"\xff\xd8"), ["03.jpg", "damaged"]),
        (lambda c: shutil.rmtree(c / "sparse"), ["no poses", "transforms.json"]),
        (lambda c: shutil.rmtree(c / "images"), ["none of the photos", "00.jpg"]),
    ],
)
def test_bad_input_gets_one_line_and_no_mesh(photos, mesh, damage, words):
    damage(photos)
    result = specular(photos, mesh)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert all(word in result.stderr for word in words), result.stderr
    assert not mesh.parent.exists()


def test_files_of_others_are_not_overwritten(shoot, photos, mesh):
    mesh.parent.mkdir()
    for file in (mesh, mesh.with_suffix(".report.json"), mesh.with_suffix(".comparison.png")):
        file.write_text("my scan")
        assert "would be lost" in specular(shoot / "capture", mesh, *HULL).stderr
        assert file.read_text() == "my scan"
        file.unlink()
    photos.rename(photos.with_name("capture"))
    assert "would be overwritten" in run("vrecon-simulate", "--mirror", "pebble", "-o", photos.parent).stderr

"""Photo captures as other programs leave them: NumPy's poses, COLMAP's several models, HEIC, and turned masks."""

import shutil

import numpy as np
import pytest
from helpers import ROOT, run
from PIL import ExifTags, Image, ImageOps

import vrecon
from vrecon import _specular, specular

DATA = ROOT / "tests/data"


@pytest.fixture
def photos(shoot, tmp_path):
    return shutil.copytree(shoot / "capture", tmp_path / "capture")


def hull(capture):
    result = specular.reconstruct(specular.read_photos(capture), method="hull")
    return result.mesh.vertices + result.origin


def convert_to_llff(capture, enlargement=1, offset=0):
    """Returns the rows of poses_bounds.npy for photos `enlargement` times as large, and removes the COLMAP model."""
    rows = []
    for _, lens, pose in _specular._read_cameras(capture):
        right, down, forward, centre = pose[:3].T
        sizes = enlargement * np.array([lens.height, lens.width, lens.fx])
        rows.append([*np.column_stack([down, right, -forward, centre + offset, sizes]).ravel(), 0.1, 2])
    shutil.rmtree(capture / "sparse")
    return np.array(rows)


@pytest.mark.parametrize(("enlargement", "offset", "order"), [(1, 0, "C"), (4.56, 6e6, "F")])
def test_llff_poses_give_the_same_shape_from_shrunk_photos_and_at_any_origin(photos, enlargement, offset, order):
    expected = np.quantile(hull(photos), [0, 1], axis=0)
    np.save(photos / "poses_bounds.npy", np.asarray(convert_to_llff(photos, enlargement, offset), order=order))
    # The format has no distortion and no principal point, which costs about a pixel.
    assert np.quantile(hull(photos) - offset, [0, 1], axis=0) == pytest.approx(expected, abs=0.004)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda rows: rows[1:], "15 poses, and images/ has 16 photos"),
        (lambda rows: rows[:, :15], "15 numbers; expected 17"),
        (lambda rows: rows * 2, "00.jpg is not a rotation"),
        (lambda rows: np.where(np.arange(17) == 14, np.nan, rows), "00.jpg is not a rotation and a finite"),
        (lambda rows: np.where(np.arange(17) == 4, 160, rows), "160 x 120, but its camera is 160 x 160"),
    ],
)
def test_unusable_llff_poses_are_refused(photos, damage, words):
    np.save(photos / "poses_bounds.npy", damage(convert_to_llff(photos)))
    with pytest.raises(vrecon.Error, match=words):
        specular.read_photos(photos)


def test_the_largest_colmap_model_is_read_and_the_photos_of_the_others_are_named(photos):
    sparse = photos / "sparse"
    poses = [line for line in (sparse / "images.txt").read_text().splitlines() if line]
    for name, lines in {"0": poses[:2], "1": poses[3:], "backup": poses}.items():
        (sparse / name).mkdir()
        shutil.copy(sparse / "cameras.txt", sparse / name)
        (sparse / name / "images.txt").write_text("".join(f"{line}\n\n" for line in lines))
    (sparse / "images.txt").unlink()
    with pytest.warns(vrecon.CaptureWarning) as caught:
        assert len(specular.read_photos(photos)) == 13
    assert [str(warning.message).split(",")[0] for warning in caught] == [
        "00.jpg is left out: in sparse/0",
        "01.jpg is left out: in sparse/0",
        "02.jpg is left out: no pose",
    ]


@pytest.mark.parametrize(("orientation", "kind"), [*((number, "JPEG") for number in range(2, 9)), (3, "PNG")])
def test_masks_are_turned_back_only_if_their_tool_turned_them(photos, orientation, kind):
    expected = hull(photos)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    exif.endian = "<>"[orientation % 2]
    for number, file in enumerate(sorted((photos / "images").iterdir())):
        Image.open(file).copy().save(file, kind, quality=95, exif=exif)
        if number % 2:
            mask = Image.open(photos / f"masks/{file.name}.png")
            mask.getexif()[ExifTags.Base.Orientation] = orientation
            ImageOps.exif_transpose(mask).save(photos / f"masks/{file.name}.png")
    assert np.array_equal(hull(photos), expected)


@pytest.mark.parametrize(("name", "quarter_turns"), [("turned.heic", -1), ("ten_bits.heic", 0)])
def test_heic_is_decoded_upright_as_srgb(name, quarter_turns):
    light = np.rot90(specular.read_panorama(DATA / name), -quarter_turns)
    assert light.shape == (48, 66, 3)
    assert light[[8, 8, 40], [8, 58, 8]] == pytest.approx(np.diag([1, 0.5, 1]), abs=0.03)


def test_bad_heic_photos_are_refused_by_their_cause(photos):
    whole = (DATA / "ten_bits.heic").read_bytes()
    for contents, words in (whole, "the photo is 66 x 48"), (whole[:300], "cannot be decoded as HEIC"):
        (photos / "images/00.jpg").write_bytes(contents)
        with pytest.raises(vrecon.Error, match=words):
            specular.read_photos(photos)
    (photos / "masks/00.jpg.png").unlink()
    with pytest.raises(vrecon.Error, match="has no mask"):
        specular.read_photos(photos)


def test_only_the_mirror_program_loads_libheif_and_none_loads_its_gpl_encoder():
    mirrors, people = (run("ldd", shutil.which(name)).stdout for name in ("vrecon-specular", "vrecon-fuse"))
    assert "libheif" in mirrors
    assert "libheif" not in people
    assert "x265" not in mirrors + people

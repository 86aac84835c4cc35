"""Tests of `python -m vrecon.specular prepare`. Most use made-up scenes, and a segmenter that knows them."""

import os
import shutil
import sys
from dataclasses import dataclass, field

import cv2
import numpy as np
import pytest
from helpers import run
from PIL import ExifTags, Image

import vrecon
from vrecon import specular
from vrecon.specular import _masks, _prepare, _survey
from vrecon.specular._aim import find_target
from vrecon.specular._length import measure_length
from vrecon.specular._masks import outline_object
from vrecon.specular._outlines import without_doubtful_holes
from vrecon.specular._photos import stored_box
from vrecon.specular._prepare import Options, prepare
from vrecon.specular._views import WHOLE_PHOTO, Proposal, View, iou, read_views
from vrecon.specular._volume import Volume, agreed_volume

LENS = vrecon.Lens(160, 120, 180, 180, 79.5, 59.5)
LARGE_LENS = vrecon.Lens(480, 360, 540, 540, 239.5, 179.5)
SHAPE = (LENS.height, LENS.width)
SPACE = Volume.filling(np.full(3, -0.2), np.full(3, 0.2), 64)

# A snowman, as balls of a centre and a radius in metres. It is 0.29 m long.
BODY, HEAD = ((0, 0, -0.03), 0.09), ((0, 0, 0.11), 0.06)


def looking(eye, target, name):
    forward = np.subtract(target, eye) / np.linalg.norm(np.subtract(target, eye))
    right = np.cross(forward, [0, 0, 1]) / np.hypot(*forward[:2])
    pose = np.vstack([np.column_stack([right, np.cross(forward, right), forward, eye]), [0, 0, 0, 1]])
    return View(name, LENS, pose)


def orbit(folder, count=14, distance=0.6, target=(0, 0, 0)):
    turns, rises = 2.4 * np.arange(count), np.radians(np.linspace(5, 55, count))
    eyes = distance * np.column_stack([np.cos(turns) * np.cos(rises), np.sin(turns) * np.cos(rises), np.sin(rises)])
    return [looking(eye, target, folder / f"{i:02}.png") for i, eye in enumerate(eyes)]


def of_the_room(folder):
    return [looking((0.6, y, 0.2), (2, 3 * y, 0), folder / f"room {y}.png") for y in (-0.3, 0.1, 0.4)]


def rays_of(view):
    lens = view.lens
    rows, columns = np.indices((lens.height, lens.width))
    rays = np.dstack([(columns - lens.cx) / lens.fx, (rows - lens.cy) / lens.fy, np.ones(rows.shape)])
    return rays / np.linalg.norm(rays, axis=2, keepdims=True) @ view.world_from_camera[:3, :3].T


def silhouette(view, *balls):
    rays = rays_of(view)
    offsets = [(centre - view.centre, radius) for centre, radius in balls]
    return np.any([rays @ offset > np.sqrt(offset @ offset - radius**2) for offset, radius in offsets], axis=0)


@dataclass
class FakeSegmenter:
    """It proposes each of `things` that holds a prompted place, and misses the head in the photos `fooled`."""

    views: list
    things: list = field(default_factory=lambda: [(BODY, HEAD)])
    fooled: tuple = ()

    def propose(self, photo, window, box, inside):
        view = next(view for view in self.views if view.photo == photo)
        (left, top), (right, bottom) = np.round(window * view.size_px).astype(int)
        columns, rows = ((box.mean(0, keepdims=True) if inside is None else inside) * view.size_px).astype(int).T
        proposals = [Proposal(np.full((1, 1), -8, "f4"), window, 0.1)]
        for balls in self.things:
            mask = silhouette(view, *(balls[:1] if photo.name in self.fooled else balls))
            if mask[rows, columns].any():
                proposals.append(Proposal(np.where(mask, 8, -8)[top:bottom, left:right].astype("f4"), window, 0.9))
        return proposals


@pytest.fixture(autouse=True)
def coarse_volumes(monkeypatch):
    """The made-up photos are small, and finer volumes would only take longer."""
    monkeypatch.setattr(_survey, "SURVEY_VOXELS", 32)
    monkeypatch.setattr(_masks, "VOXELS_A_SIDE", 72)


def quiet(_message):
    pass


def test_the_target_is_found_among_photos_of_the_room(tmp_path):
    views = orbit(tmp_path, target=(0.1, 0.05, 0)) + of_the_room(tmp_path)
    assert find_target(views) == pytest.approx([0.1, 0.05, 0], abs=1e-6)
    with pytest.raises(vrecon.Error, match="all look the same way"):
        find_target([looking((1, y, 0), (0, y, 0), tmp_path) for y in range(6)])


def test_a_part_that_some_masks_miss_is_restored_and_one_that_they_add_is_not(tmp_path):
    views = orbit(tmp_path)
    masks = {view: silhouette(view, BODY, HEAD) for view in views}
    for view in views[:3]:
        masks[view] = silhouette(view, BODY)
    for view in views[3:6]:
        masks[view] |= silhouette(view, ((0.13, 0, -0.1), 0.04))
    masks[views[6]] = ~masks[views[6]]
    volume = agreed_volume(masks, SPACE)
    for view in views:
        found = cv2.resize(volume.silhouette(view).astype("u1"), SHAPE[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        assert iou(found > 0, silhouette(view, BODY, HEAD)) > 0.85


def test_a_gap_that_only_one_photo_looks_through_stays_open(tmp_path):
    ring = [((0.11 * np.cos(turn), 0.11 * np.sin(turn), 0), 0.06) for turn in np.linspace(0, 2 * np.pi, 24)]
    level = [looking((0.7 * np.cos(turn), 0.7 * np.sin(turn), 0.1), (0, 0, 0), tmp_path) for turn in range(12)]
    above = looking((0.01, 0, 0.7), (0, 0, 0), tmp_path)
    volume = agreed_volume({view: silhouette(view, *ring) for view in [*level, above]}, SPACE)
    radii = np.hypot(*volume.points.T[:2])
    assert (radii.min(), radii.max()) == pytest.approx((0.05, 0.17), abs=0.01)


def test_masks_are_whole_although_photos_crop_the_object_or_fool_the_segmenter(tmp_path):
    cropping = looking((0.4, 0, 0), (0, 0, -0.1), tmp_path / "close.png")
    views = [*orbit(tmp_path), cropping, *of_the_room(tmp_path)]
    outlines = outline_object(views, FakeSegmenter(views, fooled=("01.png", "02.png")), None, quiet)
    for view in views[:-3]:
        assert iou(outlines.mask(view, SHAPE), silhouette(view, BODY, HEAD)) > 0.93, view.photo.name
    assert not any(outlines.mask(view, SHAPE).any() for view in views[-3:])


@pytest.mark.parametrize(
    ("photos", "least_doubt", "most_doubt"), [(slice(None), 0, 0.02), (slice(12, None), 0.04, 0.1)]
)
def test_the_length_is_within_its_doubt_which_grows_without_level_photos(tmp_path, photos, least_doubt, most_doubt):
    views = orbit(tmp_path, count=24)[photos]
    volume = agreed_volume({view: silhouette(view, BODY, HEAD) for view in views}, SPACE)
    length, doubt = measure_length(volume, views)
    assert least_doubt <= doubt < most_doubt
    assert length == pytest.approx(0.29, rel=doubt + 0.01)


def test_only_the_holes_that_the_segmenter_is_sure_of_are_kept():
    logits = np.full((5, 9), 3, "f4")
    logits[2] = -2, -2, 3, -2, -3, 3, -2, -6, 3
    kept = Proposal(without_doubtful_holes(logits), WHOLE_PHOTO, 1).mask(logits.shape)
    assert np.flatnonzero(~kept[2]).tolist() == [0, 1, 6, 7]


def test_a_box_chooses_the_object(tmp_path):
    views, aside = orbit(tmp_path, distance=1), ((0, 0.2, 0), 0.05)
    segmenter = FakeSegmenter(views, things=[(BODY, HEAD), (aside,)])
    rows, columns = np.nonzero(silhouette(views[0], aside))
    box = np.array([[columns.min(), rows.min()], [columns.max() + 1, rows.max() + 1]]) / views[0].size_px
    volume = outline_object(views, segmenter, (views[0], box), quiet).volume
    assert volume.points.mean(0) == pytest.approx(aside[0], abs=0.01)


def test_a_segmenter_that_finds_nothing_gives_an_error(tmp_path):
    views = orbit(tmp_path)
    with pytest.raises(vrecon.Error, match="agree on no object"):
        outline_object(views, FakeSegmenter(views, things=[]), None, quiet)


@pytest.mark.parametrize(("orientation", "stored"), [(1, [[1, 2], [3, 6]]), (6, [[2, 7], [6, 9]])])
def test_a_box_is_given_as_a_viewer_shows_the_photo(orientation, stored):
    photo = Image.new("RGB", (20, 10))
    photo.getexif()[ExifTags.Base.Orientation] = orientation
    assert stored_box(photo, (1, 2, 3, 6)) * photo.size == pytest.approx(np.array(stored))


@pytest.fixture
def capture(tmp_path, monkeypatch):
    """A capture with blank photos and LLFF's poses, whose masks are found by a FakeSegmenter."""
    views = orbit(tmp_path / "images") + of_the_room(tmp_path / "images")
    (tmp_path / "images").mkdir()
    rows = []
    for view in views:
        Image.new("RGB", SHAPE[::-1]).save(view.photo)
        right, down, forward, centre = view.world_from_camera[:3].T
        rows.append([*np.column_stack([down, right, -forward, centre, [*SHAPE, LENS.fx]]).ravel(), 0.1, 2])
    np.save(tmp_path / "poses_bounds.npy", rows)
    monkeypatch.setattr(_prepare, "load_segmenter", lambda *_: FakeSegmenter(views, fooled=("01.png",)))
    return tmp_path


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.filterwarnings("ignore::vrecon.CaptureWarning")
def test_an_interrupted_run_leaves_no_masks_and_the_next_one_writes_all(capture, monkeypatch):
    opened = []

    def interrupt_at_the_third(path):
        opened.append(path)
        if len(opened) == 3:
            raise KeyboardInterrupt
        return Image.open(path)

    before = contents(capture)
    monkeypatch.setattr(_prepare, "open_photo", interrupt_at_the_third)
    with pytest.raises(KeyboardInterrupt):
        prepare(capture, Options("fake"), quiet)
    assert contents(capture) == before

    with pytest.warns(vrecon.CaptureWarning, match=r"look at 01\.png$"):
        poses, masks = prepare(capture, Options("fake"), quiet)
    assert "poses_bounds.npy was left as it is" in poses
    assert "in 14 of 17 photos" in masks
    for view in read_views(capture):
        mask = np.asarray(Image.open(capture / f"masks/{view.photo.name}.png")) == 255
        assert not mask.any() if "room" in view.photo.name else iou(mask, silhouette(view, BODY, HEAD)) > 0.93


def test_the_users_own_files_are_left_alone(capture):
    (capture / "masks").mkdir()
    (capture / "masks/00.png").write_text("mine")
    before = contents(capture)
    assert all("left as it is" in sentence for sentence in prepare(capture, Options("fake"), quiet))
    with pytest.raises(vrecon.Error, match="the box cannot help"):
        prepare(capture, Options("fake", box=("00.png", (0, 0, 9, 9))), quiet)
    with pytest.raises(vrecon.Error, match="the length cannot scale it"):
        prepare(capture, Options("fake", length_m=0.2), quiet)
    assert contents(capture) == before


def command(*arguments):
    return run(sys.executable, "-m", "vrecon.specular", "prepare", *arguments)


@pytest.mark.parametrize(
    ("damage", "options", "words"),
    [
        (lambda c: shutil.rmtree(c / "images"), [], "images is not a folder"),
        (lambda c: [file.unlink() for file in c.glob("images/[01]*")], [], "has 3 JPEG"),
        (lambda c: [(c / f"images/{i}.jpg").touch() for i in range(184)], [], "201 JPEG, HEIC, PNG or TIFF photos"),
        (lambda c: (c / "images/00.png").write_text("?"), ["--box", "00.png", 0, 0, 9, 9], "cannot be decoded"),
        (quiet, ["--box", "a.jpg", 0, 0, 9, 9], "expected a name such as 00.png"),
        (quiet, ["--box", "00.png", 0, 0, 9, 121], "within 160 x 120 pixels"),
        (quiet, ["--length-m", "nan"], "expected a positive number of metres"),
    ],
)
def test_bad_input_gets_one_line(capture, damage, options, words):
    damage(capture)
    result = command(capture, *options)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert words in result.stderr


def test_a_missing_package_is_named_with_the_extra_that_has_it(capture, monkeypatch):
    (capture / "poses_bounds.npy").unlink()
    (capture / "pycolmap.py").write_text("raise ModuleNotFoundError(name='pycolmap')")
    monkeypatch.setenv("PYTHONPATH", str(capture), prepend=os.pathsep)
    result = command(capture)
    assert result.returncode == 1
    assert "pycolmap is not installed" in result.stderr
    assert "[prepare]" in result.stderr


def photograph(view):
    """Returns a picture of the snowman in plain red, on a mottled floor of 2 x 2 m at z = -0.12 m."""
    noise = np.random.default_rng(0).integers(0, 256, (120, 120, 3), "u1")
    floor = cv2.resize(noise, (1200, 1200), interpolation=cv2.INTER_CUBIC)
    large = View(view.photo, LARGE_LENS, view.world_from_camera)
    rays = rays_of(large)
    hits = view.centre[:2] + rays[..., :2] * (-0.12 - view.centre[2]) / np.minimum(rays[..., 2:], -0.01)
    picture = cv2.remap(floor, ((hits + 1) / 2 * len(floor)).astype("f4"), None, cv2.INTER_LINEAR)
    picture[silhouette(large, BODY, HEAD)] = 220, 20, 20
    return Image.fromarray(picture)


def test_colmap_finds_the_poses_and_a_length_puts_them_in_metres(tmp_path, monkeypatch):
    pycolmap = pytest.importorskip("pycolmap")
    pytest.importorskip("pillow_heif").register_heif_opener()
    eyes = [(0.55 * np.cos(i / 2), 0.55 * np.sin(i / 2), 0.3 + 0.2 * (i % 2)) for i in range(12)]
    suffixes = ("png", "JPG", "HEIC")
    views = [looking(eye, (0, 0, 0), tmp_path / f"images/day 1/{i:02}.{suffixes[i % 3]}") for i, eye in enumerate(eyes)]
    views[0].photo.parent.mkdir(parents=True)
    for view in views:
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = 6 if view.photo.suffix == ".JPG" else 1
        photograph(view).save(view.photo, exif=exif.tobytes(), quality=90)
    Image.new("RGB", (480, 360)).save(tmp_path / "images/blank.png")
    monkeypatch.setattr("vrecon.specular._poses.WORKING_SIDE_PX", 400)
    monkeypatch.setattr(_prepare, "load_segmenter", lambda *_: FakeSegmenter(views))
    with pytest.warns(vrecon.CaptureWarning) as caught:
        prepare(tmp_path, Options("fake", length_m=0.29, threads=1), quiet)
    assert str(caught[0].message).endswith("have no pose, and get no mask: blank.png")
    assert "the scale may be off" in str(caught[-1].message)

    found = np.array([view.centre for view in read_views(tmp_path)])
    ratios = np.linalg.norm(found - found[0], axis=1)[1:] / np.linalg.norm(np.subtract(eyes, eyes[0]), axis=1)[1:]
    assert np.ptp(ratios) < 0.01
    assert ratios.mean() == pytest.approx(1, rel=0.05)
    model = pycolmap.Reconstruction(tmp_path / "sparse/0")
    model.update_point_3d_errors()
    assert model.compute_mean_reprojection_error() < 1
    with pytest.warns(vrecon.CaptureWarning, match=r"blank\.png is left out"):
        assert len(specular.read_photos(tmp_path)) == 12


def test_colmap_says_when_it_cannot_join_the_photos(capture):
    pytest.importorskip("pycolmap")
    (capture / "poses_bounds.npy").unlink()
    with pytest.raises(vrecon.Error, match="COLMAP could not join the photos"):
        prepare(capture, Options("fake", threads=1), quiet)
    assert not (capture / "sparse").exists()


def test_sam_outlines_what_it_is_prompted_with_in_a_window(tmp_path):
    pytest.importorskip("transformers")
    from vrecon.specular._sam import Sam

    with pytest.raises(vrecon.Error, match="cannot be loaded"):
        Sam(str(tmp_path), tmp_path, 1)
    view = orbit(tmp_path)[9]
    photograph(view).save(view.photo)
    window, box = np.array([[0.25, 0], [0.875, 1]]), np.array([[0.3, 0.1], [0.7, 0.8]])
    inside = view.project(np.array([BODY[0], HEAD[0]]))
    proposals = Sam("facebook/sam2.1-hiera-tiny", tmp_path, 1).propose(view.photo, window, box, inside)
    assert max(iou(proposal.mask(SHAPE), silhouette(view, BODY, HEAD)) for proposal in proposals) > 0.95
